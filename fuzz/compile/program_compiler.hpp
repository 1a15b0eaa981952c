// Runs the compiler on a user's source, with the user's arguments.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "fuzz/compile/fingerprints.hpp"
#include "model/finding/finding.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::fuzz {

using Arguments = std::vector<std::string>;

struct Recipe {
  std::filesystem::path source;  // absolute
  std::string arch;
  Arguments arguments;
  toolchain::Seconds timeout{1800};  // of one call of the compiler
};

// What the compiler says of itself when it is given the user's arguments.
struct CompilerSetup {
  std::string description;  // all that decides a program, besides the files that its build reads
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path hip_folder;      // include/hip
  std::vector<std::string> hip_headers;  // the names of its *.h
};

// Any thread may call it.
class ProgramCompiler {
 public:
  explicit ProgramCompiler(Recipe recipe) : recipe_(std::move(recipe)) {}

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  // A folder that lasts as long as this object. Its files are no inputs of a build.
  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_.path(); }

  // The user's arguments come between `before` and `after`. If `read` is given, it gains each
  // header and library that the compiler and the linker opened.
  toolchain::Captured compile(const Arguments& before, const std::filesystem::path& input,
                              const Arguments& after, const std::stop_token& stop,
                              Files* read = nullptr) const;

  // Throws std::invalid_argument if the compiler refuses the arguments.
  [[nodiscard]] CompilerSetup ask_for_setup() const;

 private:
  Recipe recipe_;
  toolchain::TemporaryDirectory scratch_;
};

// The first "FILE:LINE:COLUMN: error: ", as a compiler and a finding both write it.
std::optional<finding::Frame> first_error_in(const std::string& diagnostics);

}  // namespace wavecheck::fuzz
