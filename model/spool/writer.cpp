#include "model/spool/writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "model/spool/settings.hpp"

namespace wavecheck::spool {
namespace {

namespace fs = std::filesystem;

// Never destroyed: programs use the device from their own static destructors.
std::atomic<Writer*> current = nullptr;

// The writers from before a fork stay reachable, or LeakSanitizer would fail the user's program.
struct Inherited {
  const Writer* writer;
  const Inherited* older;
};
std::atomic<const Inherited*> inherited = nullptr;

void note_crash(int signal, siginfo_t* info, void* /*context*/) {
  const Writer* const writer = current;
  if (writer != nullptr && writer->page().process_id == getpid())
    writer->page().crash_signal = signal;
  // The action is the default again, and a fault recurs by itself.
  if (info->si_code <= 0) raise(signal);
}

// Only a parent can learn how a process ended, and a script may ignore that.
void watch_for_crashes() {
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = note_crash;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND | SA_ONSTACK);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void store(ProcessPage::Text& place, std::string_view text) {
  place[text.copy(place.data(), place.size() - 1)] = '\0';
}

Writer& Writer::of_this_process() {
  Writer* known = current;
  if (known != nullptr && known->page().process_id == getpid()) return *known;
  // The program may have cleared its environment between loading the library and forking.
  std::unique_ptr<Writer> fresh(
      new Writer(known != nullptr ? known->directory_ : fs::path(spool_from_environment())));
  // No lock, since a fork could leave it held. The loser of a race has written nothing.
  if (!current.compare_exchange_strong(known, fresh.get())) return *known;
  if (known != nullptr) inherited = new Inherited{known, inherited};
  return *fresh.release();
}

Writer::Writer(fs::path directory) : directory_(std::move(directory)) {
  std::error_code no_proc;
  program_ = fs::read_symlink("/proc/self/exe", no_proc);
  if (is_in_run()) join();
  page_->process_id = getpid();
  store(page_->program, program_);
}

void Writer::join() {
  try {
    run_ = open_page<RunPage>(directory_ / kRunPageName);
    // The names sort by time, and so the findings do.
    stem_ =
        directory_ / fmt::format("{:020}-{}", Clock::now().time_since_epoch().count(), getpid());
    page_ = create_page<ProcessPage>(stem_ + kPageExtension);
    ++run_->processes;
    if (!write(stem_ + kResultsExtension, O_CREAT, {}))
      throw std::system_error(run_->write_error, std::generic_category());
    // A program that loads the runtime late, through a stub of its own, has not escaped after all.
    fs::remove(directory_ / (std::to_string(getpid()) + kEscapedExtension));
    watch_for_crashes();
  } catch (const std::system_error& error) {
    why_unreachable_ = error.code().message();
    if (run_ != nullptr) run_->write_error = error.code().value();
  }
}

void Writer::require_reachable() const {
  if (why_unreachable_.empty()) return;
  throw std::runtime_error(fmt::format("{} cannot report to `wavecheck run` through {}: {}",
                                       program_, directory_.string(), why_unreachable_));
}

bool Writer::run_has_ended() const {
  return run_ != nullptr && !owner_is_alive(directory_ / kRunPageName);
}

bool Writer::succeeded(bool condition) {
  if (!condition) run_->write_error = errno;
  return condition;
}

// The file is opened each time, because programs close descriptors that they do not know.
bool Writer::write(const std::string& path, int flags, const Results& results) {
  if (run_ == nullptr) return false;
  const std::string lines = to_json_lines(results);
  const int file = open(path.c_str(), flags | O_WRONLY | O_CLOEXEC, 0600);
  if (!succeeded(file >= 0)) return false;
  std::string_view rest = lines;
  while (!rest.empty()) {
    const ssize_t written = ::write(file, rest.data(), rest.size());
    if (!succeeded(written >= 0)) break;
    rest.remove_prefix(static_cast<std::size_t>(written));
  }
  return succeeded(close(file) == 0) && rest.empty();
}

bool Writer::append(const Results& results) {
  const std::scoped_lock lock(appending_);
  // The plugin charges these to the running test. This process's own files go when it ends.
  const char* const pytest = std::getenv("WAVECHECK_PYTEST_PID");
  if (pytest != nullptr && std::to_string(getpid()) != pytest &&
      !(results.findings.empty() && results.kernels.empty()))
    write(directory_ / (std::string(pytest) + kInboxExtension), O_CREAT | O_APPEND,
          {.findings = results.findings, .kernels = results.kernels});
  return write(stem_ + kResultsExtension, O_APPEND, results);
}

bool Writer::replace(unsigned number, const Results& totals) {
  const std::string path = fmt::format("{}.{}{}", stem_, number, kResultsExtension);
  const std::string unfinished = path + ".new";
  return write(unfinished, O_CREAT | O_TRUNC, totals) &&
         succeeded(std::rename(unfinished.c_str(), path.c_str()) == 0);
}

}  // namespace wavecheck::spool
