#include "properties/harness/families/built_in.hpp"
#include "properties/harness/model_runner.hpp"
#include "properties/support/property.hpp"

namespace wavecheck::harness {
namespace {

using test::contains;

const Family& pooling() { return family_named("pooling"); }
const Target& gfx942() { return target_named("gfx942"); }

Settings with(Settings settings, const Settings& changes) {
  for (const auto& [name, value] : changes.entries()) settings.set(name, value);
  return settings;
}

Config config(const Settings& changes = {}) {
  return with({{"dtype", "fp16"},
               {"warp_m", 2},
               {"thread_tile_m", 4},
               {"output_index", true},
               {"propagate_nan", true}},
              changes);
}

// In the words of a tile_engine test problem.
Problem problem(const Settings& changes = {}) {
  return with({{"N", 2},
               {"H", 16},
               {"W", 16},
               {"C", 32},
               {"Y", 3},
               {"X", 3},
               {"stride_h", 2},
               {"stride_w", 2},
               {"dilation_h", 1},
               {"dilation_w", 1},
               {"pad_h_left", 1},
               {"pad_h_right", 1},
               {"pad_w_left", 1},
               {"pad_w_right", 1}},
              changes);
}

std::string compiled(const Config& config) {
  return compile(pooling().headers, std::vector{pooling().text(config, gfx942())}, gfx942());
}

std::string verdict(const Config& config, const Problem& problem, std::string_view code_object) {
  const std::optional<Failure> failure =
      check_case(pooling(), {&gfx942(), config, problem}, code_object);
  return failure ? failure->report : "passes";
}

TEST_CASE("max pooling agrees with Eigen") {
  const std::string code_object = compiled(config());
  rc::prop("for any shape, layout and data", [&] {
    RC_ASSERT(verdict(config(), *pooling().problems(config(), gfx942()), code_object) == "passes");
  });
}

TEST_CASE("a workgroup of 1024 threads pools a tile_engine test problem") {
  const Config largest = config({{"warp_m", 16}, {"thread_tile_m", 1}});
  CHECK(verdict(largest, problem(), compiled(largest)) == "passes");
}

TEST_CASE("offsets may pass 2^32 bytes, as long as an index fits") {
  const Config floats = config({{"dtype", "fp32"}});
  const Problem far_apart = problem({{"outer_gap", (std::int64_t{1} << 30) + 1}});
  CHECK(pooling().job({&gfx942(), floats, far_apart}).buffers[0].size > std::uint64_t{1} << 32);
  CHECK(verdict(floats, far_apart, compiled(floats)) == "passes");

  const Problem further = problem({{"outer_gap", std::int64_t{1} << 32}});
  const Config bytes = config({{"dtype", "int8"}, {"output_index", false}});
  CHECK(verdict(bytes, further, compiled(bytes)) == "passes");
  CHECK_THROWS_WITH(pooling().job({&gfx942(), floats, further}), contains("int32 index"));
}

TEST_CASE("a bad pooling config is refused by its rule") {
  const auto rule = [](const Settings& changes, std::string_view arch = "gfx942") {
    return pooling().refusal(config(changes), target_named(arch)).value_or(Refusal{"none"}).rule;
  };
  CHECK(rule({{"thread_tile_m", 8}}) == "none");
  CHECK(rule({{"thread_tile_m", 16}}) == "vector_width");
  CHECK(rule({{"thread_tile_m", 3}}) == "power_of_two");
  CHECK(rule({{"dtype", "int4"}}) == "dtype");
  CHECK(rule({{"warp_m", 0}}) == "block_size");
  CHECK(rule({{"warp_m", 32}}) == "block_size");
  CHECK(rule({{"warp_m", 32}}, "gfx1100") == "none");
}

TEST_CASE("a bad pooling problem is refused by name") {
  const auto job = [](const Settings& changes) {
    return pooling().job({&gfx942(), config(), problem(changes)});
  };
  CHECK_THROWS_WITH(job({{"stride_w", 0}}), contains("'stride_w' is 0"));
  CHECK_THROWS_WITH(job({{"pad_h_left", -1}}), contains("'pad_h_left' is -1"));
  CHECK_THROWS_WITH(job({{"dilation_h", 9}}), contains("window"));
  CHECK_THROWS_WITH(job({{"N", 4096}, {"H", 4096}, {"W", 4096}}), contains("2^31 elements"));
}

}  // namespace
}  // namespace wavecheck::harness
