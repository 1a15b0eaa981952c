// Advice and prefetching. They change only speed on a GPU, so they are just kept for the program
// to read back.
#include <algorithm>
#include <span>

#include "model/hip/call.hpp"

namespace wavecheck::hip {
namespace {

// hipMemRangeAttribute
constexpr int kReadMostly = 1, kPreferredLocation = 2, kAccessedBy = 3, kLastPrefetch = 4,
              kCoarseGrained = 100;
constexpr int kHost = -1, kNowhere = -2;
constexpr Address kPageBytes = 4096;

// A range, widened to whole pages.
struct Pages {
  const runtime::Allocation& allocation;
  std::vector<Advice>& advice;
  Address begin, end;

  // A __managed__ variable is registered memory here.
  [[nodiscard]] bool take_advice() const {
    return allocation.kind == runtime::MemoryKind::managed ||
           allocation.kind == runtime::MemoryKind::registered;
  }

  void set(int attribute, int value, int subject = 0) const {
    std::erase_if(advice, [&](const Advice& old) {
      return old.attribute == attribute && old.subject == subject && old.begin >= begin &&
             old.end <= end;
    });
    advice.push_back({begin, end, attribute, subject, value});
  }

  // The value that all of them have, or else `mixed`.
  [[nodiscard]] int get(int attribute, int unset, int mixed, int subject = 0) const {
    const auto value_at = [&](Address address) {
      const auto latest = std::find_if(advice.rbegin(), advice.rend(), [&](const Advice& given) {
        return given.attribute == attribute && given.subject == subject && given.begin <= address &&
               address < given.end;
      });
      return latest != advice.rend() ? latest->value : unset;
    };
    const int first = value_at(begin);
    for (const Advice& given : advice)
      for (const Address edge : {given.begin, given.end})
        if (begin < edge && edge < end && value_at(edge) != first) return mixed;
    return first;
  }
};

Pages pages_of(ProcessState& hip, Address start, size_t bytes) {
  const runtime::Allocation* allocation = hip.device().find(start);
  probe(bytes != 0, Answer::no_bytes);
  probe(allocation != nullptr || memory::is_device_address(start), Answer::foreign_pointer);
  require(allocation != nullptr && allocation->holds(start, bytes),
          "no allocation holds the range");
  return {*allocation, hip.advice[allocation->address], start / kPageBytes * kPageBytes,
          (start + bytes + kPageBytes - 1) / kPageBytes * kPageBytes};
}

void require_place(int ordinal) {
  if (ordinal != kHost) require_device(ordinal);
}

int ordinal_of(Location location) {
  using enum Location::Type;
  if (location.type == device) return location.id;
  return location.type >= host && location.type <= current_numa_node ? kHost : kNowhere;
}

void give(const Pages& pages, int attribute, int* data, size_t bytes) {
  constexpr int kIndeterminate = 2;
  const bool on_device = pages.allocation.kind == runtime::MemoryKind::device;
  require(data != nullptr && bytes != 0 && bytes % sizeof(int) == 0,
          "the result needs room for whole ints");
  require(attribute == kAccessedBy || bytes == sizeof(int),
          "the attribute has the size of one int");
  probe(attribute == kCoarseGrained || pages.take_advice(), Answer::foreign_pointer);
  if (attribute == kAccessedBy) {
    const std::span ordinals(data, bytes / sizeof(int));
    std::ranges::fill(ordinals, kNowhere);
    auto next = ordinals.begin();
    const auto give_if_set = [&](int ordinal) {
      if (next != ordinals.end() && pages.get(attribute, 0, 0, ordinal) != 0) *next++ = ordinal;
    };
    for (int ordinal = 0; is_device(ordinal); ++ordinal) give_if_set(ordinal);
    give_if_set(kHost);
  } else if (attribute == kCoarseGrained) {
    *data = pages.get(attribute, int{on_device}, kIndeterminate);
  } else if (attribute == kReadMostly) {
    *data = pages.get(attribute, 0, 0);
  } else {
    probe(attribute == kPreferredLocation || attribute == kLastPrefetch, Answer::no_such_feature);
    *data = pages.get(attribute, kNowhere, kNowhere);
  }
}

}  // namespace

WAVECHECK_HIP_API Error hipMemAdvise(Address start, size_t bytes, int advice, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    const Pages pages = pages_of(hip, start, bytes);
    probe(pages.take_advice(), Answer::foreign_pointer);
    // hipMemoryAdvise has a pair for each attribute: one sets it, and the next takes that back.
    if (advice == kCoarseGrained || advice == kCoarseGrained + 1)
      return pages.set(kCoarseGrained, int{advice == kCoarseGrained});
    require(advice >= 1 && advice <= 2 * kAccessedBy, "the advice is unknown");
    const int attribute = (advice + 1) / 2, sets = advice % 2;
    if (attribute == kReadMostly) return pages.set(attribute, sets);
    require_place(ordinal);
    if (attribute == kAccessedBy) return pages.set(attribute, sets, ordinal);
    pages.set(attribute, sets != 0 ? ordinal : kNowhere);
  });
}

WAVECHECK_HIP_API Error hipMemAdvise_v2(Address start, size_t bytes, int advice, Location place) {
  return call_as(__func__, hipMemAdvise, start, bytes, advice, ordinal_of(place));
}

WAVECHECK_HIP_API Error hipMemPrefetchAsync(Address start, size_t bytes, int ordinal,
                                            StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) {
    const Pages pages = pages_of(hip, start, bytes);
    hip.streams.require_alive(stream);
    require_place(ordinal);
    pages.set(kLastPrefetch, ordinal);
  });
}

WAVECHECK_HIP_API Error hipMemPrefetchAsync_v2(Address start, size_t bytes, Location place,
                                               u32 flags, StreamHandle stream) {
  if (flags != 0) return refuse(__func__, "the flags must be 0");
  return call_as(__func__, hipMemPrefetchAsync, start, bytes, ordinal_of(place), stream);
}

WAVECHECK_HIP_API Error hipMemRangeGetAttribute(int* data, size_t data_bytes, int attribute,
                                                Address start, size_t bytes) {
  return call(__func__, [&](ProcessState& hip) {
    give(pages_of(hip, start, bytes), attribute, data, data_bytes);
  });
}

WAVECHECK_HIP_API Error hipMemRangeGetAttributes(int** data, const size_t* data_bytes,
                                                 const int* attributes, size_t count, Address start,
                                                 size_t bytes) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(data, data_bytes, attributes);
    require(count != 0, "no attribute is asked for");
    const Pages pages = pages_of(hip, start, bytes);
    for (size_t i = 0; i < count; ++i) give(pages, attributes[i], data[i], data_bytes[i]);
  });
}

WAVECHECK_HIP_API Error hipStreamAttachMemAsync(StreamHandle stream, Address start, size_t bytes,
                                                u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr u32 kGlobal = 1, kHostOnly = 2, kSingle = 4;
    hip.streams.require_alive(stream);
    require(flags == kGlobal || flags == kHostOnly ||
                (flags == kSingle && hip.streams.resolve(stream) != StreamHandle::null),
            "the flags are not valid for this stream");
    const runtime::Allocation& allocation = pages_of(hip, start, 1).allocation;
    require(bytes == 0 || bytes == allocation.size,
            "only a whole allocation can be attached");  // 0 means all of it too
  });
}

}  // namespace wavecheck::hip
