#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/runtime/grid_barrier.hpp"
#include "model/runtime/hostcall.hpp"
#include "model/runtime/kernel.hpp"
#include "model/runtime/limits.hpp"
#include "model/wave/schedule/engine.hpp"

namespace wavecheck::runtime {

// Does what the driver and the command processor do for a launch: lays out the arguments and the
// dispatch packet, and starts the engine. It reuses its memory, so that a launch allocates nothing.
class Dispatcher {
 public:
  Dispatcher(const Target& target, memory::AddressSpace& memory, wave::Engine::Options options,
             std::span<const std::unique_ptr<wave::Observer>> checkers,
             std::span<wave::Observer* const> others, Hostcall::Print print);
  ~Dispatcher();

  // The zeroed argument segment of the next launch, for the caller to fill in.
  std::span<std::byte> begin_arguments(const Kernel& kernel);
  // Throws wave::WaveStopped, wave::Hung or KernelMisuse.
  void run(const Kernel& kernel, const CheckedShape& shape);

  [[nodiscard]] const wave::Engine& engine() const { return engine_; }

  std::atomic<bool> time_is_up{false};

 private:
  class Decoys;

  u64 hidden_value(Hidden which, const Kernel& kernel, const CheckedShape& shape);
  u64 new_grid_state(const CheckedShape& shape) const;
  void abandon_launch();
  void write_packet(const Kernel& kernel, const CheckedShape& shape) const;

  const Target& target_;
  memory::AddressSpace& memory_;
  const memory::Allocation& queue_;
  const memory::Allocation& packet_;
  const memory::Allocation& grid_state_;
  const memory::Allocation* arguments_;
  MemoryService memory_service_;
  Hostcall hostcall_;
  std::unique_ptr<Decoys> decoys_;
  GridBarrierGuard grid_barrier_;
  std::vector<wave::Observer*> observers_;
  u64 launches_ = 0;
  wave::Engine engine_;
};

}  // namespace wavecheck::runtime
