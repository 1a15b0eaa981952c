// Runs a program that the fuzzer has built, under `wavecheck run`, and judges it.
#pragma once

#include <filesystem>
#include <set>
#include <stop_token>

#include "fuzz/subject/verdict.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::fuzz {

struct RunOptions {
  std::filesystem::path wavecheck;
  std::vector<std::string> check_arguments;  // the options that `run` and `fuzz` share
  std::set<finding::Kind> failing_warnings;
  toolchain::Seconds timeout{};
};

// `program` holds the executable's bytes.
Verdict run_program(const std::string& program, const std::string& arch, const Trial& trial,
                    const RunOptions& options, const std::stop_token& stop);

}  // namespace wavecheck::fuzz
