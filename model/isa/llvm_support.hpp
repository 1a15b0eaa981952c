// For this folder's sources only: between LLVM's types and errors, and ours.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>

namespace wavecheck::isa {

inline llvm::StringRef as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const std::byte> as_bytes(llvm::StringRef text) {
  return std::as_bytes(std::span(text.data(), text.size()));
}

[[noreturn]] inline void throw_damaged(const char* what, const std::string& cause) {
  throw std::invalid_argument(std::string(what) + " is truncated or damaged: " + cause);
}

template <class Value>
Value value_of(llvm::Expected<Value> expected, const char* what) {
  if (!expected) throw_damaged(what, llvm::toString(expected.takeError()));
  return std::move(*expected);
}

}  // namespace wavecheck::isa
