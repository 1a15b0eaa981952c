// The kernels' tile distributions as model/layout describes them. They name the thread that owns a
// wrong element, and the mirror properties require that the kernels agree with them.
#pragma once

#include "device/contraction/arguments.hpp"
#include "device/pooling/arguments.hpp"
#include "harness/compare.hpp"
#include "harness/machine.hpp"
#include "model/layout/tile/distribution.hpp"

namespace wavecheck::harness {

// If `down`, the vectors and the consecutive threads run down the columns.
layout::Distribution striped_layout(std::int64_t rows, std::int64_t columns, std::int64_t vector,
                                    std::int64_t threads, bool down = false);

// The lanes of a wave along M and N.
std::array<std::int64_t, 2> pooling_lanes(const device::PoolConfig& config, std::int64_t wave_size);
layout::Distribution pooling_layout(const device::PoolConfig& config, std::int64_t wave_size);

// The sums that all the waves of a workgroup hold of one warp tile each. `shape` is null for plain
// multiply-adds.
layout::Distribution sums_layout(const device::ContractionAxis& m, const device::ContractionAxis& n,
                                 const MatrixShape* shape, const Machine& machine);

// Of the first copy. The distribution repeats over the rows and columns.
Owner owner_in(const layout::Distribution& distribution, std::int64_t row, std::int64_t column,
               std::int64_t workgroup, std::int64_t wave_size);

}  // namespace wavecheck::harness
