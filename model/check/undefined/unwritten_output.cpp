#include "model/check/undefined/unwritten_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "model/check/common/host_copy.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::check {
namespace {

// Some of the runs of unwritten bytes in a copy.
struct Gaps {
  u64 first = 0;  // the offset of the first
  u64 count = 0;
  u64 bytes = 0;

  void add(u64 begin, u64 end) {
    if (count++ == 0) first = begin;
    bytes += end - begin;
  }
};

// Tells the padding of structs from results that are missing. Memory has no types, so this goes by
// shape. Padding aligns a member that is larger than itself: it ends at a multiple of that member's
// size, and some store was at least that wide.
class GapSorter {
 public:
  explicit GapSorter(const CopyToHost& copy) : copy_(copy) {}

  void add(u64 begin, u64 end) {
    const u64 alignment = std::bit_ceil(end - begin + 1);
    // One gap at the end of an array is the tail that a loop over vectors has left out.
    const bool is_tail = all_.count == 0 && end == copy_.end && begin - copy_.begin > kSmallStruct;
    const bool is_aligned = begin != copy_.begin && end % alignment == 0 && !is_tail;
    all_.add(begin, end);
    edges_ |= (begin - copy_.begin) | (end - copy_.begin);
    if (!is_aligned || alignment > copy_.shadow.widest_store()) misshapen_.add(begin, end);
    if (all_.count == 1) period_ = end - copy_.begin;
    are_regular_ &=
        end - copy_.begin == all_.count * period_ && all_.bytes == all_.count * (end - begin);
  }

  [[nodiscard]] const Gaps& all() const { return all_; }
  // Whether each gap consists of whole numbers, in an array whose elements have this size.
  [[nodiscard]] bool hold_numbers_of(u64 element_bytes) const {
    return element_bytes != 0 && edges_ % (element_bytes % 4 == 0 ? 4 : 2) == 0;
  }

  // Those that do not have the shape of padding.
  [[nodiscard]] Gaps missing() const {
    if (are_over_aligned_structs()) return {};
    const u64 bytes = copy_.end - copy_.begin;
    // Each struct has its padding, so a gap here and there is none.
    return (all_.count - misshapen_.count) * kLargestStruct >= bytes ? misshapen_ : all_;
  }

 private:
  static constexpr u64 kSmallStruct = 64, kLargestStruct = 1024;

  // Small structs that `alignas` pads to a vector or to a cache line. One number in each short
  // period is more likely a wrong stride, since only a counter is padded alone, and to a line.
  [[nodiscard]] bool are_over_aligned_structs() const {
    constexpr u64 kVector = 16, kShortLine = 64, kCacheLine = 128;
    if (!are_regular_ || all_.count < 2 || all_.count * period_ != copy_.end - copy_.begin)
      return false;
    const u64 written = period_ - all_.bytes / all_.count;
    return std::has_single_bit(period_) && period_ >= kVector && period_ <= kCacheLine &&
           written <= kVector && (period_ >= kShortLine || !std::has_single_bit(written));
  }

  const CopyToHost& copy_;
  Gaps all_, misshapen_;
  bool are_regular_ = true;  // each `period_` bytes so far end with a gap, all of one length
  u64 period_ = 0;
  u64 edges_ = 0;  // the bits of the offsets at which gaps begin and end
};

class UnwrittenOutputChecker : public wave::Observer {
 public:
  explicit UnwrittenOutputChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override { return {.definedness = true}; }

  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) override {
    const std::optional copy = CopyToHost::of(setup_, source, destination);
    if (!copy || copy->shadow.widest_store() == 0) return;
    const Gaps missing = missing_in(*copy);
    if (missing.count == 0) return;
    const memory::MemoryShadow::Writer writer = copy->shadow.writer();
    setup_.sink.report_host(
        finding::Kind::unwritten_output, source.call,
        {.message =
             fmt::format("the host receives {} of {} that nobody wrote, {} offset {}",
                         finding::bytes_text(missing.bytes), copy->from.name,
                         missing.count == 1
                             ? "from"
                             : fmt::format("in {} runs from", finding::with_commas(missing.count)),
                         finding::with_commas(missing.first)),
         .remarks = {{.path = {writer.instruction},
                      .message = "other bytes of it are written here",
                      .kernel_entry = writer.kernel_entry}},
         .access = copy->access(missing.first, missing.bytes)});
  }

 private:
  [[nodiscard]] Gaps missing_in(const CopyToHost& copy) {
    const memory::MemoryShadow& shadow = copy.shadow;
    GapSorter gaps(copy);
    for (u64 at = copy.begin; (at = shadow.find_undefined(at, copy.end)) != copy.end;) {
      u64 end = at;
      if (shadow.has_origins())
        while (end != copy.end && is_unwritten(shadow, end)) ++end;
      else
        end = shadow.find_defined(at, copy.end);
      if (end != at) gaps.add(at, end);
      at = std::max(end, at + 1);
    }
    const Gaps missing = gaps.missing();
    if (missing.count == gaps.all().count) return missing;
    return gaps.hold_numbers_of(element_bytes_of(shadow.writer().kernel_entry)) ? gaps.all()
                                                                                : missing;
  }

  // Padding has no place in the output of a kernel whose parameters point to types without any.
  [[nodiscard]] u64 element_bytes_of(u64 kernel_entry) const {
    const auto& ask = setup_.sink.output_element_bytes;
    return ask ? ask(kernel_entry) : 0;
  }

  // A byte that a kernel has stored is written, whatever its value. A copy of the host's only takes
  // an unwritten byte elsewhere.
  [[nodiscard]] bool is_unwritten(const memory::MemoryShadow& shadow, u64 offset) {
    if (shadow.undefined_bits(offset, 1) != 0xff) return false;
    const memory::Origin origin = shadow.origin(offset, 1);
    if (origin == memory::kOwnMemory) return true;
    const auto [entry, is_new] = only_copied_.try_emplace(origin);
    if (is_new) {
      const memory::History history = setup_.memory.origins().history(origin);
      entry->second = !memory::is_garbage(origin) && history.read.empty() &&
                      history.source == memory::History::Source::allocation;
    }
    return entry->second;
  }

  CheckerSetup setup_;
  std::map<memory::Origin, bool> only_copied_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_unwritten_output_checker(const CheckerSetup& setup) {
  return std::make_unique<UnwrittenOutputChecker>(setup);
}

}  // namespace wavecheck::check
