// Compiles HIP at run time, with the clang and the flags that the build found (cmake/Hip.cmake).
// $WAVECHECK_CLANG names another clang, and --rocm-path or $ROCM_PATH another HIP (rocm.hpp).
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/process.hpp"

namespace wavecheck::toolchain {

// The path of clang; throws std::invalid_argument if there is none.
std::string hip_clang();

// The command for clang arguments as a user writes them. C++ and CUDA sources count as HIP, as they
// do for hipcc; C, objects and archives stay what they are; a link gets the HIP runtime. Device
// code gets bounds checks, unless an argument is kExactCode (bounds_checks.hpp).
Command compiler_command(const std::vector<std::string>& given);

// what() is the compiler's diagnostics.
class CompileError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// What device code can use besides the compiler's builtins.
enum class DeviceSupport {
  none,         // fastest; not even __global__ is defined
  libraries,    // the __ocml_* and __ockl_* functions, declared by the source itself
  hip_runtime,  // hip_runtime.h, which takes over a second to parse
};

struct DeviceOptions {
  std::string arch;
  std::vector<std::string> flags;  // such as -O2, -g, -I and -D
  DeviceSupport support = DeviceSupport::none;
  std::string file_name = "kernel.hip";        // what diagnostics and line tables call the text
  std::stop_token stop;                        // ends the compiler, which makes a CompileError
  std::map<std::string, std::string> headers;  // their texts, by the names that include them
};

struct Compiled {
  std::string bytes;        // a code object (a bare ELF file), unless a flag asks for other output
  std::string diagnostics;  // the compiler's warnings
};

// Compiles source text, with no bounds checks; throws CompileError. Safe to call from several
// threads.
Compiled compile_device_code(std::string_view source, const DeviceOptions& options);

inline std::string compile_code_object(std::string_view source, const DeviceOptions& options) {
  return compile_device_code(source, options).bytes;
}

}  // namespace wavecheck::toolchain
