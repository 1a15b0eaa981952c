#include "toolchain/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "toolchain/files.hpp"

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_run(const std::string& name, int error) {
  throw std::invalid_argument("cannot run " + name + ": " + std::generic_category().message(error));
}

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.environment.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.environment) {
    entries.emplace_back(name).append("=").append(value);
  }
  return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

pid_t spawn(const Command& command, const Process::Options& options) {
  const fs::path program = find_program(command.arguments.at(0));
  const std::vector<std::string> environment = environment_of(command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int stream, const fs::path& path, int mode) {
    if (!path.empty()) posix_spawn_file_actions_addopen(&actions, stream, path.c_str(), mode, 0666);
  };
  redirect(STDIN_FILENO, options.input, O_RDONLY);
  redirect(STDOUT_FILENO, options.output, O_WRONLY | O_CREAT | O_APPEND);
  redirect(STDERR_FILENO, options.errors, O_WRONLY | O_CREAT | O_APPEND);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (options.own_group) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t id = 0;
  const int error =
      posix_spawn(&id, program.c_str(), &actions, &attributes,
                  null_terminated(command.arguments).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(command.arguments[0], error);
  return id;
}

// Leaves the process unreaped, so that its id cannot be reused while signals may be sent to it.
Exit wait_for_exit(pid_t id) {
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(id), &info, WEXITED | WNOWAIT) != 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "waitid");
  }
  if (info.si_code == CLD_EXITED) return {.status = info.si_status};
  return {.status = 128 + info.si_status, .signal = info.si_status};
}

}  // namespace

Process::Process(const Command& command, const Options& options)
    : id_(spawn(command, options)),
      own_group_(options.own_group),
      exit_(std::async(std::launch::async, wait_for_exit, id_)) {}

Process::~Process() {
  send(SIGKILL);
  exit_.wait();
  waitpid(id_, nullptr, 0);
}

void Process::send(int signal) const { kill(own_group_ ? -id_ : id_, signal); }

bool Process::ends_within(Seconds limit) const {
  constexpr Seconds kLongest(1e9);  // more would overflow the clock's nanoseconds
  return exit_.wait_for(std::min(limit, kLongest)) == std::future_status::ready;
}

Captured capture(const Command& command, std::optional<Seconds> limit,
                 const std::stop_token& stop) {
  const TemporaryDirectory directory;
  const Process::Options options{.input = "/dev/null",
                                 .output = directory.path() / "output",
                                 .errors = directory.path() / "errors",
                                 .own_group = limit || stop.stop_possible()};
  const Process process(command, options);
  // First it may end its own children, which can be in other groups.
  const std::stop_callback on_stop(stop, [&] {
    process.send(SIGTERM);
    if (!process.ends_within(Seconds(1))) process.send(SIGKILL);
  });
  const bool timed_out = limit && !process.ends_within(*limit);
  if (timed_out) process.send(SIGKILL);
  const int status = process.wait().status;
  return {status, timed_out, read_file(options.output), read_file(options.errors)};
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/._-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? std::string("'\\''") : std::string{letter};
  return word + "'";
}

void execute(const Command& command) {
  const fs::path program = find_program(command.arguments.at(0));
  const std::vector<std::string> environment = environment_of(command);
  execve(program.c_str(), null_terminated(command.arguments).data(),
         null_terminated(environment).data());
  cannot_run(command.arguments[0], errno);
}

fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (access(name.c_str(), X_OK) != 0) cannot_run(name, errno);
    if (fs::is_directory(name)) cannot_run(name, EISDIR);
    return name;
  }
  const char* path = std::getenv("PATH");
  std::istringstream directories(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string directory; std::getline(directories, directory, ':');) {
    fs::path candidate = fs::path(directory.empty() ? "." : directory) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) return candidate;
  }
  const std::string hint = access(name.c_str(), F_OK) == 0 ? "; did you mean ./" + name + "?" : "";
  throw std::invalid_argument("cannot run " + name + ": no such program in PATH" + hint);
}

}  // namespace wavecheck::toolchain
