#include "model/spool/reader.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <set>
#include <stdexcept>
#include <system_error>

#include "model/finding/text.hpp"

namespace wavecheck::spool {
namespace {

namespace fs = std::filesystem;

std::string text_of(const ProcessPage::Text& text) {
  return finding::printable({text.data(), strnlen(text.data(), text.size())});
}

// In order. A directory that has been removed has none.
std::set<fs::path> files_in(const fs::path& directory, std::string_view extension) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator file(directory, error); file != end(file); file.increment(error))
    if (file->path().extension() == extension) files.insert(*file);
  return files;
}

// Empty if the process left nothing undone.
std::string unfinished_work_of(const ProcessPage& page) {
  std::string text = page.crash_signal == 0 ? ""
                                            : fmt::format(" by signal {} ({})", +page.crash_signal,
                                                          strsignal(page.crash_signal));
  if (page.running != 0)
    text += fmt::format(" while {} was running", finding::shorten_name(text_of(page.kernel)));
  if (const int queued = page.queued; queued != 0)
    text += fmt::format(" with {} queued launch{} that never ran", queued, queued == 1 ? "" : "es");
  return text.empty() ? "" : finding::display_path(text_of(page.program)) + " ended" + text;
}

}  // namespace

Reader::Reader(fs::path directory)
    : directory_(std::move(directory)), run_(create_page<RunPage>(directory_ / kRunPageName)) {}

void Reader::note_loss(const std::string& cause) {
  results_.errors.insert(fmt::format("results were lost in {}: {}", directory_.string(), cause));
}

void Reader::read_lines(const fs::path& path, std::streamoff& bytes_read) {
  std::ifstream file(path);
  if (!file.seekg(bytes_read)) return;
  // A line without its end is still being written, or was cut off by a kill.
  for (std::string line; std::getline(file, line) && !file.eof();) {
    bytes_read += std::ssize(line) + 1;
    try {
      add_json_line(results_, line);
    } catch (const std::invalid_argument&) {
      note_loss("a file is damaged");
    }
  }
}

void Reader::retire(const std::string& stem, Source& source) {
  read_lines(stem + kResultsExtension, source.bytes_read);
  results_.launches += source.page->launches;
  if (std::string work = unfinished_work_of(*source.page); !work.empty())
    results_.unfinished.insert(std::move(work));
  // A test runner may start thousands of processes, and each poll lists the directory.
  std::error_code error;
  fs::remove(stem + kPageExtension, error);
  const bool had_results = fs::remove(stem + kResultsExtension, error);
  if (!had_results && source.page->launches != 0) note_loss("files were removed");
}

std::vector<finding::Finding> Reader::poll() {
  const auto known = std::ssize(results_.findings);
  for (const fs::path& page : files_in(directory_, kPageExtension)) {
    const std::string stem = fs::path(page).replace_extension();
    if (live_.contains(stem)) continue;
    try {
      live_.emplace(stem, Source{open_page<ProcessPage>(page)});
      ++processes_seen_;
    } catch (const std::system_error& error) {
      note_loss(error.code().message());
    }
  }
  for (auto entry = live_.begin(); entry != live_.end();) {
    auto& [stem, source] = *entry;
    if (owner_is_alive(stem + kPageExtension)) {
      read_lines(stem + kResultsExtension, source.bytes_read);
      ++entry;
    } else {
      retire(stem, source);
      entry = live_.erase(entry);
    }
  }
  return {results_.findings.begin() + known, results_.findings.end()};
}

std::vector<LiveProcess> Reader::live_processes() const {
  std::vector<LiveProcess> processes;
  for (const auto& [stem, source] : live_) {
    const ProcessPage& page = *source.page;
    processes.push_back(
        {page.process_id, text_of(page.program), page.running != 0 ? text_of(page.kernel) : ""});
  }
  return processes;
}

std::uint64_t Reader::launches() const {
  std::uint64_t total = results_.launches;
  for (const auto& [stem, source] : live_) total += source.page->launches;
  return total;
}

Results Reader::finish() {
  const std::uint64_t processes = run_->processes;
  poll();
  for (auto& [stem, source] : live_) retire(stem, source);
  live_.clear();
  for (const fs::path& totals : files_in(directory_, kResultsExtension)) {
    std::streamoff start = 0;
    read_lines(totals, start);
  }
  for (const fs::path& link : files_in(directory_, kEscapedExtension))
    results_.errors.insert(finding::printable(finding::display_path(fs::read_symlink(link))) +
                           " has device code but does not load libamdhip64.so, so its kernels "
                           "were not checked; link HIP's runtime dynamically");

  if (run_->write_error != 0) note_loss(std::strerror(run_->write_error));
  if (processes_seen_ < processes || !owner_is_alive(directory_ / kRunPageName))
    note_loss("files were removed");
  results_.findings = finding::merge_duplicates(results_.findings);
  return std::move(results_);
}

}  // namespace wavecheck::spool
