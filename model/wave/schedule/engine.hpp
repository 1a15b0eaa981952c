#pragma once

#include <exception>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/memory/address_space.hpp"
#include "model/target/target.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::wave {

// What the model calls the threads that it starts, to tell them from the program's.
constexpr const char* kOwnThreadName = "wavecheck";

class Dispatch;
class Worker;

// A pool of threads, over which the workgroups of a launch are spread. It runs one launch at a
// time, while any number may be suspended: see Execution.
class Engine {
 public:
  struct Options {
    u32 threads = 1;  // the caller's is one of them
    u64 seed = 0;     // 0 keeps waves and workgroups in order; others vary it
    CpuLevel cpu_level = best_cpu_level();
  };

  Engine(const Target& target, const memory::AddressSpace& memory, Options options);
  ~Engine();

  // The mnemonics of the approximate instructions that have been executed so far.
  [[nodiscard]] std::set<std::string> approximate_instructions() const;

 private:
  friend class Execution;
  class Pool;

  // The workers of one launch, one for each thread. The first is the calling thread's.
  struct Crew {
    std::vector<std::unique_ptr<Worker>> workers;
    std::exception_ptr failure;  // the first that any of them has met
  };

  Crew& take_crew();
  void give_back(Crew& crew);
  [[nodiscard]] u32 threads() const;
  // Returns when all of the crew have left the launch.
  void run(Dispatch& dispatch, Crew& crew);

  const Target& target_;
  const memory::AddressSpace& memory_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace wavecheck::wave
