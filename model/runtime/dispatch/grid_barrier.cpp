#include "model/runtime/dispatch/grid_barrier.hpp"

#include <bit>
#include <cstddef>

namespace wavecheck::runtime {
namespace {

class HardwareBarrierGuard : public wave::WorkgroupObserver {
 public:
  explicit HardwareBarrierGuard(const GridBarrierGuard& launch) : launch_(launch) {}

  void barrier_signalled(const wave::Site& site, u32 barrier) override {
    if (barrier >= wave::kFirstGridBarrier && !launch_.is_cooperative)
      throw GridBarrierGuard::Arrival{site.path()};
  }

 private:
  const GridBarrierGuard& launch_;
};

}  // namespace

std::unique_ptr<const wave::Note> GridBarrierGuard::study(const wave::Operation& operation) {
  const wave::Effects& effects = operation.effects;
  if (effects.barrier == wave::BarrierUse::waits_for_grid || effects.leads_to_unknown_code())
    may_meet_hardware_barrier_ = true;
  return nullptr;
}

// A follower hears of every barrier, which would slow ordinary kernels by up to a quarter.
std::unique_ptr<wave::WorkgroupObserver> GridBarrierGuard::follow_workgroups() {
  if (!may_meet_hardware_barrier_) return nullptr;
  return std::make_unique<HardwareBarrierGuard>(*this);
}

// Unoptimised kernels ask for every hidden argument, so the access itself must fit too: one lane
// meets for its workgroup, and touches the last two fields.
void GridBarrierGuard::stray_access(const wave::Site& site, const wave::StrayAccess& access) {
  if (!is_cooperative && asks_for_grid_state && access.space == wave::Space::global &&
      access.kind != wave::AccessKind::write && std::has_single_bit(access.lanes) &&
      access.address >= offsetof(GridState, barrier) && access.address < sizeof(GridState))
    throw Arrival{site.path()};
}

}  // namespace wavecheck::runtime
