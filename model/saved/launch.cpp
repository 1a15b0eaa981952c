#include "model/saved/launch.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/isa/code_object.hpp"

namespace wavecheck::saved {

const Buffer* Launch::buffer_at(u64 address) const {
  const auto after = std::ranges::upper_bound(buffers, address, {}, &Buffer::address);
  return after != buffers.begin() && after[-1].holds(address) ? &after[-1] : nullptr;
}

isa::KernelInfo Launch::kernel_info() const {
  for (isa::KernelInfo& info : isa::CodeObject({code_object}).kernels())
    if (info.name == kernel) return std::move(info);
  throw std::invalid_argument("the launch's code object has no kernel " +
                              finding::printable(kernel));
}

}  // namespace wavecheck::saved
