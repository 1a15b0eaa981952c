#include "fuzz/compile/program_compiler.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "toolchain/compiler.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

// clang and lld write a backslash before some characters of a path.
std::string unescaped(const std::string& line) {
  std::string path;
  for (std::size_t i = 0; i < line.size(); ++i) path += line[line[i] == '\\' ? ++i : i];
  return path;
}

// The size and time of each file that the text names: the compiler, its flags, its device
// libraries.
std::string stamps_of_files_in(const std::string& text) {
  std::string stamps;
  std::istringstream words(text);
  for (std::string word; words >> std::quoted(word);) {
    const fs::path file = word.substr(word.starts_with('-') ? word.find('=') + 1 : 0);
    if (std::error_code none; fs::is_regular_file(file, none))
      stamps += fmt::format("{} {}\n", fs::file_size(file),
                            fs::last_write_time(file).time_since_epoch().count());
  }
  return stamps;
}

// A new library in one of these folders may hide the one that was linked.
std::string libraries_offered_by(const Arguments& arguments) {
  Files libraries;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].starts_with("-L")) continue;
    const bool is_apart = arguments[i] == "-L" && i + 1 < arguments.size();
    std::error_code none;
    for (const fs::path& file :
         fs::directory_iterator(is_apart ? arguments[i + 1] : arguments[i].substr(2), none))
      if (file.filename().string().starts_with("lib")) libraries.insert(file);
  }
  const char* path = std::getenv("LIBRARY_PATH");
  std::string text = path != nullptr ? path : "";
  for (const std::string& library : libraries) text.append("\n").append(library);
  return text;
}

void add_include_folders(const std::string& log, std::vector<fs::path>& folders) {
  std::istringstream lines(log);
  bool in_list = false;
  for (std::string line; std::getline(lines, line);) {
    if (in_list && line.starts_with(' '))
      folders.emplace_back(line.substr(1));
    else
      in_list = line.ends_with("search starts here:");
  }
}

// The place of hip_version.h shows in the preprocessor's line markers.
void find_hip_headers(const std::string& preprocessed, CompilerSetup& setup) {
  const std::size_t end = preprocessed.find("/hip_version.h\"");
  if (end == std::string::npos) return;  // each config will then say what is wrong
  const std::size_t start = preprocessed.rfind('"', end) + 1;
  setup.hip_folder = preprocessed.substr(start, end - start);
  for (const fs::path& path : fs::directory_iterator(setup.hip_folder))
    if (path.extension() == ".h") setup.hip_headers.push_back(path.filename());
}

}  // namespace

toolchain::Captured ProgramCompiler::compile(const Arguments& before, const fs::path& input,
                                             const Arguments& after, const std::stop_token& stop,
                                             Files* read) const {
  Arguments line = before;
  line.insert(line.end(), {"--offload-arch=" + recipe_.arch, "-O2", "-gline-tables-only",
                           "-ferror-limit=0", "-x", "hip", input, "-x", "none"});
  // -w would hide that the source overrides a parameter.
  for (const std::string& argument : recipe_.arguments)
    line.push_back(argument == "-w" ? "-Wno-everything" : argument);
  line.insert(line.end(), {"-Wmacro-redefined", "-fno-color-diagnostics", "-Qunused-arguments"});
  line.insert(line.end(), after.begin(), after.end());

  // -MD would list the host's headers alone. Each side of each source appends to this list.
  static std::atomic<unsigned> calls = 0;
  const std::string log = scratch() / std::to_string(calls++);
  if (read != nullptr)
    line.insert(line.end(),
                {"-Xclang", "-header-include-file", "-Xclang", log + ".headers", "-Xclang",
                 "-sys-header-deps", "-Xlinker", "--dependency-file=" + log + ".linked"});

  toolchain::Command command = toolchain::compiler_command(line);
  command.environment["TMPDIR"] = scratch();  // a killed compiler leaves its files
  toolchain::Captured ran = toolchain::capture(command, recipe_.timeout, stop);
  if (ran.timed_out)
    ran.errors = fmt::format("the compiler did not end within {} s\n", recipe_.timeout.count());
  if (read == nullptr) return ran;

  const auto add = [&](const std::string& path) {
    if (!path.starts_with(scratch().string())) read->insert(path);
  };
  std::ifstream headers(log + ".headers"), linked(log + ".linked");
  for (std::string path; std::getline(headers, path);) add(unescaped(path));
  for (std::string rule; std::getline(linked, rule);)
    if (rule.ends_with(':')) add(unescaped(rule.substr(0, rule.size() - 1)));
  fs::remove(log + ".headers");
  fs::remove(log + ".linked");
  return ran;
}

// With -v clang prints its version, its search paths, and each side's full command line, in which
// configuration files, response files and the environment have all had their say.
CompilerSetup ProgramCompiler::ask_for_setup() const {
  CompilerSetup setup{.description = libraries_offered_by(recipe_.arguments)};
  for (const char* side : {"--cuda-host-only", "--cuda-device-only"}) {
    const toolchain::Captured ran =
        compile({"-include", "hip/hip_version.h"}, "/dev/null", {side, "-E", "-v"}, {});
    if (ran.errors.find("End of search list.") == std::string::npos)
      throw std::invalid_argument("the compiler refuses its arguments:\n" + ran.errors);
    setup.description += ran.errors + stamps_of_files_in(ran.errors);
    add_include_folders(ran.errors, setup.include_folders);
    if (setup.hip_headers.empty()) find_hip_headers(ran.output, setup);
  }
  for (const std::string& word : toolchain::compiler_command(recipe_.arguments).arguments)
    setup.description.append(1, '\0').append(word);
  return setup;
}

std::optional<finding::Frame> first_error_in(const std::string& diagnostics) {
  std::istringstream lines(diagnostics);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = std::min(line.find(": error: "), line.find(": fatal error: "));
    if (end == std::string::npos) continue;
    const std::size_t colon = line.rfind(':', line.rfind(':', end - 1) - 1);
    if (colon >= end) continue;
    finding::Frame place{.file = line.substr(0, colon)};
    char separator = 0;
    if (std::istringstream(line.substr(colon + 1)) >> place.line >> separator >> place.column)
      return place;
  }
  return std::nullopt;
}

}  // namespace wavecheck::fuzz
