// `wavecheck run`'s side of the spool; see shared_page.hpp.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/spool/results.hpp"
#include "model/spool/shared_page.hpp"

namespace wavecheck::spool {

// A process that has loaded the model and is still alive.
struct LiveProcess {
  int id = 0;
  std::string program;
  std::string running_kernel;  // empty between launches
};

class Reader {
 public:
  // Makes an empty directory a spool. Throws std::system_error.
  explicit Reader(std::filesystem::path directory);

  // Reads what has been written since the last call, and returns the findings in that. A fault
  // comes again when its count has grown, or when another process meets it.
  std::vector<finding::Finding> poll();

  // These three are as of the last poll.
  [[nodiscard]] std::vector<LiveProcess> live_processes() const;
  [[nodiscard]] std::uint64_t launches() const;
  [[nodiscard]] bool was_joined() const { return processes_seen_ != 0; }

  // Takes the results of all processes, with each fault once. Whatever was lost on the way is among
  // their errors.
  Results finish();

 private:
  struct Source {
    std::shared_ptr<const ProcessPage> page;
    std::streamoff bytes_read = 0;
  };

  void read_lines(const std::filesystem::path& path, std::streamoff& bytes_read);
  void retire(const std::string& stem, Source& source);
  void note_loss(const std::string& cause);

  std::filesystem::path directory_;
  std::shared_ptr<RunPage> run_;
  std::map<std::string, Source> live_;  // by stem
  std::uint64_t processes_seen_ = 0;
  Results results_;
};

}  // namespace wavecheck::spool
