#include "model/check/undefined/garbage.hpp"

#include <fmt/core.h>

#include "model/finding/text.hpp"

namespace wavecheck::check {

std::map<memory::Origin, Sink::Remark> garbage_in(const CopyToHost& copy) {
  struct Bytes {
    u64 first;
    u64 count = 0;
  };
  std::map<memory::Origin, Bytes> found;
  for (u64 at = copy.begin; (at = copy.shadow.find_computed(at, copy.end)) != copy.end; ++at)
    ++found.try_emplace(copy.shadow.origin(at, 1), at).first->second.count;

  std::map<memory::Origin, Sink::Remark> remarks;
  for (const auto& [origin, its] : found)
    remarks[origin] =
        copy.remark(fmt::format("copies {} of it, the first from {}",
                                finding::bytes_text(its.count), place_text(copy.from, its.first)),
                    its.first, its.count);
  return remarks;
}

}  // namespace wavecheck::check
