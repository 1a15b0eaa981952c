// Runs other programs. No shell is involved, so every argument arrives as it is.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace wavecheck::toolchain {

using Seconds = std::chrono::duration<double>;

struct Command {
  std::vector<std::string> arguments;              // the first is looked up in PATH
  std::map<std::string, std::string> environment;  // set on top of this process's own
};

struct Exit {
  int status = 0;  // as a shell gives it: 128 + the signal if one ended the process
  int signal = 0;
};

// A started process. If it still runs when this is destroyed, it is killed.
class Process {
 public:
  struct Options {
    // An empty path shares this process's stream.
    std::filesystem::path input, output, errors;
    // Signals then reach its descendants too, but those of the terminal no longer reach it.
    bool own_group = false;
  };

  // Throws std::invalid_argument if the program cannot be started.
  Process(const Command& command, const Options& options);
  ~Process();

  pid_t id() const { return id_; }
  void send(int signal) const;
  bool ends_within(Seconds limit) const;
  Exit wait() const { return exit_.get(); }

 private:
  pid_t id_ = 0;
  bool own_group_;
  std::shared_future<Exit> exit_;
};

struct Captured {
  int status = 0;  // as Exit::status
  bool timed_out = false;
  std::string output, errors;
};

// Runs a command to its end, with empty input. At the time limit, or after a stop, it and its
// descendants are killed. Safe to call from several threads.
Captured capture(const Command& command, std::optional<Seconds> limit = {},
                 const std::stop_token& stop = {});

// The text as one word of a command that a person pastes into a shell.
std::string shell_word(const std::string& text);

// Replaces this process with the command; throws std::invalid_argument if it cannot.
[[noreturn]] void execute(const Command& command);

// The file that a command's first argument names; throws std::invalid_argument if none can be run.
std::filesystem::path find_program(const std::string& name);

}  // namespace wavecheck::toolchain
