#include "model/runtime/arguments.hpp"

#include <fmt/core.h>

#include <cstring>

#include "model/finding/text.hpp"
#include "model/runtime/error.hpp"

namespace wavecheck::runtime {
namespace {

[[noreturn]] void refuse(const Kernel& kernel, const std::string& reason) {
  throw Refused(
      Refused::Cause::bad_arguments,
      fmt::format("cannot launch {}: {}", finding::shorten_name(kernel.display_name), reason));
}

}  // namespace

std::span<const std::byte> arguments_in(const Kernel& kernel, std::span<const std::byte> buffer) {
  const u32 needed = kernel.info.explicit_bytes();
  if (buffer.size() < needed)
    refuse(kernel, fmt::format("its arguments take {}, but it was given {}",
                               finding::bytes_text(needed), finding::bytes_text(buffer.size())));
  return buffer.first(needed);
}

std::vector<std::byte> arguments_at(const Kernel& kernel, const void* const* pointers) {
  std::vector<std::byte> bytes(kernel.info.explicit_bytes());
  for (std::size_t i = 0; i < kernel.info.arguments.size(); ++i) {
    if (pointers == nullptr || pointers[i] == nullptr)
      refuse(kernel, fmt::format("the pointer to argument {} is null", i + 1));
    const isa::Argument& argument = kernel.info.arguments[i];
    std::memcpy(bytes.data() + argument.offset, pointers[i], argument.size);
  }
  return bytes;
}

}  // namespace wavecheck::runtime
