// The property can fail: each test plants one fault in a copy of the kernel's source.
#include "properties/harness/families/built_in.hpp"
#include "properties/harness/verify.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::harness {
namespace {

using test::contains;

constexpr const char* kKernel = "device/pooling/max_pool.hpp";

Family pooling_with(const std::string& header, std::string_view right, std::string_view wrong) {
  Family family = family_named("pooling");
  std::string& text = family.headers.at(header);
  const std::size_t place = text.find(right);
  REQUIRE(place != std::string::npos);
  text.replace(place, right.size(), wrong);
  return family;
}

Verification failed(const Family& family, const Plan& plan = {}) {
  const Verification verification = verify(family, target_named("gfx942"), plan);
  REQUIRE(verification.counterexample);
  return verification;
}

TEST_CASE("an ignored dilation is caught, shrunk and replayed") {
  const Family family = pooling_with(kKernel, "tap * axis.dilation", "tap");
  const Verification first = failed(family);
  const Counterexample& found = *first.counterexample;
  INFO(to_text(found));
  CHECK(found.failure.kind == Failure::Kind::mismatch);
  CHECK_THAT(found.failure.report, contains("differ from the reference") && contains("lane 0"));

  // What is left is one window with two taps, a dilation of 2, and nothing else of note.
  const Problem& problem = found.shrunk.problem;
  CHECK(problem.integer("dilation_h") * problem.integer("dilation_w") == 2);
  CHECK(problem.integer("Y") * problem.integer("X") == 2);
  CHECK(problem.integer("N") * problem.integer("C") == 1);
  CHECK(problem.integer("H") * problem.integer("W") <= 3);

  const Verification replay = failed(family, {.cases = first.cases, .threads = 1});
  CHECK(replay.cases == first.cases);
  CHECK(to_text(*replay.counterexample) == to_text(found));
}

TEST_CASE("a tie that goes to the first tap is caught, in a layout where that matters") {
  const Counterexample found =
      *failed(pooling_with(kKernel, " || offset < best_offset", "")).counterexample;
  INFO(to_text(found));
  CHECK(found.failure.kind == Failure::Kind::mismatch);
  CHECK(found.shrunk.problem.integer("in_order") != 0);
}

TEST_CASE("a NaN that is not propagated is caught") {
  const Counterexample found =
      *failed(pooling_with(kKernel, "return kPropagateNan &&", "return false &&")).counterexample;
  CHECK(found.shrunk.config.flag("propagate_nan"));
  CHECK_THAT(found.failure.report, contains("not nan") || contains("not -nan"));
}

TEST_CASE("a vector load past the last channel is a finding with its source line") {
  const Counterexample found =
      *failed(pooling_with("device/vector.hpp", "moves_whole(source, count)",
                           "moves_whole(source, kSize)"))
           .counterexample;
  CHECK(found.failure.kind == Failure::Kind::finding);
  CHECK_THAT(found.failure.report, contains("device/vector.hpp:") && contains("out-of-bounds"));
}

TEST_CASE("a kernel that traps fails its case") {
  const Counterexample found =
      *failed(pooling_with(kKernel, "if (n >= a.batch) return;",
                           "if (n >= a.batch) return; if (n == 1) __builtin_trap();"))
           .counterexample;
  CHECK(found.failure.kind == Failure::Kind::abort);
  CHECK(found.shrunk.problem.integer("N") == 2);
}

}  // namespace
}  // namespace wavecheck::harness
