#include "model/runtime/limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "model/finding/text.hpp"
#include "model/runtime/error.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/interface/cluster.hpp"

namespace wavecheck::runtime {
namespace {

using finding::bytes_text;
using finding::with_commas;
using Cause = Refused::Cause;

constexpr u32 kMostAlongYAndZ = 1 << 16;
constexpr u32 kVgprGranulesPerSimd = 64;

u32 divide_up(u32 a, u32 b) { return a / b + (a % b != 0 ? 1 : 0); }

std::string text_of(Dim3 size) { return fmt::format("({},{},{})", size.x, size.y, size.z); }

bool is_empty(Dim3 size) { return size.x == 0 || size.y == 0 || size.z == 0; }

[[noreturn]] void refuse(Cause cause, const Kernel& kernel, const std::string& reason) {
  throw Refused(cause, fmt::format("cannot launch {}: {}",
                                   finding::shorten_name(kernel.display_name), reason));
}

void check_modelled(const Target& target, const Kernel& kernel) {
  if (kernel.descriptor.wave_size() != target.wave_size && !target.has_both_wave_sizes)
    throw Unsupported(fmt::format("{} is built for waves of {} lanes, which are not modelled on {}",
                                  finding::shorten_name(kernel.display_name),
                                  kernel.descriptor.wave_size(), target.name));
}

// Where y and z share a register, a larger id would wrap.
void check_workgroup_ids(const Kernel& kernel, Dim3 work_items, Dim3 workgroup) {
  if (divide_up(work_items.y, workgroup.y) > kMostAlongYAndZ ||
      divide_up(work_items.z, workgroup.z) > kMostAlongYAndZ)
    refuse(Cause::bad_launch_shape, kernel,
           "the grid has more than 65,536 workgroups along y or z");
}

// The device states 2^31 - 1 workgroups along x and 65,536 along y and z. Where the ids fit, ROCm
// runs grids that are taller, and programs rely on that.
void check_grid(const Kernel& kernel, Dim3 work_items, Dim3 workgroup) {
  constexpr u32 kMostInAll = std::numeric_limits<int>::max(), kTallest = kMostInAll / 1024;
  const Dim3 grid{divide_up(work_items.x, workgroup.x), divide_up(work_items.y, workgroup.y),
                  divide_up(work_items.z, workgroup.z)};
  const u32 height = std::max(grid.y, grid.z);
  if (grid.x > kMostInAll || height > kTallest ||
      (height > kMostAlongYAndZ && grid.volume() > kMostInAll))
    refuse(Cause::bad_launch_shape, kernel,
           fmt::format("the grid {} is past the device's limit of {}", text_of(grid),
                       text_of({kMostInAll, kMostAlongYAndZ, kMostAlongYAndZ})));
}

void check_whole_clusters(const Kernel& kernel, Dim3 work_items, Dim3 workgroup, Dim3 cluster) {
  for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z})
    if (divide_up(work_items.*axis, workgroup.*axis) % cluster.*axis != 0)
      refuse(Cause::bad_launch_shape, kernel,
             fmt::format("the grid is no whole number of clusters of {}", text_of(cluster)));
}

void check_workgroup(const Kernel& kernel, Dim3 size) {
  const auto reject = [&](const std::string& reason, Cause cause = Cause::bad_launch_shape) {
    refuse(cause, kernel, fmt::format("the workgroup {} {}", text_of(size), reason));
  };
  if (is_empty(size)) reject("is empty");
  if (std::max({size.x, size.y, size.z}) > kMaxWorkgroupSize || size.volume() > kMaxWorkgroupSize)
    reject(fmt::format("has more than {} work-items", with_commas(kMaxWorkgroupSize)));
  if (size.volume() > kernel.info.max_workgroup_size)
    reject(fmt::format("has {} work-items, but the kernel's launch bounds allow {}",
                       with_commas(size.volume()), with_commas(kernel.info.max_workgroup_size)),
           Cause::past_launch_bounds);
  if (const auto& extents = kernel.info.required_workgroup_size) {
    const Dim3 required{(*extents)[0], (*extents)[1], (*extents)[2]};
    if (required != size) reject(fmt::format("is not the {} that it requires", text_of(required)));
  }
}

Dim3 work_items_of(const Kernel& kernel, const LaunchShape& shape) {
  const auto reject = [&](const std::string& reason) {
    refuse(Cause::bad_launch_shape, kernel,
           fmt::format("the grid {} with the workgroup {} {}", text_of(shape.grid),
                       text_of(shape.workgroup), reason));
  };
  if (is_empty(shape.grid)) reject("is empty");
  Dim3 work_items = shape.grid;
  for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z}) {
    if (shape.grid_unit == LaunchShape::Unit::work_items) {
      if (kernel.info.uniform_workgroups && shape.grid.*axis % shape.workgroup.*axis != 0)
        reject("ends in a short workgroup, which the kernel was compiled not to expect");
      continue;
    }
    const u64 extent = u64{shape.grid.*axis} * shape.workgroup.*axis;
    if (extent > std::numeric_limits<u32>::max())
      reject("has 2^32 or more work-items along one axis");
    work_items.*axis = static_cast<u32>(extent);
  }
  // Nothing that large would ever end, and it keeps counts of work-items within 64 bits.
  if (u64{work_items.x} * work_items.y > std::numeric_limits<u64>::max() / work_items.z)
    reject("has 2^64 or more work-items");
  return work_items;
}

u32 units_spanned(const Target& target, const Kernel& kernel) {
  return kernel.descriptor.workgroup_processor_mode ? units_per_multiprocessor(target) : 1;
}

// Into the SIMDs of so many compute units, and the LDS of one: ROCm counts no more for a pair.
u32 workgroups_that_fit(const Target& target, const Kernel& kernel, u32 workgroup_size,
                        u64 dynamic_lds_bytes, u32 units) {
  const isa::KernelInfo& info = kernel.info;
  const u64 lds_bytes = kernel.descriptor.lds_bytes + dynamic_lds_bytes;
  if (workgroup_size == 0 ||
      workgroup_size > std::min(info.max_workgroup_size, kMaxWorkgroupSize) ||
      std::max(lds_bytes, dynamic_lds_bytes) > target.lds_bytes)
    return 0;

  const u32 registers =
      target.vector_registers_per_simd * target.wave_size / kernel.descriptor.wave_size();
  const u32 granules = divide_up(std::max(info.vgprs, 1U), registers / kVgprGranulesPerSimd);
  u32 waves = std::min(target.waves_per_simd, kVgprGranulesPerSimd / granules);
  if (target.sgprs_per_simd != 0)
    waves = std::min(waves, target.sgprs_per_simd / std::max(info.sgprs, 1U));

  u32 workgroups = waves * target.simds_per_compute_unit * units /
                   divide_up(workgroup_size, kernel.descriptor.wave_size());
  if (lds_bytes != 0)
    workgroups = std::min(workgroups, static_cast<u32>(target.lds_bytes / lds_bytes));
  // The compiler has seen to it that a workgroup within the launch bounds fits.
  return std::max(workgroups, 1U);
}

}  // namespace

u32 largest_scratch(const Target& target) { return target.wave_scratch_bytes / target.wave_size; }

u32 units_per_multiprocessor(const Target& target) { return target.workgroup_processors ? 2 : 1; }

u32 multiprocessors(const Target& target) {
  return target.compute_units / units_per_multiprocessor(target);
}

u32 resident_workgroups(const Target& target, const Kernel& kernel, u32 workgroup_size,
                        u64 dynamic_lds_bytes) {
  return std::max(workgroups_that_fit(target, kernel, workgroup_size, dynamic_lds_bytes, 1) *
                      target.compute_units,
                  filling_grid(target, kernel, workgroup_size, dynamic_lds_bytes));
}

u32 occupancy_of(const Target& target, const Kernel& kernel, u32 workgroup_size,
                 u64 dynamic_lds_bytes) {
  return workgroups_that_fit(target, kernel, workgroup_size, dynamic_lds_bytes,
                             units_spanned(target, kernel));
}

u32 filling_grid(const Target& target, const Kernel& kernel, u32 workgroup_size,
                 u64 dynamic_lds_bytes) {
  return occupancy_of(target, kernel, workgroup_size, dynamic_lds_bytes) *
         (target.compute_units / units_spanned(target, kernel));
}

u32 largest_cluster(const Target& target) {
  return target.hardware_registers.cluster != 0 ? wave::kLargestCluster : 1;
}

Dim3 cluster_size_of(const Target& target, const Kernel& kernel, Dim3 asked) {
  const auto [x, y, z] = kernel.info.cluster_size;
  const Dim3 required{x, y, z};
  const Dim3 size = asked == Dim3{} ? required : asked;
  const auto reject = [&](const std::string& reason, Cause cause = Cause::bad_cluster_size) {
    refuse(cause, kernel, fmt::format("the cluster {} {}", text_of(size), reason));
  };
  const u32 largest = largest_cluster(target);
  if (is_empty(size)) reject("is empty", Cause::bad_launch_shape);
  if (std::max({size.x, size.y, size.z}) > largest || size.volume() > largest)
    reject(largest == 1 ? fmt::format("is not possible: {} has no clusters", target.name)
                        : fmt::format("has more than {} workgroups", largest));
  if (required != Dim3{} && required != size)
    reject(fmt::format("is not the {} that it requires", text_of(required)));
  return size;
}

// A cluster lies within a shader engine, which has as many compute units as the largest needs.
u32 resident_clusters(const Target& target, const Kernel& kernel, const LaunchShape& shape) {
  const auto size = static_cast<u32>(cluster_size_of(target, kernel, shape.cluster).volume());
  const u32 per_unit = occupancy_of(target, kernel, static_cast<u32>(shape.workgroup.volume()),
                                    shape.dynamic_lds_bytes);
  return std::min(per_unit * wave::kLargestCluster / size, wave::kClustersPerEngine) *
         (multiprocessors(target) / wave::kLargestCluster);
}

CheckedShape check_shape(const Target& target, const Kernel& kernel, const LaunchShape& shape,
                         u32 stack_limit) {
  check_modelled(target, kernel);
  check_workgroup(kernel, shape.workgroup);
  const Dim3 work_items = work_items_of(kernel, shape);
  if (target.ids_in_trap_temporaries()) check_workgroup_ids(kernel, work_items, shape.workgroup);
  check_grid(kernel, work_items, shape.workgroup);
  const Dim3 cluster = cluster_size_of(target, kernel, shape.cluster);
  check_whole_clusters(kernel, work_items, shape.workgroup, cluster);

  const isa::KernelDescriptor& descriptor = kernel.descriptor;
  const u64 lds_bytes = u64{descriptor.lds_bytes} + shape.dynamic_lds_bytes;
  if (lds_bytes > target.lds_bytes)
    refuse(Cause::out_of_resources, kernel,
           fmt::format("it needs {} of LDS ({} static, {} dynamic), but {} has {}",
                       bytes_text(lds_bytes), with_commas(descriptor.lds_bytes),
                       with_commas(shape.dynamic_lds_bytes), target.name,
                       with_commas(target.lds_bytes)));

  const u32 largest = target.wave_scratch_bytes / descriptor.wave_size();
  if (descriptor.scratch_bytes > largest)
    refuse(Cause::out_of_resources, kernel,
           fmt::format("each lane needs {} of scratch, but {} allows {}",
                       bytes_text(descriptor.scratch_bytes), target.name, with_commas(largest)));
  const bool dynamic_stack = descriptor.dynamic_stack || kernel.info.dynamic_stack;
  const u32 scratch_bytes = std::max(descriptor.scratch_bytes, dynamic_stack ? stack_limit : 0);
  return {work_items,
          shape.workgroup,
          static_cast<u32>(lds_bytes),
          std::min(divide_up(scratch_bytes, 4) * 4, largest),
          shape.cooperative,
          cluster};
}

}  // namespace wavecheck::runtime
