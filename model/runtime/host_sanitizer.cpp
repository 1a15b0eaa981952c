#include "model/runtime/host_sanitizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "model/check/bounds/access_text.hpp"
#include "model/check/common/access.hpp"

// As in <sanitizer/asan_interface.h>, but weak.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void* __asan_region_is_poisoned(void* start, std::size_t bytes);
[[gnu::weak]] void __asan_get_shadow_mapping(std::size_t* scale, std::size_t* offset);
[[gnu::weak]] const char* __asan_locate_address(void* address, char* name, std::size_t name_bytes,
                                                void** start, std::size_t* bytes);
[[gnu::weak]] std::size_t __asan_get_alloc_stack(void* address, void** trace, std::size_t frames,
                                                 int* thread);
[[gnu::weak]] std::size_t __asan_get_free_stack(void* address, void** trace, std::size_t frames,
                                                int* thread);
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)

namespace wavecheck::runtime {
namespace {

using finding::bytes_text;

// The sanitizer's marks for freed memory, and for a variable after its scope or its function.
[[gnu::no_sanitize("address")]] bool is_dead(u64 address) {
  std::size_t scale = 0, offset = 0;
  __asan_get_shadow_mapping(&scale, &offset);
  const u8 mark = *std::bit_cast<const u8*>((address >> scale) + offset);
  return mark == 0xfd || mark == 0xf8 || mark == 0xf5;
}

std::vector<check::Sink::Remark> remarks_on(void* address, bool is_freed) {
  std::array<void*, 32> frames{};
  int thread = 0;
  const std::size_t count = (is_freed ? __asan_get_free_stack : __asan_get_alloc_stack)(
      address, frames.data(), frames.size(), &thread);
  if (count == 0) return {};
  // The host's frames are those after one of this library's.
  std::vector<u64> path{check::Sink::kHost, std::bit_cast<u64>(&remarks_on)};
  for (void* frame : std::span(frames).first(count)) path.push_back(std::bit_cast<u64>(frame) + 1);
  return {{path, is_freed ? "it was freed here" : "it was allocated here"}};
}

}  // namespace

bool host_sanitizer_admits(check::Sink& sink, const wave::HostAccess& access) {
  if (&__asan_region_is_poisoned == nullptr || memory::is_device_address(access.address))
    return true;
  void* const first = std::bit_cast<void*>(access.address);
  void* const poisoned = __asan_region_is_poisoned(first, access.bytes);
  if (poisoned == nullptr) return true;

  std::array<char, 128> variable{};
  void* start = nullptr;
  std::size_t size = 0;
  __asan_locate_address(first, variable.data(), variable.size(), &start, &size);
  const bool dead = is_dead(std::bit_cast<u64>(poisoned));
  finding::Access typed =
      check::access_at(access.kind, wave::Space::global, nullptr, access.address, access.bytes);
  std::string message = check::access_text(access.kind, access.bytes);
  if (start != nullptr) {
    typed.buffer = variable[0] != '\0' ? fmt::format("the host's variable '{}'", variable.data())
                                       : "a block of the host's heap";
    typed.offset = static_cast<i64>(access.address - std::bit_cast<u64>(start));
    const bool fits = static_cast<u64>(typed.offset) + access.bytes <= size && typed.offset >= 0;
    message += fmt::format(" at offset {} of {}, which {} {}{}", check::offset_text(typed.offset),
                           typed.buffer, dead ? "had" : "has", bytes_text(size),
                           dead   ? " and is gone"
                           : fits ? ", not all of them in use"
                                  : "");
  } else {
    message += fmt::format(" at address {:#x}, which is {}", access.address,
                           dead ? "gone" : "not all within one object of the host's");
  }
  sink.report_host(dead ? finding::Kind::use_after_free : finding::Kind::out_of_bounds, access.call,
                   {.message = message, .remarks = remarks_on(first, dead), .access = typed});
  return false;
}

u64 address_of_shadow(u64 shadow) {
  if (&__asan_get_shadow_mapping == nullptr) return 0;
  std::size_t scale = 0, offset = 0;
  __asan_get_shadow_mapping(&scale, &offset);
  return (shadow - offset) << scale;
}

}  // namespace wavecheck::runtime
