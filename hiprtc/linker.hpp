#pragma once

#include <span>
#include <string>
#include <vector>

#include "toolchain/bitcode.hpp"

namespace wavecheck::hiprtc {

// A hiprtcLinkState: bitcode that is gathered, and then linked for the current device.
class Linker {
 public:
  // Takes hiprtcJIT_option and its values. Throws std::invalid_argument for a null pointer among
  // them. Options that only CUDA has are ignored, as in ROCm.
  Linker(std::span<const int> options, void* const* values);

  void add(toolchain::Bitcode input) { inputs_.push_back(std::move(input)); }

  // False if the inputs do not link; the caller's error log, or else stderr, then says why.
  bool complete();
  std::string& code() { return code_; }

 private:
  std::vector<std::string> flags_{"-O3"};
  char* error_log_ = nullptr;
  std::size_t error_log_size_ = 0;
  std::vector<toolchain::Bitcode> inputs_;
  std::string code_;
};

}  // namespace wavecheck::hiprtc
