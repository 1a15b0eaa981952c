// Each command adds itself to the parser; its callback leaves the exit status in `status`.
#pragma once

#include <CLI/App.hpp>

#include "cli/exit_status.hpp"

namespace wavecheck::cli {

// "0.1.0 (commit 0123abc, LLVM 22.1.0)"; version.cmake writes it.
const char* version_text();

// What follows the first so many arguments is another program's: CLI11 would reorder and split it.
int count_own_arguments(const CLI::App& app, int argc, char** argv);
void add_run_command(CLI::App& app, const std::vector<std::string>& command, int& status);
void add_verify_command(CLI::App& app, int& status);
void add_validate_command(CLI::App& app);
void add_fuzz_command(CLI::App& app, const std::vector<std::string>& compiler_arguments,
                      int& status);
void add_replay_command(CLI::App& app, int& status);
void add_record_command(CLI::App& app, const std::vector<std::string>& passed_on, int& status);
void add_why_command(CLI::App& app);
void add_debug_command(CLI::App& app);
void add_crosscheck_command(CLI::App& app, int& status);
void add_lint_command(CLI::App& app, int& status);
void add_isa_command(CLI::App& app, int& status);
void add_show_command(CLI::App& app, int& status);

}  // namespace wavecheck::cli
