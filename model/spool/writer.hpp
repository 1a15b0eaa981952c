// A process's side of the spool; see shared_page.hpp.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

#include "model/spool/results.hpp"
#include "model/spool/shared_page.hpp"

namespace wavecheck::spool {

// Any thread may write. A write that fails returns false, and makes the run fail.
class Writer {
 public:
  // The first call joins the run that $WAVECHECK_SPOOL names, which from then on waits for this
  // process and learns if it crashes. The child of a fork gets a writer of its own.
  static Writer& of_this_process();

  // False outside a run, where every write returns false and the page is private.
  [[nodiscard]] bool is_in_run() const { return !directory_.empty(); }
  // Throws std::runtime_error if there is a run that this process cannot report to.
  void require_reachable() const;
  // Whether the run that this process has joined is over or was killed.
  [[nodiscard]] bool run_has_ended() const;

  [[nodiscard]] const std::string& program() const { return program_; }
  // The path of its files, without their extensions.
  [[nodiscard]] const std::string& stem() const { return stem_; }
  [[nodiscard]] ProcessPage& page() const { return *page_; }

  bool append(const Results& results);
  // Takes the place of what was last written under this number.
  bool replace(unsigned number, const Results& totals);
  unsigned new_number() { return ++last_number_; }

 private:
  explicit Writer(std::filesystem::path directory);

  void join();
  bool write(const std::string& path, int flags, const Results& results);
  bool succeeded(bool condition);

  std::filesystem::path directory_;
  std::string program_;
  std::string stem_;
  std::string why_unreachable_;
  std::shared_ptr<RunPage> run_;
  std::shared_ptr<ProcessPage> page_ = std::make_shared<ProcessPage>();
  std::atomic<unsigned> last_number_ = 0;
  std::mutex appending_;
};

// Cuts off what does not fit.
void store(ProcessPage::Text& place, std::string_view text);

}  // namespace wavecheck::spool
