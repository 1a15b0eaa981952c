// start_bare FUNCTION PROGRAM ARGUMENT: starts the program through that function, with no
// environment.
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string function = argv[1];
  char* const program = argv[2];
  char* const* const words = argv + 2;
  const std::string line = std::string("'") + program + "' '" + argv[3] + "'";
  std::array<char*, 1> none{};
  pid_t child = 0;

  if (function == "execve") execve(program, words, none.data());
  if (function == "execvpe") execvpe(program, words, none.data());
  if (function == "fexecve") fexecve(open(program, O_RDONLY), words, none.data());
  if (function == "execle") execle(program, program, argv[3], nullptr, none.data());
  if (function == "posix_spawn") posix_spawn(&child, program, nullptr, nullptr, words, none.data());
  if (function == "posix_spawnp")
    posix_spawnp(&child, program, nullptr, nullptr, words, none.data());
  // As Go does it.
  if (function == "syscall") syscall(SYS_execve, program, words, none.data());

  clearenv();
  if (function == "execv") execv(program, words);
  if (function == "execvp") execvp(program, words);
  if (function == "execl") execl(program, program, argv[3], nullptr);
  if (function == "execlp") execlp(program, program, argv[3], nullptr);
  // NOLINTBEGIN(bugprone-command-processor): these two are what is tested
  if (function == "system") return std::system(line.c_str()) == 0 ? 0 : 1;
  if (function == "popen") return pclose(popen(line.c_str(), "w")) == 0 ? 0 : 1;
  // NOLINTEND(bugprone-command-processor)
  return wait(nullptr) == child ? 0 : 1;
}
