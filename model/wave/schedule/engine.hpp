#pragma once

#include <memory>
#include <set>
#include <string>

#include "model/memory/address_space.hpp"
#include "model/target/target.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::wave {

// Runs launches, one at a time, with their workgroups spread over a pool of threads.
class Engine {
 public:
  struct Options {
    u32 threads = 1;  // the caller's is one of them
    u64 seed = 0;     // 0 keeps waves and workgroups in order; others vary it
    CpuLevel cpu_level = best_cpu_level();
  };

  Engine(const Target& target, const memory::AddressSpace& memory, Options options);
  ~Engine();

  // Returns when every workgroup has ended. Throws WaveStopped or Hung.
  void run(const PreparedLaunch& launch);

  // The mnemonics of the approximate instructions that have been executed so far.
  [[nodiscard]] std::set<std::string> approximate_instructions() const;

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace wavecheck::wave
