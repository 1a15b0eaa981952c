#include "fuzz/compile/precompiled_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>
#include <iomanip>
#include <limits>
#include <sstream>

#include "fuzz/compile/macros.hpp"
#include "fuzz/compile/preamble.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kNoLine = std::numeric_limits<std::size_t>::max();

// The results for the host and for the device. The other threads of a campaign are waiting.
template <class Work>
auto on_both_sides(const Work& work) {
  auto host = std::async(std::launch::async, work, "host");
  auto device = work("device");
  return std::pair(host.get(), std::move(device));
}

// The preprocessor knows best which headers use a parameter, even under a name made by ##: each is
// marked so that to expand, test, define or undefine it is an error. Returns the line of `preamble`
// that leads to the first error, or 0 if that comes before the preamble.
std::size_t first_line_with_a_parameter(const ProgramCompiler& compiler, const CompilerSetup& setup,
                                        const harness::Config& config, const fs::path& preamble,
                                        const std::stop_token& stop) {
  const fs::path folder = compiler.scratch() / "marked", macros = folder / "parameters.h";
  std::string text = macros_for(config);
  for (const auto& entry : config.entries())
    text += fmt::format("#pragma clang deprecated({0})\n#pragma clang final({0})\n", entry.name);
  write_stand_ins(config, setup.hip_headers, folder / "include");
  toolchain::write_file(macros, text);

  const auto [host, device] = on_both_sides([&](const std::string& side) -> std::size_t {
    const toolchain::Captured ran = compiler.compile(
        {"-include", macros, "-I", folder / "include"}, preamble,
        {"--cuda-" + side + "-only", "-E", "-o", "/dev/null", "-Wno-everything", "-Wsystem-headers",
         "-Werror=deprecated-pragma", "-Werror=final-macro", "-Wfatal-errors"},
        stop);
    if (ran.status == 0) return kNoLine;
    const std::string place = preamble.string() + ':';
    const std::size_t at = ran.errors.find(place);
    return at == std::string::npos ? 0 : std::strtoull(&ran.errors[at + place.size()], nullptr, 10);
  });
  return std::min(host, device);
}

// clang takes from the folder the file that suits each side.
std::optional<PrecompiledHeader> compile_header(const ProgramCompiler& compiler,
                                                const Preamble& preamble, const fs::path& header,
                                                const std::stop_token& stop) {
  const fs::path hip = compiler.scratch() / "hip.h", folder = compiler.scratch() / "precompiled";
  std::ostringstream text;
  text << "#line 1 " << std::quoted(compiler.recipe().source.string()) << '\n' << preamble.text();
  toolchain::write_file(header, text.view());
  toolchain::write_file(hip, kHipHeader);
  toolchain::make_folder(folder);
  auto [host, device] = on_both_sides([&](const std::string& side) -> std::optional<Files> {
    Files read;
    const Arguments emit{"--cuda-" + side + "-only",    "-S", "-Xclang",    "-emit-pch",
                         "-fpch-instantiate-templates", "-o", folder / side};
    if (compiler.compile({"-include", hip}, header, emit, stop, &read).status != 0) return {};
    return read;
  });
  if (!host || !device) return std::nullopt;
  host->merge(*device);
  return PrecompiledHeader{{"-Xclang", "-include-pch", "-Xclang", folder, "-Xclang",
                            fmt::format("-preamble-bytes={},1", preamble.bytes())},
                           std::move(*host)};
}

// A precompiled header does not record which static device variables its host code names, so clang
// would optimise them away, and hipMemcpyToSymbol would fail in a correct program.
bool uses_device_symbols(const std::string& text) {
  return std::ranges::any_of(std::array{"ToSymbol", "FromSymbol", "hipGetSymbol"},
                             [&](const char* call) { return text.find(call) != text.npos; });
}

// A pragma can turn off the errors by which a use of a parameter is found. The header would then be
// precompiled with its own default, and each config would be the same program.
bool may_hide_a_parameter(const std::string& text) {
  for (const std::string_view flag : {"-Weverything", "-Wdeprecated", "-Wdeprecated-pragma",
                                      "-Wpedantic-macros", "-Wfinal-macro"})
    for (auto at = text.find(flag); at != text.npos; at = text.find(flag, at + 1))
      if (text[at + flag.size()] != '-') return true;  // unlike -Wdeprecated-declarations
  return false;
}

bool is_unsafe_to_precompile(const std::string& file, const CompilerSetup& setup) {
  if (file.starts_with((setup.hip_folder / "").string()) ||
      file.starts_with((toolchain::support_directory() / "").string()))
    return false;
  const std::string text = toolchain::read_file(file);
  return uses_device_symbols(text) || may_hide_a_parameter(text);
}

}  // namespace

std::optional<PrecompiledHeader> precompile(const ProgramCompiler& compiler,
                                            const CompilerSetup& setup,
                                            const harness::Config& config,
                                            const std::stop_token& stop) {
  const fs::path& source = compiler.recipe().source;
  Preamble preamble(toolchain::read_file(source), source.parent_path(), config);
  // In a folder of its own, where no #include "..." finds anything.
  const fs::path header = compiler.scratch() / "preamble" / "wavecheck_preamble.hip";
  toolchain::make_folder(header.parent_path());
  toolchain::write_file(header, preamble.text());
  const std::size_t line = first_line_with_a_parameter(compiler, setup, config, header, stop);
  if (line == 0) return std::nullopt;
  const auto is_unsafe = [&](const std::string& file) {
    return is_unsafe_to_precompile(file, setup);
  };
  preamble.end_before(is_unsafe(source) ? 0 : line);
  std::optional<PrecompiledHeader> whole = compile_header(compiler, preamble, header, stop);
  if (preamble.bytes() == 0 || (whole && std::ranges::none_of(whole->inputs, is_unsafe)))
    return whole;
  preamble.end_before(0);  // HIP's own header alone
  return compile_header(compiler, preamble, header, stop);
}

}  // namespace wavecheck::fuzz
