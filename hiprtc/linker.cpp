#include "hiprtc/linker.hpp"

#include <cstdint>
#include <cstdio>
#include <stdexcept>

#include "hiprtc/runtime.hpp"
#include "toolchain/compiler.hpp"

namespace wavecheck::hiprtc {
namespace {

enum JitOption {
  info_log = 3,
  error_log = 5,
  error_log_size = 6,
  optimisation_level = 7,
  symbol_names = 17,
  symbol_addresses = 18,
  compiler_flags = 10000,
  compiler_flag_count = 10001,
};

}  // namespace

Linker::Linker(std::span<const int> options, void* const* values) {
  const char* const* flags = nullptr;
  std::size_t flag_count = 0;
  for (const int option : options) {
    void* const pointer = *values++;
    const auto number = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(pointer));
    const bool is_pointer = option == info_log || option == error_log || option == symbol_names ||
                            option == symbol_addresses || option == compiler_flags;
    if (is_pointer && pointer == nullptr) throw std::invalid_argument("an option's value is null");
    if (option == error_log) error_log_ = static_cast<char*>(pointer);
    if (option == error_log_size) error_log_size_ = number;
    if (option == optimisation_level) flags_[0] = "-O" + std::to_string(number);
    if (option == compiler_flags) flags = static_cast<const char* const*>(pointer);
    if (option == compiler_flag_count) flag_count = number;
  }
  for (std::size_t i = 0; i < flag_count; ++i) {
    if (flags == nullptr || flags[i] == nullptr) throw std::invalid_argument("a flag is null");
    flags_.emplace_back(flags[i]);
  }
  for (std::string& flag : options_in("HIPRTC_LINK_OPTIONS_APPEND"))
    flags_.push_back(std::move(flag));
}

bool Linker::complete() {
  try {
    code_ = toolchain::link_bitcode(inputs_, device_target(), flags_);
    return true;
  } catch (const toolchain::CompileError& error) {
    if (error_log_ != nullptr && error_log_size_ != 0)
      std::snprintf(error_log_, error_log_size_, "%s", error.what());
    else
      std::fprintf(stderr, "wavecheck: note: hiprtcLinkComplete failed:\n%s", error.what());
    return false;
  }
}

}  // namespace wavecheck::hiprtc
