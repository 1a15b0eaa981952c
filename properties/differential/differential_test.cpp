#include "properties/differential/campaign.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::differential {
namespace {

using Kind = Node::Kind;

// Each target at one level. The levels rotate with the seed, so four seeds cover every pair.
std::vector<Build> builds_for(unsigned seed) {
  std::vector<Build> builds;
  for (const Target& target : representative_targets()) builds.push_back({&target, seed++ % 4});
  // RDNA's three generations take turns in waves of 64 lanes.
  builds.push_back(
      {&target_named(std::array{"gfx1030", "gfx1151", "gfx1200"}[seed % 3]), seed % 4, {}, 64});
  return builds;
}

// 16 on the host, and 8 on the GPU.
Node planted_difference() {
  return {Kind::expression, Type::named("u32"), "(u32)sizeof(long double)"};
}

}  // namespace

TEST_CASE("random kernels match the host at every CPU level and thread count") {
  constexpr unsigned kKernels = 6;
  const unsigned seed = GENERATE(4U, 5U, 6U, 7U);
  const std::vector<Build> builds = builds_for(seed);
  const Tally tally = compare_seed(seed, kKernels, builds);
  for (const Difference& difference : tally.differences) FAIL_CHECK(summary_of(difference));
  for (const std::string& failure : tally.compiler_failures) FAIL_CHECK(failure);
  CHECK(tally.runs == kKernels * builds.size());
  CHECK(tally.repeats >= 2 * kKernels);
}

TEST_CASE("a planted difference is found, and shrunk to the statement that holds it") {
  const Type u32 = Type::named("u32");
  const Node sum{Kind::expression, u32, "(@ + @)", {input_of(u32, {5}), planted_difference()}};
  const Node statements{Kind::statements,
                        {},
                        {},
                        {{Kind::fixed, {}, "KEEP(u32, 0, @);", {input_of(u32, {9})}},
                         {Kind::fixed, {}, "KEEP(u32, 1, @);", {sum}}}};
  Batch batch = generate_batch(1, 0);
  batch.kernels.push_back(
      {.slots = {u32, u32}, .body = {Kind::fixed, {}, "\nEACH(@)", {statements}}});

  const std::string report =
      describe(shrink({.seed = 1, .build = {&target_named("gfx942"), 2}, .batch = batch}, 50));
  CHECK_THAT(report, test::contains("gfx942 -O2: slot 1 (u32), item 0, element 0: expected 0x10"));
  CHECK_THAT(report, test::contains("EACH(\nKEEP(u32, 1, (u32)sizeof(long double));)"));
}

TEST_CASE("a NaN equals any NaN and nothing else, and zeros keep their signs") {
  const Kernel kernel{.slots = {Type::named("f16")}};
  const auto equal = [&](std::uint16_t a, std::uint16_t b, Nans nans) {
    const auto holding = [](std::uint16_t bits) {
      Result result{{static_cast<char>(bits), static_cast<char>(bits >> 8)}};
      result.slots.resize(kSlotBytes);
      return result;
    };
    return !compare(kernel, holding(a), holding(b), nans);
  };
  CHECK(equal(0x7e00, 0xfc01, Nans::all_equal));
  CHECK_FALSE(equal(0x7e00, 0xfc01, Nans::by_bits));
  CHECK_FALSE(equal(0x7e00, 0x7c00, Nans::all_equal));
  CHECK_FALSE(equal(0x0000, 0x8000, Nans::all_equal));
}

}  // namespace wavecheck::differential
