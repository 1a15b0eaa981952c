#include "model/layout/grid/grid.hpp"

#include <random>

#include "properties/layout/exhaustive.hpp"
#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::layout {
namespace {

using test::contains;

void check_every_remap(std::int64_t side) {
  const test::Sweep sweep = test::sweep_remaps(side);
  CHECK_THAT(sweep.failure, Catch::Matchers::Equals(""));
  CHECK(sweep.cases == side * side * 16 * 8 * 8);
}

TEST_CASE("the remap is a bijection up to 32x32") { check_every_remap(32); }
TEST_CASE("the remap is a bijection up to 64x64", "[.][exhaustive]") { check_every_remap(64); }

TEST_CASE("a 5x3 grid is walked in bands and chunks") {
  const GridRemap remap({5, 3}, {.wgm = 2, .chiplets = 2, .chunk = 2});
  const Tile tiles[] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 2}, {2, 0}, {1, 2}, {3, 0},
                        {2, 1}, {2, 2}, {3, 1}, {3, 2}, {4, 0}, {4, 1}, {4, 2}};
  for (std::int64_t workgroup = 0; const Tile tile : tiles) CHECK(remap(workgroup++) == tile);
}

TEST_CASE("the remap matches rocke's table") {
  const auto path = test::oracle("grid_remap.csv");
  if (!path) return;
  const std::vector<test::CsvRow> rows = test::read_csv(*path);
  CHECK_FALSE(rows.empty());
  for (const test::CsvRow& row : rows) {
    const auto cell = [&](const char* column) { return std::stoll(row.at(column)); };
    const GridRemap remap({cell("num_pid_m"), cell("num_pid_n")},
                          {cell("wgm"), cell("num_xcds"), cell("chunk")});
    const Tile tile{cell("pid_m"), cell("pid_n")};
    REQUIRE(remap.chiplet_remap()(cell("wgid")) == cell("remapped_wgid"));
    REQUIRE(remap(cell("wgid")) == tile);
    REQUIRE(remap.inverse(tile) == cell("wgid"));
  }
}

TEST_CASE("a divisor is exact around multiples up to 2^31") {
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto value =
        static_cast<std::uint32_t>(random() >> (1 + random() % 31) | (i % 2 == 0 ? 1 : 2));
    const std::uint32_t last_multiple = INT32_MAX / value * value;
    for (const std::uint32_t number :
         {value - 1, value, last_multiple - 1, last_multiple, std::uint32_t{INT32_MAX}})
      REQUIRE(number / Divisor(value) == number / value);
  }
}

TEST_CASE("a remap refuses what a kernel would get wrong") {
  CHECK_THROWS_WITH(GridRemap({0, 4}, {}), contains("rows is 0"));
  CHECK_THROWS_WITH(GridRemap({4, -1}, {}), contains("columns is -1"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {.wgm = 0}), contains("wgm is 0"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {.chiplets = 0}), contains("chiplets is 0"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {.chunk = -2}), contains("chunk is -2"));
  CHECK_THROWS_WITH(GridRemap({1 << 16, 1 << 15}, {}), contains("overflows"));
  CHECK_THROWS_WITH(GridRemap({1, 1 << 28}, {}), contains("wgm (8) times"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {.chunk = INT64_MAX}), contains("overflows"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {})(16), contains("no workgroup 16"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {})(-1), contains("no workgroup -1"));
  CHECK_THROWS_WITH(GridRemap({4, 4}, {}).inverse({0, 4}), contains("no tile (0, 4)"));
}

TEST_CASE("the checker finds the smallest grid that fails") {
  const auto forgets_the_remainder = [](std::int64_t workgroup, Grid grid) {
    const std::int64_t id = workgroup % 8 * (tile_count(grid) / 8) + workgroup / 8;
    return Tile{id / grid.columns, id % grid.columns};
  };
  const auto twice = find_smallest_fault(forgets_the_remainder);
  REQUIRE(twice);
  CHECK(twice->grid == Grid{1, 2});
  CHECK(twice->hit == Tile{0, 0});
  CHECK(twice->earlier_workgroup == 0);
  CHECK(twice->workgroup == 1);
  CHECK(twice->missed == Tile{0, 1});
  CHECK(!find_fault(forgets_the_remainder, {4, 6}));

  const auto forgets_the_short_band = [](std::int64_t workgroup, Grid grid) {
    const std::int64_t height = std::min<std::int64_t>(4, grid.rows), band = height * grid.columns;
    return Tile{workgroup / band * height + workgroup % height, workgroup % band / height};
  };
  const auto outside = find_smallest_fault(forgets_the_short_band);
  REQUIRE(outside);
  CHECK(outside->grid == Grid{5, 2});
  CHECK(outside->hit == Tile{5, 0});
  CHECK(!outside->earlier_workgroup);
  CHECK(outside->missed == Tile{4, 1});

  CHECK(!find_smallest_fault(
      [](std::int64_t id, Grid grid) { return GridRemap(grid, {3, 2, 2})(id); }, {12, 12}));
}

}  // namespace
}  // namespace wavecheck::layout
