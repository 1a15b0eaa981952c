#include "fuzz/subject/source_subject.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "fuzz/space/json_file.hpp"
#include "fuzz/subject/alarm.hpp"
#include "model/finding/text.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;
using Outcome = Verdict::Outcome;

constexpr const char* kHipHeader = "#include <hip/hip_runtime.h>\n";
constexpr std::size_t kMostReportBytes = 8192;

// A program that prints much has what matters at the end; a compiler has it at the start.
std::string last_part(const std::string& text) {
  return text.size() <= kMostReportBytes ? text
                                         : "[...]" + text.substr(text.size() - kMostReportBytes);
}
std::string first_part(const std::string& text) {
  return text.size() <= kMostReportBytes ? text : text.substr(0, kMostReportBytes) + "[...]\n";
}

// They come after HIP's own header, so that a parameter may be called N or T.
std::string macros_for(const Config& config) {
  std::string text = kHipHeader;
  for (const auto& [name, value] : config.entries()) {
    if (const std::string reason = why_no_macro(name, value); !reason.empty())
      throw std::invalid_argument(finding::printable(fmt::format("{}: {}", name, reason)));
    text += fmt::format("#undef {0}\n#define {0} {1}\n", name, harness::to_text(value));
  }
  return text;
}

// HIP's other headers use such names too. Each gets a stand-in, which hides the parameters from it.
void write_stand_ins(const Config& config, const Arguments& headers, const fs::path& folder) {
  std::string hide, restore;
  for (const auto& entry : config.entries()) {
    hide += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", entry.name);
    restore += fmt::format("#pragma pop_macro(\"{}\")\n", entry.name);
  }
  toolchain::make_folder(folder / "hip");
  for (const std::string& header : headers)
    toolchain::write_file(folder / "hip" / header,
                          fmt::format("#pragma clang system_header\n{}#include_next <hip/{}>\n{}",
                                      hide, header, restore));
}

// Other errors often follow from a failed assertion, so one is enough.
bool fails_an_assertion(const std::string& diagnostics) {
  return diagnostics.find(" error: static assertion failed") != std::string::npos;
}

// Each config would then be the same program, and pass.
void refuse_redefinitions(const Config& config, const std::string& diagnostics) {
  for (const auto& entry : config.entries()) {
    const std::size_t at = diagnostics.find(fmt::format(": '{}' macro redefined", entry.name));
    if (at == std::string::npos) continue;
    const std::size_t line = diagnostics.rfind('\n', at) + 1;
    throw std::invalid_argument(finding::printable(
        fmt::format("{0}: this overrides the parameter {1}; put it under #ifndef {1}",
                    diagnostics.substr(line, diagnostics.rfind(": ", at - 1) - line), entry.name)));
  }
}

// In a precompiled header, such a file would never see the parameters.
bool may_include_a_file(const std::string& argument) {
  return argument.starts_with('@') || argument.find("-include") != std::string::npos ||
         argument.find("-imacros") != std::string::npos;
}

bool is_in_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

bool has_word(const std::string& text, const std::string& word) {
  const auto in_name = [&](std::size_t at) {
    return at < text.size() && is_in_name(static_cast<unsigned char>(text[at]));
  };
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
    if (!in_name(at - 1) && !in_name(at + word.size())) return true;
  return false;
}

std::string kind_in(const Json& report) {
  if (!report["unsupported"].empty()) return kUnsupportedKind;
  for (const Json& found : report["findings"])
    if (found["severity"] == "error") return found["kind"];
  return kWrongResult;
}

class SourceSubject : public Subject {
 public:
  SourceSubject(const Target& target, SourceOptions options)
      : target_(target), options_(std::move(options)) {
    toolchain::read_file(options_.source);
    hip_headers_ = find_hip_headers();
  }

  // Those that are named nowhere: not in the source, its headers, the arguments or a value.
  std::vector<std::string> unused_parameters(const Space& space,
                                             const std::stop_token& stop) override {
    std::string text = toolchain::read_file(options_.source);
    for (const std::string& argument : options_.compiler_arguments)
      text.append(" ").append(argument);
    for (const Axis& axis : space.axes)
      for (std::uint64_t i = 0; !axis.is_range() && i < axis.size(); ++i)
        text.append(" ").append(harness::to_text(axis[i]));
    std::vector<std::string> unused;
    for (const Axis& axis : space.axes)
      if (!has_word(text, axis.name())) unused.push_back(axis.name());
    if (unused.empty()) return {};
    const toolchain::Captured whole = compile(
        fs::absolute(options_.source), "-", {"--cuda-host-only", "-E", "-frewrite-includes"}, stop);
    if (whole.output.empty() || whole.errors.find("fatal error") != std::string::npos ||
        stop.stop_requested())
      return {};
    std::erase_if(unused, [&](const std::string& name) { return has_word(whole.output, name); });
    return unused;
  }

  // Parsing HIP's header takes most of a small program's compile, so it is done once. clang takes
  // from the folder the one that suits each side. Some arguments rule that out, such as more
  // sources.
  void prepare(std::span<const Config>, const std::stop_token& stop) override {
    if (std::ranges::any_of(options_.compiler_arguments, may_include_a_file)) return;
    std::call_once(precompiled_once_, [&] {
      const fs::path header = scratch_.path() / "header.hip",
                     folder = scratch_.path() / "precompiled";
      toolchain::write_file(header, kHipHeader);
      toolchain::make_folder(folder);
      for (const std::string side : {"host", "device"})
        if (compile(header, folder / side,
                    {"--cuda-" + side + "-only", "-S", "-Xclang", "-emit-pch",
                     "-fpch-instantiate-templates"},
                    stop)
                .status != 0)
          return;
      const Arguments use{"-Xclang", "-include-pch", "-Xclang", folder};
      Arguments trial = use;
      trial.emplace_back("-c");
      if (compile(header, scratch_.path() / "header.o", trial, stop).status == 0)
        precompiled_ = use;
    });
  }

  // Several threads may shrink one fault, through the same configs.
  Verdict test(const Config& config, const Trial*, const std::stop_token& stop) override {
    const std::string key = macros_for(config);
    {
      const std::scoped_lock lock(mutex_);
      if (const auto known = verdicts_.find(key); known != verdicts_.end()) return known->second;
    }
    Verdict verdict = run({config, {}, options_.seed}, stop);
    const std::scoped_lock lock(mutex_);
    return verdicts_[key] = std::move(verdict);
  }

  Verdict run(const Trial& trial, const std::stop_token& stop) override {
    const toolchain::TemporaryDirectory folder;
    const std::string program = folder.path() / "program";
    const std::string macros = folder.path() / "parameters.h";
    toolchain::write_file(macros, macros_for(trial.config));
    Arguments arguments = precompiled_;
    arguments.insert(arguments.end(), {"-include", macros, "-I", folder.path() / "include"});
    write_stand_ins(trial.config, hip_headers_, folder.path() / "include");
    const toolchain::Captured compiler =
        compile(fs::absolute(options_.source), program, arguments, stop);
    if (stop.stop_requested()) return {Outcome::stopped};
    refuse_redefinitions(trial.config, compiler.errors);
    if (compiler.status != 0) {
      return {fails_an_assertion(compiler.errors) ? Outcome::invalid
              : died_of_a_stop(stop)              ? Outcome::stopped
                                                  : Outcome::failed,
              {trial, kCompileError, first_part(compiler.errors)}};
    }

    const std::string report = folder.path() / "report.json";
    const toolchain::Captured ran = toolchain::capture(
        {{options_.wavecheck, "run", "--arch", std::string(target_.name), "--threads", "1",
          "--seed", std::to_string(trial.schedule_seed), "--timeout",
          fmt::format("{}", options_.timeout.count()), "--report", report, "--", program},
         {{"TMPDIR", folder.path()}}},
        {}, stop);
    if (stop.stop_requested()) return {Outcome::stopped};
    if (ran.status == 0) return {};
    if (died_of_a_stop(stop)) return {Outcome::stopped};
    const std::string kind =
        fs::exists(report) ? kind_in(Json::parse(toolchain::read_file(report))) : kAbort;
    return {
        Outcome::failed,
        {trial, kind,
         last_part(ran.output + ran.errors) +
             (kind == kWrongResult ? fmt::format("the program ended with status {}\n", ran.status)
                                   : "")}};
  }

 private:
  // Those beside hip_version.h, whose place shows in the preprocessor's line markers.
  [[nodiscard]] Arguments find_hip_headers() const {
    const fs::path probe = scratch_.path() / "probe.hip";
    toolchain::write_file(probe, "#include <hip/hip_version.h>\n");
    const std::string text =
        toolchain::capture(toolchain::compiler_command({"--cuda-host-only", "-E", probe})).output;
    const std::size_t end = text.find("hip_version.h\"");
    if (end == std::string::npos) return {};  // each config will then say what is wrong
    const std::size_t start = text.rfind('"', end) + 1;
    Arguments headers;
    for (const fs::path& path : fs::directory_iterator(text.substr(start, end - start)))
      if (path.extension() == ".h") headers.push_back(path.filename());
    return headers;
  }

  [[nodiscard]] toolchain::Captured compile(const fs::path& source, const fs::path& output,
                                            Arguments arguments,
                                            const std::stop_token& stop) const {
    arguments.insert(arguments.end(),
                     {fmt::format("--offload-arch={}", target_.name), "-O2", "-gline-tables-only",
                      "-ferror-limit=0", "-x", "hip", source, "-x", "none"});
    arguments.insert(arguments.end(), options_.compiler_arguments.begin(),
                     options_.compiler_arguments.end());
    arguments.insert(arguments.end(), {"-fno-color-diagnostics", "-o", output});
    toolchain::Command command = toolchain::compiler_command(arguments);
    command.environment["TMPDIR"] = scratch_.path();  // a killed compiler leaves its files
    return toolchain::capture(command, {}, stop);
  }

  const Target& target_;
  SourceOptions options_;
  toolchain::TemporaryDirectory scratch_;
  Arguments hip_headers_;
  std::once_flag precompiled_once_;
  Arguments precompiled_;  // how to use the precompiled header, if there is one
  std::mutex mutex_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace

std::unique_ptr<Subject> make_source_subject(const Target& target, SourceOptions options) {
  return std::make_unique<SourceSubject>(target, std::move(options));
}

std::string why_no_macro(const std::string& name, const Value& value) {
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::ranges::all_of(name, is_in_name))
    return "this is no name for a macro";
  const std::string text = harness::to_text(value);
  if (text != finding::printable(text) || text.ends_with('\\'))
    return "a value must be one line of UTF-8 that does not end in a backslash";
  return {};
}

}  // namespace wavecheck::fuzz
