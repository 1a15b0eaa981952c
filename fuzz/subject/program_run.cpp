#include "fuzz/subject/program_run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "fuzz/space/json_file.hpp"
#include "fuzz/subject/alarm.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using Outcome = Verdict::Outcome;

constexpr int kNotSupported = 77;                           // the program's
constexpr int kRefusedStatus = 2, kUnsupportedStatus = 69;  // those of `run`
constexpr std::size_t kMostReportBytes = 8192;

// Linux refuses to run a file that is open for writing, and a child that another thread starts
// meanwhile holds this descriptor until its exec. The lock lasts as long, so the second waits for
// it.
void write_executable(const fs::path& path, std::string_view bytes) {
  const int writing = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
  flock(writing, LOCK_EX);
  for (ssize_t done = 0; !bytes.empty() && (done = write(writing, bytes.data(), bytes.size())) > 0;)
    bytes.remove_prefix(static_cast<std::size_t>(done));
  const int error = errno;
  close(writing);
  if (!bytes.empty())
    throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
  const int reading = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  flock(reading, LOCK_SH);
  close(reading);
}

// A program that prints much has what matters at the end.
std::string last_part(const std::string& text) {
  return text.size() <= kMostReportBytes ? text
                                         : "[...]" + text.substr(text.size() - kMostReportBytes);
}

finding::Report checked_in(const Json& json) {
  finding::Report report{.launches = json["launches"],
                         .kernels = json["kernels"],
                         .approximate_instructions = json["approximate_instructions"],
                         .unsupported = json["unsupported"],
                         .program_status = json["program_status"],
                         .status = json["status"]};
  for (const Json& found : json["findings"])
    report.findings.push_back(finding::from_json_line(dump(found)));
  for (const Json& hits : json["suppressions"]) report.suppressed[hits["rule"]] = hits["count"];
  return report;
}

// What is wrong besides the findings.
const char* other_kind_of(const finding::Report& report) {
  if (report.status == kUnsupportedStatus) return kUnsupportedKind;
  // The program was killed, so its status says nothing.
  if (std::ranges::count(report.findings, finding::Kind::hang, &finding::Finding::kind) != 0)
    return "";
  if (report.status == kRefusedStatus && !report.unsupported.empty()) return kAbort;
  if (report.program_status == kNotSupported) return "";
  if (report.program_status != 0) return kWrongResult;
  // A refused launch is a finding already.
  const bool is_explained = std::ranges::any_of(
      report.findings, [&](const finding::Finding& found) { return report.fails_on(found); });
  if (is_explained) return "";
  if (report.status != 0) return kAbort;
  return report.launches == 0 ? kNoLaunch : "";
}

}  // namespace

Verdict run_program(const std::string& program, const std::string& arch, const Trial& trial,
                    const RunOptions& options, const std::stop_token& stop) {
  const toolchain::TemporaryDirectory folder;
  const fs::path executable = folder.path() / "program", report = folder.path() / "report.json",
                 temporary = folder.path() / "tmp";
  write_executable(executable, program);
  toolchain::make_folder(temporary);
  std::vector<std::string> line{options.wavecheck, "run", "--arch", arch, "--threads", "1"};
  line.insert(line.end(), options.check_arguments.begin(), options.check_arguments.end());
  line.insert(line.end(), {"--seed", std::to_string(trial.schedule_seed), "--timeout",
                           fmt::format("{}", options.timeout.count()), "--allow-empty", "--report",
                           report, "--", executable});
  line.insert(line.end(), trial.arguments.begin(), trial.arguments.end());
  const toolchain::Captured ran = toolchain::capture({line, {{"TMPDIR", temporary}}}, {}, stop);
  if (stop.stop_requested() || (ran.status > 128 && died_of_a_stop(stop)))
    return {Outcome::stopped};
  if (!fs::exists(report)) return failure_of(trial, kAbort, last_part(ran.output + ran.errors));

  const Json json = Json::parse(toolchain::read_file(report));
  Observation seen{checked_in(json)};
  seen.checked.failing_warnings = options.failing_warnings;
  seen.other_kind = other_kind_of(seen.checked);
  // The campaign has a closing line of its own.
  const std::string closing = "wavecheck: " + json["summary"].get<std::string>();
  seen.text = last_part(ran.output + ran.errors.substr(0, ran.errors.rfind(closing)));
  if (!seen.text.empty() && !seen.text.ends_with('\n')) seen.text += '\n';
  const int status = seen.checked.program_status;
  if (seen.other_kind == kWrongResult)
    seen.text += fmt::format("the program ended with status {}\n", status);
  if (seen.other_kind == kNoLaunch)
    seen.text +=
        "the program ended with status 0 but launched no kernel; to say that it does not support a "
        "config or a problem, it ends with status 77\n";

  Verdict verdict =
      verdict_of(trial, seen, [](const finding::Finding& found) { return identity_of(found); });
  if (status == kNotSupported && verdict.outcome == Outcome::passed) {
    verdict.outcome = Outcome::not_supported;
    verdict.reason = seen.text;
    verdict.runs_not_supported = 1;
  }
  return verdict;
}

}  // namespace wavecheck::fuzz
