#include "fuzz/compile/digest.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

namespace wavecheck::fuzz {

std::string digest_of(std::string_view bytes) {
  const llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(llvm::StringRef(bytes)));
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace wavecheck::fuzz
