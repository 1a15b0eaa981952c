#include "model/wave/schedule/dispatch.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "model/wave/state/cluster_barriers.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave_vectors.hpp"

namespace wavecheck::wave {
namespace {

constexpr Slot kFirstIdSlot = isa::scalar::kTtmp + 6;
constexpr u32 kIdSlots = 4;

// Four bits each: the workgroup's place in its cluster, the last place, and the last rank.
u32 cluster_word(Dim3 within, Dim3 size) {
  return within.x | within.y << 4 | within.z << 8 | (size.x - 1) << 12 | (size.y - 1) << 16 |
         (size.z - 1) << 20 | static_cast<u32>(size.volume() - 1) << 24;
}

// ttmp6 to ttmp9, but for the number of the wave. With clusters, the ids are the cluster's.
WAVECHECK_INLINE Dwords4 trap_temporaries(const PreparedLaunch& launch, Dim3 id) {
  constexpr u32 kHasYAndZ = 1U << 30;
  u32 in_cluster = 0;
  if (has_clusters(launch)) {
    const ClusterPlace place = place_in_cluster(launch, id);
    id = place.cluster;
    in_cluster = cluster_word(place.within, launch.cluster_size);
  }
  return Dwords4{in_cluster, (id.y & 0xffff) | id.z << 16, kHasYAndZ, id.x};
}

// The ids that the kernel asks for, one after the other, and then zeros.
WAVECHECK_INLINE Dwords4 wanted_ids(const isa::KernelDescriptor& kernel, Dim3 id) {
  Dwords4 ids{kernel.workgroup_id_z ? id.z : 0, 0, 0, 0};
  if (kernel.workgroup_id_y) ids = Dwords4{id.y, ids[0], 0, 0};
  if (kernel.workgroup_id_x) ids = Dwords4{id.x, ids[0], ids[1], 0};
  return ids;
}

// From ten bits each of v0 to v0, v1 and v2.
void unpack_ids(Wave& wave, u32 dimensions) {
  const u32* packed = wave.row(kVgprRows);
  for (u32 axis = dimensions; axis-- > 0;)
    for (u32 lane = 0; lane < wave.lane_count; ++lane)
      wave.row(static_cast<Row>(kVgprRows + axis))[lane] = packed[lane] >> 10 * axis & 0x3ff;
}

}  // namespace

Dispatch::Dispatch(const Target& target, const memory::AddressSpace& memory,
                   const PreparedLaunch& launch, u32 threads)
    : target_(target),
      launch_(launch),
      grid_(workgroups_of(launch)),
      is_shared_(threads > 1 && grid_.volume() > 1),
      // Large enough that threads seldom contend for next_, and small enough to balance the load.
      batch_size_(std::clamp<u64>(grid_.volume() / (u64{threads} * 64), 1, 64)),
      full_size_ids_(launch.workgroup_size.volume() + kMaxLanes),
      counters_{.clock = launch.dispatch_id << 36} {
  if (has_clusters(launch)) counters_.clusters = std::make_shared<ClusterBarriers>(launch);
  const isa::KernelDescriptor& kernel = launch.descriptor;
  first_system_sgpr_ =
      static_cast<Slot>(std::min<std::size_t>(kernel.user_sgprs, user_sgprs_.size()));
  end_of_ids_ = first_system_sgpr_;
  if (!target.ids_in_trap_temporaries())
    end_of_ids_ += u32{kernel.workgroup_id_x} + kernel.workgroup_id_y + kernel.workgroup_id_z;
  end_of_system_sgprs_ = end_of_ids_ + u32{kernel.workgroup_info} +
                         u32{kernel.private_segment && !target.architected_scratch};
  id_rows_ = target.packed_ids ? 1 : std::min(kernel.work_item_dimensions, 3U);
  const Dim3 size = launch.workgroup_size;
  is_regular_ = size.volume() % kernel.wave_size() == 0 &&
                launch.work_items == Dim3{grid_.x * size.x, grid_.y * size.y, grid_.z * size.z};
  fill_user_sgprs(memory);
  work_item_ids(launch.workgroup_size, 0, static_cast<u32>(full_size_ids_.size()),
                full_size_ids_.data());
}

Dispatch::Batch Dispatch::claim() {
  const u64 count = workgroup_count();
  if (next_.load(std::memory_order_relaxed) >= count) return {};
  const u64 size = progress_.ever_stalled() || has_clusters(launch_) ? launch_.cluster_size.volume()
                                                                     : batch_size_;
  const u64 first = std::min(next_.fetch_add(size, std::memory_order_relaxed), count);
  return {first, std::min(first + size, count)};
}

Dim3 Dispatch::workgroup_id(u64 index) const {
  if (!has_clusters(launch_))  // most grids have one row, and need no division
    return index < grid_.x ? Dim3{static_cast<u32>(index), 0, 0} : id_at(index, grid_);
  const Dim3 size = launch_.cluster_size;
  const Dim3 cluster = id_at(index / size.volume(), divided(grid_, size));
  const Dim3 within = id_at(index % size.volume(), size);
  return {cluster.x * size.x + within.x, cluster.y * size.y + within.y,
          cluster.z * size.z + within.z};
}

Dim3 Dispatch::size_within_grid(Dim3 workgroup) const {
  const Dim3 full = launch_.workgroup_size;
  const Dim3 items = launch_.work_items;
  return {std::min(full.x, items.x - workgroup.x * full.x),
          std::min(full.y, items.y - workgroup.y * full.y),
          std::min(full.z, items.z - workgroup.z * full.z)};
}

void Dispatch::fill_user_sgprs(const memory::AddressSpace& memory) {
  const isa::KernelDescriptor& kernel = launch_.descriptor;
  std::size_t next = 0;
  const auto push = [&](bool enabled, u64 value) {
    if (!enabled) return;
    user_sgprs_[next++] = static_cast<u32>(value);
    user_sgprs_[next++] = static_cast<u32>(value >> 32);
  };
  // Each wave sees its scratch at address 0, swizzled by lane, without a limit.
  constexpr u64 kSwizzled = u64{1} << 63;
  constexpr u64 kAddsLaneOf64 = u64{1} << 55 | u64{3} << 53;
  push(kernel.private_segment_buffer, kSwizzled);
  push(kernel.private_segment_buffer, kAddsLaneOf64 | ~0U);
  push(kernel.dispatch_pointer, launch_.dispatch_packet_address);
  push(kernel.queue_pointer, launch_.queue_address);
  push(kernel.kernarg_pointer, launch_.kernarg_address);
  push(kernel.dispatch_id, launch_.dispatch_id);
  push(kernel.flat_scratch_init, 0);
  if (kernel.private_segment_size) user_sgprs_[next++] = launch_.scratch_bytes;

  if (kernel.preload_dwords == 0) return;
  const u64 first = launch_.kernarg_address + 4 * u64{kernel.preload_offset};
  const u64 bytes = 4 * u64{kernel.preload_dwords};
  const memory::Allocation* arguments = memory.find(first);
  if (next + kernel.preload_dwords > user_sgprs_.size() || arguments == nullptr ||
      !arguments->holds(first, bytes))
    throw std::invalid_argument(
        "the kernel descriptor preloads arguments that the kernel does not have");
  std::memcpy(&user_sgprs_[next], arguments->data + (first - arguments->address), bytes);
}

// Packs each work-item's x, y and z into ten bits each, for the dimensions that the kernel uses.
void Dispatch::work_item_ids(Dim3 size, u32 first_item, u32 count, u32* out) const {
  const u32 wanted = (1U << 10 * std::min(launch_.descriptor.work_item_dimensions, 3U)) - 1;
  Dim3 id{first_item % size.x, first_item / size.x % size.y, first_item / size.x / size.y};
  for (u32 i = 0; i < count; ++i) {
    out[i] = (id.x | id.y << 10 | id.z << 20) & wanted;
    if (++id.x < size.x) continue;
    id.x = 0;
    if (++id.y < size.y) continue;
    id.y = 0;
    ++id.z;
  }
}

// What most kernels need, with nothing left to decide for each wave: a workgroup of a short kernel
// spends a tenth of its time here.
template <u32 Lanes>
WAVECHECK_INLINE void Dispatch::fill_usual_registers(const Dispatch& dispatch,
                                                     std::span<Wave* const> waves,
                                                     const Dim3& workgroup) {
  const PreparedLaunch& launch = dispatch.launch_;
  const bool in_temporaries = dispatch.target_.ids_in_trap_temporaries();
  const Slot first_id = in_temporaries ? kFirstIdSlot : dispatch.first_system_sgpr_;
  const Dwords4 to_next_wave{0, 0, in_temporaries ? 1U << 25 : 0, 0};
  Dwords4 ids = in_temporaries ? trap_temporaries(launch, workgroup)
                               : wanted_ids(launch.descriptor, workgroup);
  const auto user_sgprs = dispatch.user_sgprs_;
  const u32* items = dispatch.full_size_ids_.data();
  for (Wave* const wave : waves) {
    std::memcpy(wave->slots.data(), user_sgprs.data(), sizeof user_sgprs);
    wave->set_scalar(first_id, ids);
    wave->set_scalar<u64>(kExec, ~LaneMask{0} >> (kMaxLanes - Lanes));
    wave->slots[kScc] = 0;
    std::memcpy(wave->row(kVgprRows), items, Lanes * sizeof(u32));
    ids += to_next_wave;
    items += Lanes;
  }
}

// The registers that few kernels or workgroups need.
void Dispatch::fill_other_registers(std::span<Wave* const> waves, const Dim3& size) const {
  const u32 lane_count = launch_.descriptor.wave_size();
  const auto items = static_cast<u32>(size.volume());
  for (u32 index = 0; index < waves.size(); ++index) {
    Wave& wave = *waves[index];
    u32 next = end_of_ids_;
    if (launch_.descriptor.workgroup_info)
      wave.slots[next++] =
          (index == 0 ? 1U << 31 : 0) | index << 20 | static_cast<u32>(waves.size());
    if (next < end_of_system_sgprs_) wave.slots[next] = 0;  // the offset of its scratch

    const u32 first_item = index * lane_count;
    const u32 missing = lane_count - std::min(lane_count, items - first_item);
    wave.set_scalar<u64>(kExec, wave.all_lanes >> missing);
    if (size != launch_.workgroup_size)
      work_item_ids(size, first_item, lane_count, wave.row(kVgprRows));
    if (id_rows_ > 1) unpack_ids(wave, id_rows_);
  }
}

void Dispatch::define_registers(Wave& wave) const {
  Shadow& shadow = *wave.shadow;
  shadow.reset(wave.worker->level);
  std::fill_n(shadow.slots.begin(), end_of_system_sgprs_, 0);
  if (target_.ids_in_trap_temporaries()) std::fill_n(&shadow.slots[kFirstIdSlot], kIdSlots, 0);
  shadow.slots[kExec] = shadow.slots[kExec + 1] = 0;
  shadow.define(kVgprRows, id_rows_, wave.all_lanes);
}

void Dispatch::set_registers(std::span<Wave* const> waves, const Dim3& workgroup,
                             const Dim3& size) const {
  const Wave& first = *waves[0];
  (first.lane_count == kMaxLanes
       ? kPerLevel<fill_usual_registers<kMaxLanes>>
       : kPerLevel<fill_usual_registers<kLaneBlock>>)[first.worker->level](*this, waves, workgroup);
  if (end_of_ids_ != end_of_system_sgprs_ || id_rows_ > 1 || !is_regular_)
    fill_other_registers(waves, size);
  if (first.shadow != nullptr)
    for (Wave* wave : waves) define_registers(*wave);
}

}  // namespace wavecheck::wave
