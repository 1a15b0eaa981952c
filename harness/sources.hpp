#pragma once

#include <map>
#include <span>
#include <stop_token>
#include <string>

#include "harness/machine.hpp"
#include "model/target/target.hpp"

namespace wavecheck::harness {

// The text of headers, by the path that includes them.
using Headers = std::map<std::string, std::string>;

// The files of device/, which are built into the library.
const Headers& device_headers();

// Those of another copy of device/. Throws std::invalid_argument if one cannot be read.
Headers device_headers_in(const std::string& directory);

// Line tables take a tenth of the compiler's time, and change no instruction.
enum class SourceLines { with, without };

// One code object with the kernels of all `texts`, optimised. Throws toolchain::CompileError. Safe
// to call from several threads.
std::string compile(const Headers& headers, std::span<const std::string> texts,
                    const Target& target, const std::stop_token& stop = {},
                    SourceLines lines = SourceLines::with);
// The same for the machine's target and size of wave.
std::string compile(const Headers& headers, std::span<const std::string> texts,
                    const Machine& machine, const std::stop_token& stop = {},
                    SourceLines lines = SourceLines::with);

}  // namespace wavecheck::harness
