// The spool is the directory through which the processes of a run report to `wavecheck run`.
//
//   run            a RunPage
//   STEM.page      a ProcessPage, for each process that has loaded the model
//   STEM.jsonl     its results, appended as soon as they are known, so they survive any crash
//   STEM.N.jsonl   totals that it replaces as they grow, such as a profile
//   PID.inbox      a copy of the findings and kernels of the descendants of a pytest process
//   PID.escaped    a link to a program that has a HIP runtime of its own; see model/hip/redirect
//
// A page is a small file that is mapped into memory. Counting a launch there needs no system call,
// and it can still be written when the disk is full. Its owner holds a lock on it. The kernel drops
// that lock with the last mapping, so the lock tells whether the owner, or a fork of it, is alive.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>

namespace wavecheck::spool {

struct RunPage {
  std::atomic<std::uint64_t> processes;  // that have made a page
  std::atomic<int> write_error;          // the errno with which one of them lost results
};

struct ProcessPage {
  using Text = std::array<char, 512>;  // ends with a zero

  int process_id;
  std::atomic<int> crash_signal;
  std::atomic<std::uint64_t> launches;  // that have begun
  std::atomic<int> running;
  std::atomic<int> queued;  // launches that wait behind other work
  Text program;
  Text kernel;  // of the latest launch
};

inline constexpr const char* kRunPageName = "run";
inline constexpr const char* kPageExtension = ".page";
inline constexpr const char* kResultsExtension = ".jsonl";
inline constexpr const char* kInboxExtension = ".inbox";
inline constexpr const char* kEscapedExtension = ".escaped";

// These two throw std::system_error. A new page is zeroed, and this process is its owner.
std::shared_ptr<void> create_page(const std::filesystem::path& path, std::size_t bytes);
std::shared_ptr<void> open_page(const std::filesystem::path& path, std::size_t bytes);

template <class Page>
std::shared_ptr<Page> create_page(const std::filesystem::path& path) {
  return std::static_pointer_cast<Page>(create_page(path, sizeof(Page)));
}

template <class Page>
std::shared_ptr<Page> open_page(const std::filesystem::path& path) {
  return std::static_pointer_cast<Page>(open_page(path, sizeof(Page)));
}

// False too if the page has been removed.
bool owner_is_alive(const std::filesystem::path& page);

}  // namespace wavecheck::spool
