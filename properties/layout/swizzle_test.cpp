#include <numeric>

#include "model/layout/lds/conflicts.hpp"
#include "model/layout/matrix/matrix.hpp"
#include "model/layout/tile/descriptor.hpp"
#include "properties/layout/exhaustive.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::layout {
namespace {

using test::contains;

const Target& gfx942() { return target_named("gfx942"); }

// A wave of 64 lanes, each with `vector` elements; `across` lanes lie along a row.
TileAccess lanes(Access access, std::int64_t across, std::int64_t vector) {
  return {access,
          Distribution({{}, {{64 / across}, {across, vector}}, {{{1, 0}, {2, 0}}}, {{2, 1}}})};
}

std::int64_t swizzles_checked(std::int64_t rows, std::int64_t columns, bool only_powers_of_two) {
  const test::Sweep sweep = test::sweep_swizzles(rows, columns, only_powers_of_two);
  if (!sweep.failure.empty()) FAIL(rows << "x" << columns << ", " << sweep.failure);
  return sweep.cases;
}

constexpr std::int64_t kBytes = 64 << 10;

void check_every_swizzle(std::int64_t elements) {
  const test::Sweep forms = test::sweep_normal_forms(elements);
  CHECK_THAT(forms.failure, Catch::Matchers::Equals(""));
  CHECK(forms.cases == elements - 1);

  std::int64_t triples = 0;  // of a vector, a width that it divides and a height
  for (std::int64_t vector = 1; vector <= elements; ++vector)
    for (std::int64_t columns = vector; columns <= elements; columns += vector)
      triples += elements / columns;
  const test::Sweep reductions = test::sweep_reductions(elements);
  CHECK_THAT(reductions.failure, Catch::Matchers::Equals(""));
  CHECK(reductions.cases == triples);
}

// Wider elements only make for fewer of them.
TEST_CASE("every XOR swizzle of 64 KiB of bytes permutes whole vectors") {
  check_every_swizzle(kBytes);
}
TEST_CASE("every XOR swizzle of 64 KiB of 4-bit elements permutes whole vectors",
          "[.][exhaustive]") {
  check_every_swizzle(2 * kBytes);
}

// A quotient never falls as the number rises, so its steps decide it everywhere.
TEST_CASE("a swizzle's divisions are exact in every tile up to 64 KiB") {
  constexpr std::uint32_t kElements = 2 * kBytes;
  std::int64_t wrong = 0;
  for (std::uint32_t value = 1; value <= kElements; ++value) {
    const Divisor divisor(value);
    for (std::uint32_t quotient = 0; quotient * value <= kElements; ++quotient)
      wrong += quotient * value / divisor != quotient ||
               (quotient * value + value - 1) / divisor != quotient;
  }
  CHECK(wrong == 0);
}

TEST_CASE("XOR swizzles of powers of two permute whole vectors") {
  std::int64_t count = 0;
  for (std::int64_t rows = 1; rows <= kBytes; rows *= 2)
    for (std::int64_t columns = 1; rows * columns <= kBytes; columns *= 2)
      count += swizzles_checked(rows, columns, true);
  // Each of the (c + 1) * (r + 1) pairs of vector and phase height in a 2^r by 2^c tile has (r + c)
  // / 2 phase counts on average.
  CHECK(count == 31008);
}

TEST_CASE("XOR swizzles of other sizes permute whole vectors") {
  std::int64_t count = 0;
  for (std::int64_t rows = 1; rows <= 32; ++rows)
    for (std::int64_t columns = 1; columns <= 96; ++columns)
      count += swizzles_checked(rows, columns, false);
  for (const std::int64_t columns : {48, 96, 160, 192, 320})
    count += swizzles_checked((64 << 10) / columns / 8 * 8, columns, true);
  CHECK(count > 100000);
}

TEST_CASE("a layout agrees with the same chain of transforms") {
  // Composable Kernel's idiom: fold two rows into a line, then XOR the line's vectors.
  const Descriptor chain = Descriptor::strided({8, 8, 4}, {32 + 4, 4, 1})
                               .xor_with(0, 1)
                               .unmerge(1, {2, 4})
                               .merge({0, 1})
                               .merge({1, 2});
  const LdsLayout layout({16, 16, 16}, {4, 2, 8}, {4, 2});
  Index at(2);
  do REQUIRE(chain.offset_of(at) == layout.offset(at[0], at[1]));
  while (advance(at, chain.lengths()));
  CHECK(layout.bytes() == 2 * chain.span());
  CHECK(layout.widest_vector() == chain.widest_vector(1));
  CHECK_THROWS_WITH(LdsLayout({16, 24, 16}, {8, 1, 2}),
                    contains("is not sure to permute a 16x24 tile"));
}

TEST_CASE("lane groups partition the wave and fill the banks") {
  for (const Target& target : all_targets()) {
    for (const Access access : {Access::read, Access::write}) {
      for (const std::int64_t bytes : {1, 2, 4, 8, 12, 16}) {
        const BankModel model = bank_model(target, access, bytes);
        std::vector<int> all, wanted(target.wave_size);
        for (const std::vector<int>& group : model.lane_groups) {
          CHECK(std::ssize(group) * bytes <= model.banks * kBankBytes);
          all.insert(all.end(), group.begin(), group.end());
        }
        std::sort(all.begin(), all.end());
        std::iota(wanted.begin(), wanted.end(), 0);
        CHECK(all == wanted);
        if (target.name != "gfx942" && target.name != "gfx950") CHECK(model.assumed);
      }
    }
  }
}

TEST_CASE("lane groups are the published ones") {
  const Target& gfx950 = target_named("gfx950");
  CHECK(bank_model(gfx942(), Access::read, 16).lane_groups[2] ==
        std::vector{8, 9, 10, 11, 28, 29, 30, 31});
  CHECK(bank_model(gfx942(), Access::read, 16).lane_groups[5] ==
        std::vector{36, 37, 38, 39, 48, 49, 50, 51});
  CHECK(bank_model(gfx942(), Access::write, 16).lane_groups[1] ==
        std::vector{8, 9, 10, 11, 12, 13, 14, 15});
  CHECK(bank_model(gfx950, Access::read, 16).lane_groups[0] ==
        std::vector{0, 1, 2, 3, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26, 27});
  CHECK(bank_model(gfx950, Access::read, 12).lane_groups[0] ==
        std::vector{0, 1, 2, 3, 20, 21, 22, 23});
  CHECK(bank_model(gfx950, Access::read, 8).banks == 64);
  CHECK(bank_model(gfx950, Access::write, 8).banks == 32);
  CHECK(!bank_model(gfx950, Access::write, 8).assumed);
  CHECK(bank_model(gfx950, Access::write, 16).assumed);
}

TEST_CASE("a dword is broadcast but a bank is not shared") {
  const BankModel model = bank_model(gfx942(), Access::read, 2);
  CHECK(group_cycles(model, model.lane_groups[0], Index{0, 2, 0, 4}) == 1);
  CHECK(group_cycles(model, model.lane_groups[0], Index{0, 128, -1, 256, 130}) == 3);
  CHECK(group_cycles(model, model.lane_groups[1], Index{0}) == 0);
}

TEST_CASE("a column of floats conflicts unless the rows are padded") {
  const TileShape shape{64, 32, 32};
  const AccessCost plain = count_conflicts(gfx942(), LdsLayout(shape), lanes(Access::read, 1, 1));
  CHECK(plain.instructions == 32);
  CHECK(plain.ways == 32);
  CHECK(plain.cycles == 32 * 2 * 32);
  CHECK(plain.conflicts == 32 * 2 * 31);
  CHECK(count_conflicts(gfx942(), LdsLayout(shape, {}, {2}), lanes(Access::read, 1, 1)).ways == 2);
  CHECK(count_conflicts(gfx942(), LdsLayout(shape, {}, {1}), lanes(Access::read, 1, 1)).conflicts ==
        0);
  // The padding that cures the read narrows a vector write.
  CHECK(count_conflicts(gfx942(), LdsLayout(shape), lanes(Access::write, 8, 4)).model.bytes == 16);
  CHECK(count_conflicts(gfx942(), LdsLayout(shape, {}, {1}), lanes(Access::write, 8, 4))
            .model.bytes == 4);
  CHECK_THROWS_WITH(count_conflicts(gfx942(), LdsLayout({32, 32, 32}), lanes(Access::read, 1, 1)),
                    contains("64x1 does not tile 32x32"));
  CHECK_THROWS_WITH(
      count_conflicts(target_named("gfx1100"), LdsLayout(shape), lanes(Access::read, 1, 1)),
      contains("64 lanes"));
  CHECK_THROWS_WITH(count_conflicts(gfx942(), LdsLayout({256, 256, 16}), lanes(Access::read, 1, 1)),
                    contains("131072 bytes"));
}

TEST_CASE("a walk runs on into the next row or column") {
  const auto cost = [](Walk::Order order, TileShape shape) {
    return count_conflicts(gfx942(), LdsLayout(shape), {Access::read, Walk{order, 1}});
  };
  const AccessCost along = cost(Walk::Order::row_wise, {33, 6, 32});
  CHECK(along.instructions == 4);
  CHECK(along.cycles == 7);
  CHECK(cost(Walk::Order::column_wise, {32, 6, 32}).ways == 2);
  CHECK(cost(Walk::Order::column_wise, {32, 7, 32}).ways == 1);
  CHECK(cost(Walk::Order::column_wise, {64, 32, 32}).cycles == 32 * 2 * 32);
}

TEST_CASE("the search frees a GEMM's tile of conflicts") {
  const Target& gfx950 = target_named("gfx950");
  const std::vector<TileAccess> accesses{
      lanes(Access::write, 8, 8),
      {Access::read,
       fragment(*find_matrix_instruction(gfx950, "v_mfma_f32_16x16x32_f16"), Operand::a)
           .distribution}};
  const LayoutSearch found = search_layouts(gfx950, {128, 64, 16}, accesses);
  CHECK(found.plain.costs[1].ways == 4);
  CHECK(found.swizzled.is_conflict_free());
  CHECK(found.best().layout.bytes() == 128 * 64 * 2);
  // 16 KiB at 256 bytes a cycle.
  CHECK(count_conflicts(gfx950, found.best().layout, accesses[1]).cycles == 64);
}

TEST_CASE("the search pads only where the LDS has room") {
  const std::vector<TileAccess> accesses{lanes(Access::read, 1, 1)};
  const LayoutSearch roomy = search_layouts(gfx942(), {64, 32, 32}, accesses);
  CHECK(roomy.padded.is_conflict_free());
  CHECK(roomy.padded.layout.padding() == Padding{1, 1});
  const LayoutSearch full = search_layouts(gfx942(), {128, 128, 32}, accesses);
  CHECK(full.padded.layout.padding() == Padding{});
  CHECK(full.best().is_conflict_free());
}

}  // namespace
}  // namespace wavecheck::layout
