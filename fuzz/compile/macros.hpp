// How a config's parameters reach a user's program: as macros, which HIP's own headers do not see.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/settings.hpp"

namespace wavecheck::fuzz {

constexpr const char* kHipHeader = "#include <hip/hip_runtime.h>\n";

// Why this cannot be a macro; empty if it can.
std::string why_no_macro(const std::string& name, const harness::Value& value);

// A header that includes HIP's and then defines the parameters, so that one may be called N or T.
// Throws std::invalid_argument.
std::string macros_for(const harness::Config& config);

// HIP's other headers use such names too. This writes a stand-in for each under `folder`/hip, which
// hides the parameters from it.
void write_stand_ins(const harness::Config& config, const std::vector<std::string>& hip_headers,
                     const std::filesystem::path& folder);

// Throws std::invalid_argument if the compiler says that the source defines a parameter itself:
// each config would be the same program, and pass.
void refuse_redefinitions(const harness::Config& config, const std::string& diagnostics);

// Whether the text has this identifier.
bool has_word(const std::string& text, const std::string& word);

}  // namespace wavecheck::fuzz
