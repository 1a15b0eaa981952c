// A user's HIP program. Each parameter is a macro, and the program checks itself by its status.
#pragma once

#include <filesystem>
#include <memory>

#include "fuzz/subject/subject.hpp"
#include "model/target/target.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::fuzz {

struct SourceOptions {
  std::filesystem::path source;
  std::vector<std::string> compiler_arguments;
  std::filesystem::path wavecheck;  // the program whose `run` is used
  std::uint64_t seed = 1;
  toolchain::Seconds timeout{};  // of one run
};

// Throws std::invalid_argument if the source cannot be read.
std::unique_ptr<Subject> make_source_subject(const Target& target, SourceOptions options);

// Why this cannot be a macro; empty if it can.
std::string why_no_macro(const std::string& name, const Value& value);

}  // namespace wavecheck::fuzz
