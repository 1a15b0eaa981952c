// Programs are built with clang's local-bounds sanitizer in their device code, since machine code
// does not know where one array ends and the next begins. Its flags are in bounds_checks.cfg.
//
// That sanitizer can fail on valid code. In clang 22 it adds a 32-bit offset to a 64-bit one if a
// pointer may lie in either LDS or scratch, for one. The flags have clang verify its own output, so
// that this gives an error and no wrong check, and the source is then built without the checks.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace wavecheck::toolchain {

// Among the compiler's arguments, this leaves the checks out.
constexpr const char* kExactCode = "--exact-code";

// With this option only the preprocessor would get the sanitizer's flags, so a build with checks
// does without it.
inline bool saves_temporaries(std::string_view argument) {
  return argument.starts_with("-save-temps") || argument.starts_with("--save-temps");
}

constexpr const char* kBuiltWithoutChecks =
    "wavecheck: warning: clang cannot add bounds checks to this source, so it is built without "
    "them, as with --exact-code\n";

// Whether a build that failed is worth another try with kExactCode: the compiler itself broke, or
// an operand of inline assembly is no longer a constant or uniform.
inline bool checks_may_have_caused(std::string_view diagnostics) {
  constexpr std::array kSigns{"frontend command failed", "error: invalid operand for inline asm",
                              "expects an integer constant expression", "error: illegal VGPR",
                              "error: inline assembly requires more registers"};
  return std::ranges::any_of(
      kSigns, [&](const char* sign) { return diagnostics.find(sign) != std::string_view::npos; });
}

}  // namespace wavecheck::toolchain
