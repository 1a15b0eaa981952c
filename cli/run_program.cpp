#include "cli/run_program.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "cli/run_supervisor.hpp"
#include "model/check/common/selection.hpp"
#include "model/finding/filter.hpp"
#include "model/finding/report.hpp"
#include "model/spool/spool.hpp"
#include "model/target/target.hpp"
#include "model/target/unsupported.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;

void require_writable(const fs::path& report) {
  const fs::path existing = fs::exists(report) ? report : fs::absolute(report).parent_path() / "";
  if (fs::is_directory(report)) {
    errno = EISDIR;
  } else if (access(existing.c_str(), W_OK) == 0) {
    return;
  }
  throw std::invalid_argument(
      fmt::format("cannot write {}: {}", report.string(), std::strerror(errno)));
}

// Before the program starts, so that a long run is not lost to a slip.
void validate(const RunOptions& options) {
  if (options.command.empty()) {
    throw std::invalid_argument(
        "no program to run; usage: wavecheck run [OPTIONS] -- PROGRAM ARGS...");
  }
  const std::string& arch = options.settings.arch;
  if (!arch.empty()) target_named(arch);
  check::Selection::parse(options.settings.checks);
  for (const std::string& report : options.reports) {
    finding::report_format_of(report);
    require_writable(report);
  }
}

finding::Filter filter_of(const RunOptions& options) {
  finding::Filter filter;
  for (const std::string& pattern : options.kernels) filter.add_kernel(pattern);
  for (const std::string& path : options.suppression_files) filter.add_suppression_file(path);
  return filter;
}

// Makes the loader of each process take the drop-in library; see model/hip/redirect.cpp.
std::map<std::string, std::string> environment_for(const spool::Settings& settings) {
  const fs::path& directory = toolchain::support_directory();
  const fs::path redirect = directory / "libwavecheck_redirect.so";
  for (const fs::path& library : {directory / "libamdhip64.so", redirect}) {
    if (!fs::exists(library)) throw std::runtime_error(library.string() + " is missing");
  }
  if (directory.string().find_first_of(":;") != std::string::npos) {
    throw std::runtime_error("the loader cannot take a path with ':' or ';': " +
                             directory.string());
  }
  auto environment = settings.to_environment();
  const auto prepend = [&](const char* variable, const std::string& first) {
    const char* rest = std::getenv(variable);
    const bool has_rest = rest != nullptr && *rest != '\0';
    environment[variable] = has_rest ? first + ":" + rest : first;
  };
  prepend("LD_LIBRARY_PATH", directory);
  prepend("LD_AUDIT", redirect);
  // An audited process sizes its thread-local storage before it has seen its libraries.
  prepend("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=4096");
  prepend("PYTHONPATH", directory / "python");  // for wavecheck.triton
  return environment;
}

finding::Finding hang_of(const RunOptions& options) {
  return {.kind = finding::Kind::hang,
          .message = fmt::format("the program did not end within {} s, and was killed",
                                 *options.timeout_seconds),
          .location = {.source = {.function = options.command.front()}}};
}

void write_reports(const RunOptions& options, const spool::Results& results, int status,
                   std::size_t suppressed) {
  finding::Report report{.subject = options.command.front(),
                         .targets = {results.targets.begin(), results.targets.end()},
                         .findings = results.findings,
                         .unsupported = {results.unsupported.begin(), results.unsupported.end()},
                         .errors = {results.errors.begin(), results.errors.end()},
                         .program_status = status};
  if (suppressed != 0) report.suppressed["--kernel or --suppress"] = suppressed;
  report.approximate_instructions.assign(results.approximate_instructions.begin(),
                                         results.approximate_instructions.end());
  for (const std::string& path : options.reports) finding::write_report(report, path);
}

}  // namespace

RunOutcome run_program(RunOptions options) {
  validate(options);
  options.settings.filter = filter_of(options).to_text();
  const toolchain::TemporaryDirectory spool;
  options.settings.spool = spool.path();
  std::optional<spool::Clock::time_point> deadline;
  if (options.timeout_seconds) {
    const toolchain::Seconds limit(*options.timeout_seconds);
    deadline = spool::Clock::now() + std::chrono::duration_cast<spool::Clock::duration>(limit);
    options.settings.deadline = *deadline;
  }
  const std::optional<toolchain::Exit> exit =
      supervise({options.command, environment_for(options.settings)}, deadline);

  spool::Results results = spool::read_spool(spool.path());
  const std::size_t suppressed =
      std::erase_if(results.findings, std::mem_fn(&finding::Finding::suppressed));
  const bool names_a_hang =
      std::ranges::count(results.findings, finding::Kind::hang, &finding::Finding::kind) != 0;
  if (!exit && !names_a_hang) results.findings.push_back(hang_of(options));
  fmt::print(stderr, "{}", spool::to_text(results));
  if (suppressed != 0) {
    fmt::print(stderr, "wavecheck: note: --kernel or --suppress left out {} finding{}\n",
               suppressed, suppressed == 1 ? "" : "s");
  }
  if (exit && exit->signal != 0 && exit->signal != SIGPIPE) {
    fmt::print(stderr, "wavecheck: note: {} was ended by signal {} ({})\n", options.command.front(),
               exit->signal, strsignal(exit->signal));
  }
  if (fs::is_empty(spool.path())) {
    fmt::print(stderr, "wavecheck: note: no process loaded libamdhip64, so nothing was checked\n");
  } else if (options.settings.profile && results.profile.empty()) {
    fmt::print(stderr, "wavecheck: note: no kernel ran, so there is no profile\n");
  }
  const int status = exit ? exit->status : 0;
  write_reports(options, results, status, suppressed);
  return {results, status};
}

}  // namespace wavecheck::cli
