#include "toolchain/compiler.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "toolchain/files.hpp"

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string hip_clang() {
  const char* chosen = std::getenv("WAVECHECK_CLANG");
  try {
    return find_program(chosen != nullptr && *chosen != '\0' ? chosen : WAVECHECK_HIP_CLANG);
  } catch (const std::invalid_argument& missing) {
    throw std::invalid_argument(
        std::string(missing.what()) +
        "; compiling kernels needs clang and lld 22: install them, or name a clang++ in "
        "WAVECHECK_CLANG");
  }
}

std::string configuration(std::string_view name) {
  return "--config=" + (support_directory() / name).string();
}

// The options whose value is the next argument, which is then no input file.
bool takes_value(std::string_view option) {
  return option.starts_with("-Xarch_") || option.starts_with("-Xoffload-") ||
         is_one_of(option, {"-o",
                            "-D",
                            "-U",
                            "-I",
                            "-L",
                            "-l",
                            "-B",
                            "-T",
                            "-u",
                            "-z",
                            "-e",
                            "-MF",
                            "-MT",
                            "-MQ",
                            "-MJ",
                            "-include",
                            "-include-pch",
                            "-imacros",
                            "-isystem",
                            "-iquote",
                            "-idirafter",
                            "-isysroot",
                            "-mllvm",
                            "-Xclang",
                            "-Xlinker",
                            "-Xassembler",
                            "-Xpreprocessor",
                            "-target",
                            "-rpath",
                            "--sysroot",
                            "--config",
                            "--param",
                            "--output",
                            "--include",
                            "--serialize-diagnostics"});
}

bool is_input(std::string_view argument) {
  return argument == "-" || !(argument.starts_with('-') || argument.starts_with('@'));
}

// `chosen` is the language of the user's last -x.
std::string language_of(const fs::path& input, const std::string& chosen) {
  const std::string extension = input.extension();
  if (is_one_of(extension, {".o", ".obj", ".a", ".so"}) ||
      input.filename().string().find(".so.") != std::string::npos) {
    return "none";
  }
  if (chosen != "none") return chosen;
  if (extension == ".c") return "c";
  const bool hip =
      input == "-" || is_one_of(extension, {".hip", ".cu", ".cpp", ".cc", ".cxx", ".C"});
  return hip ? "hip" : "none";
}

// Options that the user's own call for. A step that has no use for one must not warn of it.
std::vector<std::string> implied_by(const std::vector<std::string>& arguments) {
  const auto given = [&](std::string_view prefix) {
    return std::ranges::any_of(
        arguments, [&](const std::string& argument) { return argument.starts_with(prefix); });
  };
  std::vector<std::string> options{"--start-no-unused-arguments"};
  if (given("-mwavefrontsize64")) options.emplace_back("-DWAVECHECK_WAVE64");
  if (given("-fgpu-rdc")) options.emplace_back("--hip-link");
  // clang's own default is a target that the model does not have.
  if (!given("--offload-arch") && !given("--cuda-gpu-arch") && !given("@")) {
    options.emplace_back("--offload-arch=gfx942");
  }
  options.emplace_back("--end-no-unused-arguments");
  return options;
}

}  // namespace

Command compiler_command(const std::vector<std::string>& arguments) {
  std::vector<std::string> line{hip_clang(), configuration("program.cfg")};
  const std::vector<std::string> implied = implied_by(arguments);
  line.insert(line.end(), implied.begin(), implied.end());

  std::string chosen = "none";
  std::string in_force = "none";
  const auto switch_to = [&](const std::string& language) {
    if (language != in_force) line.insert(line.end(), {"-x", language});
    in_force = language;
  };
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const bool has_next = argument + 1 != arguments.end();
    if (*argument == "-x" && has_next) {
      chosen = *++argument;
    } else if (argument->starts_with("-x") && argument->size() > 2) {
      chosen = argument->substr(2);
    } else if (*argument == "--genco") {  // hipcc's word
      line.emplace_back("--cuda-device-only");
    } else {
      if (is_input(*argument)) switch_to(language_of(*argument, chosen));
      if (argument->starts_with('@')) switch_to(chosen);
      line.push_back(*argument);
      if (takes_value(*argument) && has_next) line.push_back(*++argument);
    }
  }
  return {line};
}

std::string compile_code_object(std::string_view source, const DeviceOptions& options) {
  const TemporaryDirectory directory;
  const fs::path input = directory.path() / fs::path(options.file_name).filename();
  const fs::path output = directory.path() / "code_object.hsaco";
  write_file(input, source);

  std::vector<std::string> line{hip_clang(), configuration("code_object.cfg"),
                                "--offload-arch=" + options.arch,
                                // The same text then gives the same bytes.
                                "-ffile-prefix-map=" + directory.path().string() + "/="};
  line.push_back(options.support == DeviceSupport::hip_runtime ? configuration("program.cfg")
                                                               : "-nogpuinc");
  if (options.support == DeviceSupport::none) line.emplace_back("-nogpulib");
  line.insert(line.end(), options.flags.begin(), options.flags.end());
  line.insert(line.end(), {"-c", "-x", "hip", input, "-o", output});

  const Captured compiler = capture({line, {{"TMPDIR", directory.path()}}}, {}, options.stop);
  if (compiler.status != 0) throw CompileError(compiler.errors);
  return read_file(output);
}

}  // namespace wavecheck::toolchain
