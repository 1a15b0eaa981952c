#include "harness/families/owners.hpp"

#include <numeric>

#include "model/layout/matrix/matrix.hpp"

namespace wavecheck::harness {
namespace {

using layout::Distribution;

Distribution warp_sums(const device::ContractionAxis& m, const device::ContractionAxis& n,
                       const MatrixShape* shape, const Machine& machine) {
  if (shape == nullptr) {
    const std::int64_t across = machine.wave_size / 8;
    return Distribution({.h = {{m.warp_tile / 8, 8}, {across, n.warp_tile / across}},
                         .p = {{{1, 1}, {2, 0}}},
                         .y = {{1, 0}, {2, 1}}});
  }
  if (machine.target == nullptr)  // two of mma.sync's 16x8
    return Distribution(
        {.h = {{2, 8}, {2, 4, 2}}, .p = {{{1, 1}, {2, 1}}}, .y = {{1, 0}, {2, 0}, {2, 2}}});
  const auto instruction =
      with_wave_size(*layout::find_matrix_instruction(*machine.target, shape->mnemonic),
                     static_cast<int>(machine.wave_size));
  const Distribution sums = layout::fragment(instruction, layout::Operand::d).distribution;
  // The kernels exchange A and B, unless A is sparse.
  return shape->sparse ? sums : layout::transposed(sums);
}

}  // namespace

Distribution striped_layout(std::int64_t rows, std::int64_t columns, std::int64_t vector,
                            std::int64_t threads, bool down) {
  if (down) return layout::transposed(striped_layout(columns, rows, vector, threads));
  const std::int64_t across = std::gcd(threads, columns / vector);
  const std::int64_t lines = std::gcd(threads / across, rows);
  return Distribution({.r = {threads / across / lines},
                       .h = {{rows / lines, lines}, {columns / vector / across, across, vector}},
                       .p = {{{0, 0}, {1, 1}, {2, 1}}},
                       .y = {{1, 0}, {2, 0}, {2, 2}}});
}

std::array<std::int64_t, 2> pooling_lanes(const device::PoolConfig& config,
                                          std::int64_t wave_size) {
  const std::int64_t m = config.m.warp_tile / config.m.thread_tile;
  const std::int64_t n = config.n.warp_tile / config.n.thread_tile;
  const std::int64_t surplus = m * n / wave_size;
  return m > n ? std::array{m / surplus, n} : std::array{m, n / surplus};
}

Distribution pooling_layout(const device::PoolConfig& config, std::int64_t wave_size) {
  const auto digits = [](const device::PoolTile& tile, std::int64_t lanes) {
    return layout::Index{tile.block / (tile.warps * lanes * tile.thread_tile), tile.warps, lanes,
                         tile.thread_tile};
  };
  const auto [lanes_m, lanes_n] = pooling_lanes(config, wave_size);
  return Distribution({.h = {digits(config.m, lanes_m), digits(config.n, lanes_n)},
                       .p = {{{1, 1}, {2, 1}}, {{1, 2}, {2, 2}}},
                       .y = {{1, 0}, {1, 3}, {2, 0}, {2, 3}}});
}

Distribution sums_layout(const device::ContractionAxis& m, const device::ContractionAxis& n,
                         const MatrixShape* shape, const Machine& machine) {
  const Distribution waves({.h = {{m.warps}, {n.warps}}, .p = {{{1, 0}, {2, 0}}}});
  return layout::embed(waves, warp_sums(m, n, shape, machine));
}

Owner owner_in(const Distribution& distribution, std::int64_t row, std::int64_t column,
               std::int64_t workgroup, std::int64_t wave_size) {
  const layout::Index& lengths = distribution.lengths();
  const std::int64_t thread =
      distribution.holders({row % lengths[0], column % lengths[1]}).front().thread;
  return {workgroup, thread / wave_size, thread % wave_size};
}

}  // namespace wavecheck::harness
