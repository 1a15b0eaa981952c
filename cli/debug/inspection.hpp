// The commands that only look. Bad input throws std::invalid_argument.
#pragma once

#include "cli/debug/navigator.hpp"
#include "cli/debug/request.hpp"

namespace wavecheck::cli::debug {

// From the words "lds 64", "scratch 8" or "hipMalloc #2 20", which come first among the arguments.
struct MemoryPlace {
  std::string name;
  i64 offset = 0;
  wave::Space space = wave::Space::global;
  u64 address = 0;
  u64 bytes_left = 0;  // up to the end of its memory
};
MemoryPlace memory_place(Navigator& navigator, std::span<const std::string> words);

void print(Navigator& navigator, const Request& request);
void print_in_all_lanes(Navigator& navigator, const Request& request);
void examine(Navigator& navigator, const Request& request);
void info(Navigator& navigator, const Request& request);
void backtrace(Navigator& navigator, const Request& request);
void list(Navigator& navigator, const Request& request);
void disassemble(Navigator& navigator, const Request& request);
// Writes each instruction of the present wave to a file, with its results.
void write_trace(Navigator& navigator, const Request& request);

}  // namespace wavecheck::cli::debug
