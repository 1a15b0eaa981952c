// The device library and model/layout share no code, and must give the same answers.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "harness/families/owners.hpp"
#include "harness/families/pooling_config.hpp"
#include "harness/sampling.hpp"
#include "model/layout/grid/grid.hpp"
#include "model/layout/lds/conflicts.hpp"
#include "model/layout/matrix/matrix.hpp"
#include "model/layout/tdm/tdm_transfer.hpp"
#include "properties/mirror/probe.hpp"
#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::mirror {
namespace {

using layout::Distribution;

// A matrix whose elements are their own row-major ranks.
Words numbered(const Distribution& distribution) {
  Words words(static_cast<std::size_t>(layout::product(distribution.lengths())));
  std::iota(words.begin(), words.end(), 0);
  return words;
}

Words holdings(const Distribution& distribution) {
  Words words;
  for (std::int64_t thread = 0; thread < distribution.threads(); ++thread)
    for (std::int64_t slot = 0; slot < distribution.slots(); ++slot)
      words.push_back(static_cast<std::uint32_t>(
          layout::rank_of(distribution.element({thread, slot}), distribution.lengths())));
  return words;
}

// Distributions as the device library spells them, each with what model/layout makes of it.
struct Mirrored {
  void add(const std::string& spelling, Distribution distribution) {
    probes.push_back({"holdings<" + spelling + ">", distribution.threads()});
    expected.push_back(std::move(distribution));
  }

  void check(const Target& target) const {
    const Probes compiled(target, probes);
    for (std::size_t i = 0; i < probes.size(); ++i) {
      INFO(target.name << ": " << probes[i].function);
      const Words want = holdings(expected[i]);
      CHECK(compiled.run(i, numbered(expected[i]), std::ssize(want)).out == want);
    }
  }

  std::vector<Probe> probes;
  std::vector<Distribution> expected;
};

std::vector<device::PoolConfig> pooling_configs(const Target& target) {
  const harness::Machine& machine = harness::machine_for(target);
  const harness::Family pooling{.space = harness::pooling_space(),
                                .refusal = harness::pooling_refusal};
  std::vector<device::PoolConfig> configs;
  for (const harness::Config& config : harness::sample_configs(pooling, machine, 8, 1))
    configs.push_back(harness::PoolingInstance(config, machine).kernel);
  return configs;
}

std::string spelled(const device::PoolConfig& config) {
  const auto &m = config.m, &n = config.n;
  return fmt::format(
      "pooling_distribution<PoolTile{{{}, {}, {}, {}}}, PoolTile{{{}, {}, {}, {}}}>()", m.block,
      m.warps, m.warp_tile, m.thread_tile, n.block, n.warps, n.warp_tile, n.thread_tile);
}

TEST_CASE("each lane holds what model/layout says of striped and pooling tiles") {
  for (const char* arch : {"gfx942", "gfx1201"}) {
    const Target& target = target_named(arch);
    Mirrored mirrored;
    for (const auto& [rows, columns, vector, threads] :
         {std::array{128, 32, 8, 256}, {6, 24, 3, 192}, {5, 64, 1, 128}, {1, 2, 2, 64}})
      mirrored.add(fmt::format("striped({}, {}, {}, {})", rows, columns, vector, threads),
                   harness::striped_layout(rows, columns, vector, threads));
    for (const device::PoolConfig& config : pooling_configs(target))
      mirrored.add(spelled(config), harness::pooling_layout(config, target.wave_size));
    mirrored.check(target);
  }
}

TEST_CASE("each lane holds what model/layout says of every matrix instruction's operands") {
  for (const Target& target : representative_targets()) {
    const harness::Machine& machine = harness::machine_for(target);
    Mirrored mirrored;
    mirrored.add("WarpProduct<fp32, 16, 32, 4, MatrixUnit::fma, 3, 2>::kC",
                 harness::sums_layout({.warps = 3, .warp_tile = 16}, {.warps = 2, .warp_tile = 32},
                                      nullptr, machine));
    for (const harness::MatrixShape& shape : machine.matrix_shapes) {
      if (shape.input == number::kXf32 || shape.input == number::kInt4) continue;
      const std::string product =
          fmt::format("WarpProduct<{0}, {1}, {1}, {2}, MatrixUnit::hardware", shape.input.name,
                      shape.side, shape.depth);
      mirrored.add(product + ", 2, 3>::kC",
                   harness::sums_layout({.warps = 2}, {.warps = 3}, &shape, machine));
      // On gfx12 the library numbers k otherwise, which changes no sum.
      if (target.major == 12) continue;
      const auto& instruction = *layout::find_matrix_instruction(target, shape.mnemonic);
      mirrored.add(product + ">::kA",
                   layout::fragment(instruction, layout::Operand::a).distribution);
    }
    mirrored.check(target);
  }
}

TEST_CASE("a reduction leaves each row's sum with the threads that model/layout names") {
  for (const char* arch : {"gfx90a", "gfx1100"}) {
    const Target& target = target_named(arch);
    std::vector<Probe> probes{{"row_sums<striped(8, 12, 1, 192)>", 192}};
    std::vector tiles{harness::striped_layout(8, 12, 1, 192)};
    for (const device::PoolConfig& config : pooling_configs(target)) {
      tiles.push_back(harness::pooling_layout(config, target.wave_size));
      probes.push_back({"row_sums<" + spelled(config) + ">", tiles.back().threads()});
    }
    const Probes compiled(target, probes);
    for (std::size_t i = 0; i < probes.size(); ++i) {
      const auto columns = static_cast<std::uint32_t>(tiles[i].lengths()[1]);
      Words want = holdings(layout::reduce(tiles[i], {1}));
      for (std::uint32_t& row : want) row = row * columns * columns + columns * (columns - 1) / 2;
      INFO(arch << ": " << probes[i].function);
      CHECK(compiled.run(i, numbered(tiles[i]), std::ssize(want)).out == want);
    }
  }
}

std::int64_t conflicts_in(const Target& target, const Observed& run, layout::Access access) {
  std::int64_t conflicts = 0;
  for (const LdsAccess& seen : run.lds) {
    if (seen.access != access) continue;
    const layout::BankModel model = layout::bank_model(target, access, seen.bytes);
    for (const std::vector<int>& group : model.lane_groups)
      conflicts +=
          std::max<std::int64_t>(layout::group_cycles(model, group, seen.addresses) - 1, 0);
  }
  return conflicts;
}

TEST_CASE("the bank conflicts counted in a run are those predicted") {
  using layout::Access;
  for (const Target& target : representative_targets()) {
    // Two waves write 64 x 32 words along the rows, and read them as a matrix operand would.
    const std::int64_t lanes = target.wave_size, line = target.lds_banks;
    const Distribution along({.h = {{256 / lanes, 2, lanes / 8}, {8, 4}},
                              .p = {{{1, 1}}, {{1, 2}, {2, 0}}},
                              .y = {{1, 0}, {2, 1}}});
    const Distribution down({.h = {{2, 32}, {lanes / 32, 1024 / lanes}},
                             .p = {{{1, 0}}, {{2, 0}, {1, 1}}},
                             .y = {{2, 1}}});
    const std::vector<std::pair<std::string, layout::XorSwizzle>> swizzles{
        {"Swizzle{4}", {4}},
        {"Swizzle{4, 2, 2}", {4, 2, 2}},
        {"spreading_swizzle(32, 4)", {4, line / 32, 8}}};
    std::vector<Probe> probes;
    probes.reserve(swizzles.size());
    for (const auto& [spelling, swizzle] : swizzles)
      probes.push_back({fmt::format("staged<striped(64, 32, 4, {0}), Distribution{{{0}, "
                                    "threads(2, kWaveSize) * threads(32), threads(kWaveSize / 32, "
                                    "32) * own(1024 / kWaveSize)}}, {1}>",
                                    2 * lanes, spelling),
                        2 * lanes});
    const Probes compiled(target, probes);

    std::vector<std::int64_t> read_conflicts;
    for (std::size_t i = 0; i < probes.size(); ++i) {
      INFO(target.name << ": " << swizzles[i].first);
      const layout::LdsLayout lds({64, 32, 32}, swizzles[i].second);
      const Observed run = compiled.run(i, numbered(along), 64 * 32);
      CHECK(run.out == holdings(down));
      CHECK(conflicts_in(target, run, Access::write) ==
            count_conflicts(target, lds, {Access::write, along}).conflicts);
      read_conflicts.push_back(conflicts_in(target, run, Access::read));
      CHECK(read_conflicts[i] == count_conflicts(target, lds, {Access::read, down}).conflicts);
    }
    CHECK(read_conflicts.front() > 0);
    CHECK(read_conflicts.back() == 0);
  }
}

constexpr std::int64_t kRemapThreads = 256;

Probe remap_probe(const layout::RemapOptions& options) {
  return {
      fmt::format("remapped<Remap{{{}, {}, {}}}>", options.wgm, options.chiplets, options.chunk),
      kRemapThreads};
}

void append(Words& words, std::initializer_list<std::int64_t> numbers) {
  for (const std::int64_t number : numbers) words.push_back(static_cast<std::uint32_t>(number));
}

TEST_CASE("each remapped id is model/layout's, in grids of up to 2^31 tiles") {
  const std::vector<layout::RemapOptions> remaps{{}, {1, 1, 1}, {3, 6, 5}, {40000, 7, 1000}};
  std::vector<Probe> probes(remaps.size());
  std::ranges::transform(remaps, probes.begin(), remap_probe);
  std::mt19937_64 random(1);
  const auto below = [&](std::int64_t end) {
    return static_cast<std::int64_t>(random() >> 1) % end;
  };
  for (const Target& target : representative_targets()) {
    const Probes compiled(target, probes);
    for (std::size_t i = 0; i < remaps.size(); ++i) {
      Words in, want;
      for (std::int64_t thread = 0; thread < kRemapThreads; ++thread) {
        const std::int64_t side = thread % 2 == 0 ? 40 : 46340;
        const layout::Grid grid{side - below(side), side - below(side)};
        const layout::GridRemap remap(grid, remaps[i]);
        // Half of them are near the tail and the last band.
        const std::int64_t count = remap.grid_size();
        const std::int64_t workgroup =
            count - 1 - below(thread % 4 < 2 ? count : std::min<std::int64_t>(count, 9000));
        append(in, {workgroup, grid.rows, grid.columns});
        append(want,
               {remap.chiplet_remap()(workgroup), remap(workgroup).row, remap(workgroup).column});
      }
      INFO(target.name << ": " << probes[i].function);
      CHECK(compiled.run(i, in, std::ssize(want)).out == want);
    }
  }
}

TEST_CASE("each remapped id is that of the original helpers") {
  const auto path = test::oracle("grid_remap.csv");
  if (!path) return;
  std::map<std::string, std::pair<Words, Words>> rows_by_probe;
  for (const test::CsvRow& row : test::read_csv(*path)) {
    const auto number = [&](const char* name) { return std::stoll(row.at(name)); };
    auto& [in, want] =
        rows_by_probe[remap_probe({number("wgm"), number("num_xcds"), number("chunk")}).function];
    append(in, {number("wgid"), number("num_pid_m"), number("num_pid_n")});
    append(want, {number("remapped_wgid"), number("pid_m"), number("pid_n")});
  }
  std::vector<Probe> probes;
  probes.reserve(rows_by_probe.size());
  for (const auto& [function, rows] : rows_by_probe)
    probes.push_back({function, std::ssize(rows.first) / 3});
  const Probes compiled(target_named("gfx942"), probes);
  for (std::size_t i = 0; const auto& [function, rows] : rows_by_probe)
    CHECK(compiled.run(i++, rows.first, std::ssize(rows.second)).out == rows.second);
}

// Each change is a statement about the descriptor `d` and the value `v`.
Probe descriptor_probe(const std::vector<std::string>& changes) {
  std::string calls;
  for (const std::string& change : changes) calls += ", [](auto& d, auto v) { " + change + "; }";
  return {"[](const ProbeArguments& a) { descriptors(a" + calls + "); }"};
}

void append(Words& words, const layout::TdmDescriptor& descriptor) {
  words.insert(words.end(), descriptor.words().begin(), descriptor.words().end());
}

TEST_CASE("each TDM setter gives model/layout's words, from a constant or a run-time value") {
  using namespace layout::tdm;
  std::vector<std::pair<std::string, layout::TdmField>> fields{
      {"kCount", kCount},
      {"kGatherIndexSize", kGatherIndexSize},
      {"kGatherMode", kGatherMode},
      {"kLdsAddr", kLdsAddr},
      {"kGlobalAddr", kGlobalAddr},
      {"kType", kType},
      {"kWorkgroupMask", kWorkgroupMask},
      {"kDataSize", kDataSize},
      {"kAtomicBarrierEnable", kAtomicBarrierEnable},
      {"kIterateEnable", kIterateEnable},
      {"kPadEnable", kPadEnable},
      {"kEarlyTimeout", kEarlyTimeout},
      {"kPadInterval", kPadInterval},
      {"kPadAmount", kPadAmount},
      {"kAtomicBarrierAddress", kAtomicBarrierAddress},
      {"kLdsAddrIncrement", kLdsAddrIncrement},
      {"kGlobalAddrIncrement", kGlobalAddrIncrement},
      {"kIterateCount", kIterateCount},
      {"gather_index(13, 16)", gather_index(13, 16)},
      {"gather_index(7, 32)", gather_index(7, 32)}};
  for (std::size_t d = 0; d < kTileDim.size(); ++d) {
    fields.emplace_back(fmt::format("tensor_dim({})", d), kTensorDim[d]);
    fields.emplace_back(fmt::format("tile_dim({})", d), kTileDim[d]);
    if (d > 0) fields.emplace_back(fmt::format("stride_of({})", d), kStride[d - 1]);
  }

  constexpr std::uint64_t kConstant = 0x8badf00ddecafbad;
  const auto fitted = [](std::uint64_t value, const layout::TdmField& field) {
    return value & ((std::uint64_t{1} << field.bits) - 1);
  };
  std::vector<std::string> changes;
  for (const auto& [name, field] : fields) {
    changes.push_back(fmt::format("d.set(tdm::{}, v)", name));
    changes.push_back(fmt::format("d.template set<tdm::{}, {}>()", name, fitted(kConstant, field)));
  }
  const Probes compiled(target_named("gfx1250"), {descriptor_probe(changes)});

  std::mt19937 random(1);
  for (int round = 0; round < 10; ++round) {
    Words in(22), want;
    std::ranges::generate(in, std::ref(random));
    const layout::TdmDescriptor before(std::span(in).first(20));
    for (const auto& [name, field] : fields)
      for (const std::uint64_t value : {in[20] | std::uint64_t{in[21]} << 32, kConstant})
        append(want, layout::TdmDescriptor(before).set(field, fitted(value, field)));
    CHECK(compiled.run(0, in, std::ssize(want)).out == want);
  }
}

TEST_CASE("the TDM setters that encode their values give model/layout's words") {
  const std::string fresh =
      "d = TdmDescriptor(); d.set(tdm::tile_dim(0), 8).set(tdm::tile_dim(1), 2)";
  const Probes compiled(
      target_named("gfx1250"),
      {descriptor_probe({fresh + ".set_element_bytes(1 << v % 4).set_padding(8 << v, 4 + 72 * v)",
                         fresh + ".set_iteration(v + 1, v * 16, v << 40).set_barrier(v * 8000)",
                         fresh + ".set_gather(v % 2 ? 32 : 16)"})});
  for (std::uint32_t v = 0; v < 8; ++v) {
    Words in(22), want;
    in[20] = v;
    append(want, layout::encode({.element_bytes = 1U << v % 4,
                                 .tile = {8, 2},
                                 .padding = layout::TdmPadding{8U << v, 4 + 72 * v}}));
    append(want,
           layout::encode({.tile = {8, 2},
                           .iteration = layout::TdmIteration{v + 1, v * 16, std::uint64_t{v} << 40},
                           .barrier_address = v * 8000}));
    append(want, layout::encode(
                     {.tile = {8, 2}, .gather = layout::TdmGather{v % 2 != 0 ? 32 : 16, {0, 0}}}));
    CHECK(compiled.run(0, in, std::ssize(want)).out == want);
  }
}

}  // namespace
}  // namespace wavecheck::mirror
