// ROCm's own HIP library, called by name, so that wavecheck needs none to start.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "model/saved/sparse_bytes.hpp"

namespace wavecheck::card {

class Runtime {
 public:
  using Lookup = void* (*)(void* library, const char* name);

  static constexpr int kSuccess = 0;
  static constexpr int kNotSupported = 801;

  struct Card {
    std::string name;
    std::string target_id;  // "gfx942:sramecc+:xnack-"
  };

  // `library` is a handle of dlopen's, and may be null.
  Runtime(void* library, Lookup lookup) : library_(library), lookup_(lookup) {}
  static std::optional<Runtime> with_a_card();

  [[nodiscard]] void* find(const char* name) const {
    return library_ != nullptr ? lookup_(library_, name) : nullptr;
  }

  // Gives HIP's error.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(find(name));
    return function != nullptr ? function(arguments...) : kNotSupported;
  }

  // For a call that may fail, which the program must not hear of from hipGetLastError.
  template <class... Arguments>
  bool answers(const char* name, Arguments... arguments) const {
    const bool had_error = call("hipPeekAtLastError") != kSuccess;
    if (call(name, arguments...) == kSuccess) return true;
    if (!had_error) call("hipGetLastError");
    return false;
  }

  // This and the rest throw std::runtime_error with the call and its error.
  template <class... Arguments>
  void require(const char* name, Arguments... arguments) const {
    if (const int error = call(name, arguments...); error != kSuccess) fail(name, error);
  }

  [[nodiscard]] Card current_card() const;
  void write(u64 address, std::span<const std::byte> bytes) const;
  void read(u64 address, std::span<std::byte> bytes) const;
  // Reads a buffer, and hands over each block with its index, until `take` returns false.
  void read_blocks(u64 address, u64 size,
                   const std::function<bool(u64, std::span<const std::byte>)>& take) const;

 private:
  [[noreturn]] void fail(const char* name, int error) const;

  void* library_;
  Lookup lookup_;
};

}  // namespace wavecheck::card
