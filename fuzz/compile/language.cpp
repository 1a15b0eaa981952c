#include "fuzz/compile/language.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/finding/text.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

struct Language {
  std::string_view name;
  std::string_view extensions;  // each between blanks
  std::string_view first_bytes{};
  std::string_view advice{};
};

constexpr auto kLanguages = std::to_array<Language>({
    {"Python", " .py .ipynb ", "", "; run Triton kernels and their configs under `wavecheck run`"},
    {"a script", " .sh ", "#!"},
    {"a program or library that is built already", " .o .so .a .hsaco .co ", "\177ELF"},
    {"OpenCL", " .cl .clcpp "},
    {"assembly", " .s .S .asm .ptx "},
    {"LLVM IR", " .ll .bc "},
    {"MLIR", " .mlir .ttir .ttgir "},
    {"Fortran", " .f .F .f90 .F90 .cuf "},
    {"Rust", " .rs "},
    {"Julia", " .jl "},
    {"Mojo", " .mojo "},
    {"a shader", " .glsl .comp .hlsl .wgsl .metal .slang "},
    {"JSON", " .json ", "", "; the space goes before --source"},
});

[[noreturn]] void refuse(const std::filesystem::path& source, std::string_view language,
                         std::string_view advice) {
  throw std::invalid_argument(
      finding::printable(fmt::format("{} is {}, and the fuzzer builds only HIP C++ sources{}",
                                     finding::display_path(source), language, advice)));
}

}  // namespace

void refuse_other_languages(const std::filesystem::path& source) {
  const std::string text = toolchain::read_file(source);
  const std::string extension = fmt::format(" {} ", source.extension().string());
  for (const auto& [name, extensions, first_bytes, advice] : kLanguages)
    if (extensions.find(extension) != extensions.npos ||
        (!first_bytes.empty() && text.starts_with(first_bytes)))
      refuse(source, name, advice);
}

void refuse_cuda(const std::filesystem::path& source, const std::string& diagnostics) {
  for (const char* header : {"cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_fp16.h"})
    if (diagnostics.find(fmt::format("'{}' file not found", header)) != diagnostics.npos)
      refuse(source, "CUDA", "; hipify converts it");
}

}  // namespace wavecheck::fuzz
