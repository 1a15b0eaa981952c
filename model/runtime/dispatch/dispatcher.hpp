#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "model/runtime/dispatch/grid_barrier.hpp"
#include "model/runtime/dispatch/hostcall.hpp"
#include "model/runtime/kernel.hpp"
#include "model/runtime/limits.hpp"
#include "model/wave/schedule/engine.hpp"

namespace wavecheck::runtime {

// Does what the driver and the command processor do for a launch: lays out the arguments and the
// dispatch packet, and provides the host's services.
class Dispatcher {
 public:
  // The memory of one launch that is under way. It is used again, so that a launch allocates none
  // unless another is suspended.
  struct Seat {
    const memory::Allocation& packet;
    const memory::Allocation& grid_state;
    const memory::Allocation* arguments;
  };

  Dispatcher(const Target& target, memory::AddressSpace& memory, wave::Engine::Options options,
             std::span<const std::unique_ptr<wave::Observer>> checkers,
             std::span<wave::Observer* const> others, Hostcall::Print print);
  ~Dispatcher();

  Seat& take_seat();
  void give_back(Seat& seat);
  // `arguments` are those of the kernel's source.
  wave::PreparedLaunch prepare(Seat& seat, const Kernel& kernel, const CheckedShape& shape,
                               std::span<const std::byte> arguments);
  // Before the waves of this launch run, if another's ran last.
  void select(const Kernel& kernel, const CheckedShape& shape);
  // One of these two ends each launch. The first names what it has freed and must not have.
  std::optional<std::string> end_launch() { return memory_service_.end_launch(); }
  void abandon_launch();

  [[nodiscard]] wave::Engine& engine() { return engine_; }

  // Any thread may set these: see wave::PreparedLaunch.
  std::atomic<bool> time_is_up{false};
  std::atomic<bool> must_pause{false};

 private:
  class Decoys;

  Seat& add_seat();
  u64 hidden_value(Hidden which, const Seat& seat, const Kernel& kernel, const CheckedShape& shape);

  const Target& target_;
  memory::AddressSpace& memory_;
  const memory::Allocation& queue_;
  std::deque<Seat> seats_;
  std::vector<Seat*> free_seats_;
  MemoryService memory_service_;
  Hostcall hostcall_;
  std::unique_ptr<Decoys> decoys_;
  GridBarrierGuard grid_barrier_;
  std::vector<wave::Observer*> observers_;
  u64 launches_ = 0;
  wave::Engine engine_;
};

}  // namespace wavecheck::runtime
