// Links relocatable device code, which -fgpu-rdc makes.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace wavecheck::toolchain {

struct Bitcode {
  enum class Kind {
    module,  // LLVM's bitcode or its text
    bundle,  // an offload bundle, with a module for each target
    archive_of_bundles,
  };
  Kind kind;
  std::string bytes;
};

// The bytes of a code object (a bare ELF file); throws CompileError. `flags` are clang's.
std::string link_bitcode(std::span<const Bitcode> inputs, const std::string& arch,
                         const std::vector<std::string>& flags);

}  // namespace wavecheck::toolchain
