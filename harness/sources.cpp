#include "harness/sources.hpp"

#include <algorithm>

#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::harness {
namespace {

// HIP's headers take over a second to parse, so only kernels that ask for them get them.
toolchain::DeviceSupport support_for(const Headers& headers, const std::string& source) {
  const auto asks = [](const std::string& text) { return text.find("<hip/") != std::string::npos; };
  return asks(source) || std::ranges::any_of(headers, asks, &Headers::value_type::second)
             ? toolchain::DeviceSupport::hip_runtime
             : toolchain::DeviceSupport::none;
}

}  // namespace

const Headers& device_headers() {
  static const Headers headers{
#include "device_headers.inc"
  };
  return headers;
}

Headers device_headers_in(const std::string& directory) {
  Headers headers = device_headers();
  for (auto& [path, text] : headers)
    text = toolchain::read_file(directory + path.substr(path.find('/')));
  return headers;
}

std::string compile(const Headers& headers, std::span<const std::string> texts,
                    const Target& target, const std::stop_token& stop, SourceLines lines) {
  return compile(headers, texts, machine_for(target), stop, lines);
}

std::string compile(const Headers& headers, std::span<const std::string> texts,
                    const Machine& machine, const std::stop_token& stop, SourceLines lines) {
  std::string source;
  for (const std::string& text : texts) source += text;
  const char* debug = lines == SourceLines::with ? "-gline-tables-only" : "-g0";
  // Findings then name a header by the path that includes it.
  std::vector<std::string> flags{"-std=c++20", "-O2", debug, "-ffile-compilation-dir=."};
  if (machine.wave_size != machine.target->wave_size) flags.emplace_back("-mwavefrontsize64");
  return toolchain::compile_code_object(source, {.arch = std::string(machine.name),
                                                 .flags = flags,
                                                 .support = support_for(headers, source),
                                                 .stop = stop,
                                                 .headers = headers});
}

}  // namespace wavecheck::harness
