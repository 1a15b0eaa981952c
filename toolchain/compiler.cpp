#include "toolchain/compiler.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <sstream>

#include "toolchain/bounds_checks.hpp"
#include "toolchain/files.hpp"
#include "toolchain/response_files.hpp"
#include "toolchain/rocm.hpp"

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultProcessor = "gfx942";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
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

// The processors that the arguments name, such as gfx942 for --offload-arch=gfx942:xnack-.
std::vector<std::string> processors_in(const std::vector<std::string>& arguments) {
  std::vector<std::string> processors;
  for (const std::string& argument : arguments) {
    if (!argument.starts_with("--offload-arch=") && !argument.starts_with("--cuda-gpu-arch="))
      continue;
    std::istringstream list(argument.substr(argument.find('=') + 1));
    for (std::string target; std::getline(list, target, ',');)
      processors.push_back(target.substr(0, target.find(':')));
  }
  return processors;
}

// A step that has no use for one of these options must not warn of it.
void append_quietly(std::vector<std::string>& line, const std::vector<std::string>& options) {
  if (options.empty()) return;
  line.emplace_back("--start-no-unused-arguments");
  line.insert(line.end(), options.begin(), options.end());
  line.emplace_back("--end-no-unused-arguments");
}

bool has_option(const std::vector<std::string>& arguments, std::string_view prefix) {
  return std::ranges::any_of(
      arguments, [&](const std::string& argument) { return argument.starts_with(prefix); });
}

// Options that the user's own call for.
std::vector<std::string> implied_by(const std::vector<std::string>& arguments) {
  std::vector<std::string> options;
  bool wave64 = false;
  for (const std::string& argument : arguments)
    if (argument.ends_with("wavefrontsize64")) wave64 = argument == "-mwavefrontsize64";
  if (wave64) options.emplace_back("-DWAVECHECK_WAVE64");
  if (has_option(arguments, "-fgpu-rdc")) options.emplace_back("--hip-link");
  const std::vector<std::string> processors = processors_in(arguments);
  // Earlier versions have no generic processors, and lose a kernel's cluster_dims without a word.
  if (std::ranges::any_of(processors, [](const auto& name) {
        return name.ends_with("-generic") || name.starts_with("gfx125");
      }))
    options.emplace_back("-mcode-object-version=6");
  // clang's own default is gfx906, which lacks most of what tile kernels use.
  if (processors.empty() && !has_option(arguments, "@"))
    options.push_back("--offload-arch=" + std::string(kDefaultProcessor));
  return options;
}

// The options for the ROCm that the arguments or the environment name. Its device libraries come
// before the user's arguments, which can then override them. Its folders come after, since the
// first folder that has a file wins.
struct RocmOptions {
  std::vector<std::string> before, after;
};

RocmOptions rocm_options(const std::vector<std::string>& arguments) {
  if (has_option(arguments, "-nogpuinc") && !has_option(arguments, "--rocm-path")) return {};
  const Rocm rocm = find_rocm(arguments);
  std::vector<std::string> processors = processors_in(arguments);
  if (processors.empty()) processors.emplace_back(kDefaultProcessor);
  return {device_library_options(rocm, processors), folder_options(rocm)};
}

// Writes the headers under `root`, and returns the options that make clang find them.
std::vector<std::string> write_headers(const std::map<std::string, std::string>& headers,
                                       const fs::path& root) {
  // Deep enough that a name like ../common.h stays under the root.
  std::ptrdiff_t depth = 0;
  for (const auto& [name, text] : headers)
    depth = std::max(depth, std::ranges::count(fs::path(name), ".."));
  fs::path folder = root;
  while (depth-- > 0) folder /= "_";

  std::vector<std::string> options{"-I" + folder.string(),
                                   "-ffile-prefix-map=" + folder.string() + "/="};
  make_folder(folder);
  for (const auto& [name, text] : headers) {
    const fs::path file = folder / fs::path(name).relative_path();
    make_folder(file.parent_path());
    write_file(file, text);
    if (name.starts_with('/'))
      options.insert(options.end(),
                     {"-Xclang", "-remap-file", "-Xclang", name + ";" + file.string()});
  }
  return options;
}

// clang spends a tenth of its time in malloc and in page faults. Huge pages, a heap that grows in
// large steps and longer lists of free blocks save most of that.
std::map<std::string, std::string> compiler_environment() {
  if (std::getenv("GLIBC_TUNABLES") != nullptr) return {};
  return {{"GLIBC_TUNABLES",
           "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864:"
           "glibc.malloc.trim_threshold=1073741824:glibc.malloc.mmap_threshold=33554432:"
           "glibc.malloc.tcache_count=20000"}};
}

std::string without(const std::string& part, std::string text) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
    text.erase(at, part.size());
  return text;
}

}  // namespace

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

Command compiler_command(const std::vector<std::string>& given) {
  const std::vector<std::string> all_arguments = with_response_files(given);
  // A long list of objects may not fit on a command line, and stays in its response file.
  constexpr std::size_t kMostArguments = 2000;
  const std::vector<std::string>& arguments =
      all_arguments.size() <= kMostArguments ? all_arguments : given;
  const RocmOptions rocm = rocm_options(all_arguments);
  std::vector<std::string> line{hip_clang(), configuration("program.cfg")};
  const bool has_checks = std::ranges::count(all_arguments, kExactCode) == 0;
  if (has_checks) line.push_back(configuration("bounds_checks.cfg"));
  append_quietly(line, rocm.before);
  // Debug information then tells which folders came by -isystem, and so hold library code.
  append_quietly(line, {"-grecord-command-line"});
  // Code for HIP 7 calls constructors in constexpr functions that older headers do not declare so.
  // C++23 allows that, unless a constant expression needs the function.
  append_quietly(line, {"-Wno-error=invalid-constexpr"});
  append_quietly(line, implied_by(all_arguments));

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
    } else if (*argument == "--rocm-path") {  // clang takes only --rocm-path=DIR
      ++argument;
    } else if (*argument == "--genco") {  // hipcc's word
      line.emplace_back("--cuda-device-only");
    } else if (*argument != kExactCode && !(has_checks && saves_temporaries(*argument))) {
      if (is_input(*argument)) switch_to(language_of(*argument, chosen));
      if (argument->starts_with('@')) switch_to(chosen);
      line.push_back(*argument);
      if (takes_value(*argument) && has_next) line.push_back(*++argument);
    }
  }
  append_quietly(line, rocm.after);
  return {line, compiler_environment()};
}

Compiled compile_device_code(std::string_view source, const DeviceOptions& options) {
  const TemporaryDirectory directory;
  const fs::path input = directory.path() / fs::path(options.file_name).filename();
  const TemporaryDirectory others;  // so that the source can have any name
  const fs::path output = others.path() / "code_object.hsaco";
  const fs::path headers = others.path() / "headers";
  write_file(input, source);

  std::vector<std::string> arguments{"--offload-arch=" + options.arch,
                                     // The same text then gives the same bytes.
                                     "-ffile-prefix-map=" + directory.path().string() + "/="};
  if (options.support != DeviceSupport::hip_runtime) arguments.emplace_back("-nogpuinc");
  if (options.support == DeviceSupport::none) arguments.emplace_back("-nogpulib");
  if (!options.headers.empty())
    std::ranges::copy(write_headers(options.headers, headers), std::back_inserter(arguments));
  arguments.insert(arguments.end(), options.flags.begin(), options.flags.end());

  const RocmOptions rocm = rocm_options(arguments);
  std::vector<std::string> line{hip_clang(), configuration("code_object.cfg")};
  if (options.support == DeviceSupport::hip_runtime) line.push_back(configuration("program.cfg"));
  append_quietly(line, rocm.before);
  append_quietly(line, implied_by(arguments));
  line.insert(line.end(), arguments.begin(), arguments.end());
  append_quietly(line, rocm.after);
  line.insert(line.end(), {"-c", "-x", "hip", input, "-o", output});

  Command command{line, compiler_environment()};
  command.environment["TMPDIR"] = directory.path();
  const Captured compiler = capture(command, {}, options.stop);
  const std::string diagnostics =
      without(directory.path() / "", without(headers / "", compiler.errors));
  if (compiler.status != 0) throw CompileError(diagnostics);
  if (!fs::exists(output)) throw CompileError(diagnostics + "the options ask for no code\n");
  return {read_file(output), diagnostics};
}

}  // namespace wavecheck::toolchain
