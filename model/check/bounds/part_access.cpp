// An access is wrong by its address alone if it straddles the end of a part, or lies in no live
// one. One that lies wholly inside a neighbour is judged by the pointer that it was computed from:
//
// - An argument that points to the start of a part reaches only that part.
// - Any other pointer reaches one part, but does not tell which: compilers fold the `- 64` of
//   `b[i - 64]` into the address of `b`, which may then be that of `a`. It is wrong to reach two.
// - The start of a pool is also that of its first block, and kernels may be given it with offsets.
//   It is wrong only for one workgroup to run from the end of that block into the next.
#include "model/check/bounds/part_access.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "model/check/bounds/part_text.hpp"
#include "model/check/bounds/pointer_roots.hpp"
#include "model/check/common/access.hpp"
#include "model/check/common/current_workgroup.hpp"
#include "model/check/common/work_order.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using memory::Allocation;
using memory::Part;
using memory::Parts;
using wave::AccessKind;
using wave::LaneMask;

struct AccessNote : wave::Note {
  std::shared_ptr<PointerRoots> roots;
};

// Lanes of one access that fall into the same part, or into none. It can be reported later.
struct Touch {
  wave::WaveId wave;
  const wave::Operation* operation;
  std::span<const u64> calls;
  const Allocation* allocation;
  const Part* part;
  AccessKind kind;
  u32 bytes;
  LaneMask lanes;
  u64 address;  // of the first of them
  u64 lowest = address, highest = address;
};

// Owns what a Touch only refers to.
struct KeptTouch {
  explicit KeptTouch(const Touch& seen) : touch(seen), calls(seen.calls.begin(), seen.calls.end()) {
    touch.calls = calls;
  }
  KeptTouch(const KeptTouch&) = delete;

  Touch touch;
  std::vector<u64> calls;
};

void report(const CheckerSetup& setup, const Touch& touch, const Part* meant) {
  const PartStray stray{*touch.allocation, meant, touch.kind, touch.address, touch.bytes};
  if (!setup.selection.contains(stray.kind())) return;
  const wave::Site site{touch.wave, *touch.operation, touch.calls};
  const auto describe = [&] {
    Sink::Description description = stray.description();
    if (touch.kind == AccessKind::read) description.wrong_value = {touch.operation, site.path()};
    return description;
  };
  const u64 name = meant != nullptr ? std::hash<std::string>()(meant->name) : 0;
  setup.sink.report({.kind = stray.kind(),
                     .site = site,
                     .lanes = touch.lanes,
                     .variety = variety_of({touch.allocation->address, name})},
                    std::cref(describe));
}

// What the pointers of the running launch have reached so far.
class Reach {
 public:
  explicit Reach(const CheckerSetup& setup) : setup_(setup) {}

  // For a pointer that may reach any one part.
  void add(const Root& root, u64 pointer, const Touch& touch) {
    const std::scoped_lock lock(mutex_);
    const Touch& first = first_touches_.try_emplace(root, touch).first->second.touch;
    if (first.part == touch.part) return;
    const auto distance = [&](const Part* part) {
      if (part == nullptr) return ~u64{0};
      if (root.kind == Root::Kind::argument && part->holds(pointer, 1)) return u64{0};
      return std::max(part->address, pointer) - std::min(part->address, pointer);
    };
    if (distance(first.part) <= distance(touch.part)) return report(setup_, touch, first.part);
    if (blamed_.insert(root).second) report(setup_, first, touch.part);
  }

  // For the start of a pool that has no live block. If the launch stays within the first block, it
  // uses that after its release. Otherwise it uses the pool as a whole.
  void add_to_empty_pool(const Touch& touch) {
    const std::scoped_lock lock(mutex_);
    const u64 pool = touch.allocation->address;
    if (touch.part != nullptr && touch.part->address == pool)
      late_uses_.try_emplace({pool, touch.operation}, touch);
    else
      whole_pools_.insert(pool);
  }

  void end_launch() {
    for (const auto& [key, use] : late_uses_)
      if (!whole_pools_.contains(key.first)) report(setup_, use.touch, use.touch.part);
    clear();
  }

  void clear() {
    first_touches_.clear();
    blamed_.clear();
    late_uses_.clear();
    whole_pools_.clear();
  }

 private:
  const CheckerSetup& setup_;
  std::mutex mutex_;
  std::map<Root, KeptTouch> first_touches_;
  std::set<Root> blamed_;
  std::map<std::pair<u64, const wave::Operation*>, KeptTouch> late_uses_;
  std::set<u64> whole_pools_;
};

class Follower : public wave::WorkgroupObserver {
 public:
  Follower(const CheckerSetup& setup, Reach& reach, const u64& work)
      : setup_(setup), reach_(reach), work_(work) {}

  Events events_in(const wave::PreparedLaunch& launch) override {
    launch_ = &launch;
    workgroup_.begin_launch();
    return {};
  }

  void access(const wave::Site& site, const wave::Note& note, const wave::Access& access) override {
    const Parts& parts = *access.allocation->parts;
    if (work_ <= parts.unchecked_work) return;
    if (workgroup_.turn_to(site)) {
      added_.clear();
      at_end_of_first_block_.clear();
      past_first_block_.clear();
    }
    touches_.clear();
    Touch straddling{site.wave, &site.operation, site.calls,   access.allocation,
                     nullptr,   access.kind,     access.bytes, 0,
                     0};
    const Part* part = nullptr;
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      const u64 address = access.base + access.offsets[lane];
      if (part == nullptr || !part->holds(address, 1)) part = parts.find(address);
      if (part != nullptr ? !part->holds(address, access.bytes)
                          : parts.find(address + access.bytes - 1) != nullptr) {
        if (may_straddle(site, access, address)) return;
        if (straddling.lanes == 0) straddling.address = address;
        straddling.lanes |= wave::lane_bit(lane);
        return;
      }
      auto touch = std::ranges::find(touches_, part, &Touch::part);
      if (touch == touches_.end())
        touch = touches_.insert(touch, {site.wave, &site.operation, site.calls, access.allocation,
                                        part, access.kind, access.bytes, 0, address});
      touch->lanes |= wave::lane_bit(lane);
      touch->lowest = std::min(touch->lowest, address);
      touch->highest = std::max(touch->highest, address);
    });
    if (straddling.lanes != 0) report(setup_, straddling, parts.nearest(straddling.address));
    for (const Touch& touch : touches_) {
      if (parts.kind == Parts::Kind::mappings)
        check_mapping(touch);
      else
        check(touch, static_cast<const AccessNote&>(note).roots->of(site.operation, *launch_));
    }
  }

 private:
  struct Pointer {
    const Root* root;
    u64 address;
  };

  static bool may_straddle(const wave::Site& site, const wave::Access& access, u64 address) {
    const Parts& parts = *access.allocation->parts;
    if (parts.admit(address, access.bytes)) return true;
    // Compilers build narrow atomics and scalar loads from the aligned dword around them.
    if (access.kind != AccessKind::write && access.bytes == 4 && address % 4 == 0) return true;
    // They widen scalar loads as far as the alignment allows, which for a variable may be far.
    const Part* part = parts.find_live(address);
    return site.operation.effects.memory.addressing == wave::Addressing::scalar &&
           part != nullptr &&
           (parts.kind == Parts::Kind::variables || address + access.bytes - part->end() < 8);
  }

  void check_mapping(const Touch& touch) {
    const Part* part = touch.part;
    if (part == nullptr || part->is_released ||
        ((touch.kind == AccessKind::read ? part->readers : part->writers) >> launch_->device & 1) ==
            0)
      report(setup_, touch, touch.allocation->parts->nearest(touch.address));
  }

  // Fills `pointers_` with the roots that lead to this allocation. False if there are none, or if
  // they cannot be told.
  bool find_pointers(const Roots& roots, const Touch& touch) {
    const Allocation& allocation = *touch.allocation;
    const Allocation* arguments = setup_.memory.find(launch_->kernarg_address);
    pointers_.clear();
    for (const Root& root : roots.all) {
      u64 address = root.value;
      if (root.kind == Root::Kind::argument) {
        const u64 place = launch_->kernarg_address + root.value;
        if (arguments == nullptr || !arguments->holds(place, sizeof address)) return false;
        std::memcpy(&address, arguments->data + (place - arguments->address), sizeof address);
        if (!allocation.holds(address, 0)) continue;
      } else if (allocation.kind != memory::MemoryKind::code) {
        continue;
      } else if (touch.operation->llvm_release == 0) {
        return false;  // assembly may well reach several variables from one address
      }
      pointers_.push_back({&root, address});
    }
    return !pointers_.empty();
  }

  void check(const Touch& touch, const Roots* roots) {
    const Parts& parts = *touch.allocation->parts;
    const bool is_pool = parts.kind == Parts::Kind::blocks;
    const bool is_known = roots != nullptr && find_pointers(*roots, touch);
    const bool is_single = is_known && pointers_.size() == 1;
    const bool is_from_pool_start =
        is_single && is_pool && pointers_[0].address == touch.allocation->address;
    const Part* own = is_single ? parts.find(pointers_[0].address) : nullptr;

    if (is_pool && !parts.has_live_parts()) {
      if (is_from_pool_start) return reach_.add_to_empty_pool(touch);
      if (touch.part != nullptr) report(setup_, touch, touch.part);
    } else if (is_pool && (touch.part == nullptr || touch.part->is_released)) {
      const bool is_of_own = own != nullptr && !is_from_pool_start;
      report(setup_, touch, is_of_own ? own : parts.nearest(touch.address));
    } else if (is_from_pool_start) {
      if (own != nullptr && !roots->has_loaded_index) check_first_block(*roots, touch, *own);
    } else if (is_known) {
      check_pointers(touch, own);
    }
  }

  void check_pointers(const Touch& touch, const Part* own) {
    const Parts& parts = *touch.allocation->parts;
    // A pointer to the end of one part is also one to the start of the next.
    const auto rules_out = [&](const Pointer& pointer) {
      const Part* part = parts.find_live(pointer.address);
      if (part == nullptr || part->address != pointer.address ||
          (parts.kind == Parts::Kind::blocks && pointer.address == touch.allocation->address))
        return false;
      return touch.part == nullptr || (pointer.root->kind == Root::Kind::argument &&
                                       touch.part != part && touch.part->end() != part->address);
    };
    if (std::ranges::all_of(pointers_, rules_out)) {
      const auto nearest = std::ranges::min_element(
          pointers_, {}, [&](const Pointer& pointer) { return touch.address - pointer.address; });
      return report(setup_, touch, parts.find(nearest->address));
    }
    const auto [root, address] = pointers_[0];
    if (pointers_.size() != 1 || (root->kind == Root::Kind::argument && own == nullptr)) return;
    // A workgroup tells the launch of each part once, and so mostly takes no lock.
    const auto [known, is_new] = added_.try_emplace(*root, touch.part);
    if (is_new || known->second != touch.part) reach_.add(*root, address, touch);
  }

  void check_first_block(const Roots& roots, const Touch& touch, const Part& first) {
    if (touch.part == &first && touch.highest + touch.bytes == first.end())
      at_end_of_first_block_.insert(roots.all);
    else if (touch.lowest == first.end())
      past_first_block_.try_emplace(roots.all, touch);
    else
      return;
    if (const auto past = past_first_block_.find(roots.all);
        past != past_first_block_.end() && at_end_of_first_block_.contains(roots.all))
      report(setup_, past_first_block_.extract(past).mapped().touch, &first);
  }

  const CheckerSetup& setup_;
  Reach& reach_;
  const u64& work_;
  const wave::PreparedLaunch* launch_ = nullptr;
  CurrentWorkgroup workgroup_;
  std::vector<Touch> touches_;
  std::vector<Pointer> pointers_;
  std::map<Root, const Part*> added_;
  // By all the roots of an address, so that the pool's start with two offsets is two pointers.
  std::set<std::vector<Root>> at_end_of_first_block_;
  std::map<std::vector<Root>, KeptTouch> past_first_block_;
};

class PartAccessChecker : public wave::Observer {
 public:
  explicit PartAccessChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }

  void launch_begins(const wave::PreparedLaunch&) override {
    reach_.clear();
    work_ = setup_.order != nullptr ? setup_.order->current()->work.number : 1;
  }
  void launch_resumes(const wave::PreparedLaunch& launch) override { launch_begins(launch); }
  void launch_ends(const wave::PreparedLaunch&) override { reach_.end_launch(); }

  void survey(std::span<const wave::Operation* const> operations) override {
    note_roots_ = std::make_shared<PointerRoots>(setup_.target, operations);
  }

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    const wave::MemoryEffect& memory = operation.effects.memory;
    if (!memory.is_access() || memory.addressing == wave::Addressing::lds) return nullptr;
    auto note = std::make_unique<AccessNote>();
    note->accesses_to_parts = true;
    note->roots = note_roots_;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(setup_, reach_, work_);
  }

 private:
  CheckerSetup setup_;
  Reach reach_{setup_};
  u64 work_ = 1;                              // the number of the running launch
  std::shared_ptr<PointerRoots> note_roots_;  // of the instructions that are being studied
};

}  // namespace

std::unique_ptr<wave::Observer> make_part_access_checker(const CheckerSetup& setup) {
  return std::make_unique<PartAccessChecker>(setup);
}

}  // namespace wavecheck::check
