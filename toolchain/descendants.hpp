// Keeps track of the processes that this one has started, and of theirs.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace wavecheck::toolchain {

struct Descendant {
  pid_t id = 0;
  std::string name;
};

// If this process dies while a guard lives, even by SIGKILL, its descendants are killed and its
// temporary directories removed. A small process of its own does that: it finds them by a variable
// that the guard puts into the environment. Make the guard before any thread or child.
class DescendantGuard {
 public:
  DescendantGuard();
  DescendantGuard(const DescendantGuard&) = delete;
  ~DescendantGuard();

 private:
  pid_t watcher_ = 0;
  int lifeline_ = -1;  // a pipe, whose end tells the watcher of this process's death
};

// From now on, a descendant whose parent dies becomes a child of this process.
void adopt_orphans();
// Collects the children that have ended, as far as it can without touching `spared`.
void reap_children(pid_t spared = 0);

// Those that are alive, without the guard's process and children from before the guard.
std::vector<Descendant> descendants();
// Returns when they are gone, but for those that this process may not kill.
void kill_descendants();

// Whether a process was started with this "NAME=VALUE" in its environment.
bool was_started_with(pid_t process, const std::string& entry);

}  // namespace wavecheck::toolchain
