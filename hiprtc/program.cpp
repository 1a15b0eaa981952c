#include "hiprtc/program.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "hiprtc/runtime.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"
#include "toolchain/rocm.hpp"

namespace wavecheck::hiprtc {
namespace {

using Words = std::vector<std::string>;

std::string without_ampersand(const std::string& expression) {
  return expression.substr(expression.starts_with('&') ? 1 : 0);
}

// The variable that holds the address of the name expression with this number.
std::string holder_of(std::size_t number) { return "__wavecheck_name_" + std::to_string(number); }

// hipRTC's options as clang's. ROCm compiles at -O3; line tables change no instruction, and give
// findings their lines.
toolchain::DeviceOptions translate(Words given, const toolchain::Rocm& rocm) {
  toolchain::DeviceOptions options{.flags = {"-O3", "-std=c++17", "-gline-tables-only"},
                                   .support = toolchain::DeviceSupport::hip_runtime};
  if (std::erase(given, "--hiprtc-no-builtin-header") == 0) {
    std::erase(given, "-nogpuinc");  // in ROCm, the built-in header comes all the same
    options.flags.insert(options.flags.end(),
                         {"-D__HIPCC_RTC__", "-DHIP_VERSION_MAJOR=" + std::to_string(rocm.major),
                          "-DHIP_VERSION_MINOR=" + std::to_string(rocm.minor), "-include",
                          toolchain::support_directory() / "hiprtc_runtime.h"});
  }
  for (const std::string& option : given) {
    if (option.starts_with("--offload-arch=") || option.starts_with("--gpu-architecture=")) {
      if (options.arch.empty()) options.arch = option.substr(option.find('=') + 1);
    } else if (!option.empty() && option != "-hip-pch") {
      options.flags.push_back(option);
    }
  }
  if (options.arch.empty()) options.arch = device_target();
  return options;
}

}  // namespace

Program::Program(std::string source, const std::string& name,
                 std::map<std::string, std::string> headers)
    : source_(std::move(source)),
      name_(std::filesystem::path(name).filename()),
      headers_(std::move(headers)) {
  constexpr std::size_t kLongestFileName = 255;
  if (name_.find_first_not_of('.') == std::string::npos || name_.size() > kLongestFileName)
    name_ = "CompileSource";
}

void Program::add_name_expression(const std::string& expression) {
  lowered_names_.try_emplace(without_ampersand(expression));
}

// Taking an expression's address also instantiates its template.
std::string Program::source_with_names() const {
  std::string text = source_ + "\n\n#line 1 \"name expressions\"\n";
  std::size_t number = 0;
  for (const auto& [expression, name] : lowered_names_) {
    const bool is_cast = expression.ends_with(')');  // one that picks an overload
    text += "extern \"C\" { static __attribute__((device, used)) const void* " + holder_of(number) +
            " __asm__(\"" + holder_of(number) + "\") = (const void*)" + (is_cast ? "" : "&") +
            expression + "; }\n";
    ++number;
  }
  return text;
}

// A holder's line is like `@__wavecheck_name_0 = internal global ptr @_Z5scaleIfEvPT_, align 8`.
void Program::read_lowered_names(const std::string& llvm_text) {
  std::size_t number = 0;
  for (auto& [expression, name] : lowered_names_) {
    const std::size_t line = llvm_text.find("\n@" + holder_of(number++) + " = ");
    if (line == std::string::npos) continue;
    const std::size_t symbol = llvm_text.find_first_of("@\n", line + 2);
    if (symbol == std::string::npos || llvm_text[symbol] != '@') continue;
    const bool quoted = llvm_text[symbol + 1] == '"';
    const std::size_t start = symbol + (quoted ? 2 : 1);
    name = llvm_text.substr(start, llvm_text.find_first_of(quoted ? "\"" : " ,)\n", start) - start);
  }
}

bool Program::compile(const Words& options) {
  log_ = code_ = bitcode_ = "";
  for (auto& [expression, name] : lowered_names_) name.clear();

  Words given = options_in("HIPRTC_COMPILE_OPTIONS_APPEND");
  given.insert(given.end(), options.begin(), options.end());
  const toolchain::Rocm rocm = toolchain::find_rocm(given);
  toolchain::DeviceOptions device = translate(given, rocm);
  device.file_name = name_;
  device.headers = headers_;
  const bool relocatable = std::ranges::count(given, "-fgpu-rdc") != 0;
  if (relocatable) device.flags.emplace_back("-emit-llvm");

  const std::string source = source_with_names();
  try {
    toolchain::Compiled compiled = toolchain::compile_device_code(source, device);
    log_ = std::move(compiled.diagnostics);
    if (!lowered_names_.empty()) {
      device.flags.insert(device.flags.end(), {"-w", "-Qunused-arguments", "-S", "-emit-llvm",
                                               "-Xclang", "-disable-llvm-passes"});
      read_lowered_names(toolchain::compile_device_code(source, device).bytes);
    }
    (relocatable ? bitcode_ : code_) = std::move(compiled.bytes);
    return true;
  } catch (const toolchain::CompileError& error) {
    // The program may have been written for a newer HIP than this machine's.
    log_ = error.what() + ("wavecheck: note: the headers are those of HIP " +
                           std::to_string(rocm.major) + "." + std::to_string(rocm.minor) + " in " +
                           rocm.root.string() + "; ROCM_PATH names another\n");
    return false;
  }
}

const char* Program::lowered_name(const std::string& expression) const {
  const auto known = lowered_names_.find(without_ampersand(expression));
  return known == lowered_names_.end() || known->second.empty() ? nullptr : known->second.c_str();
}

}  // namespace wavecheck::hiprtc
