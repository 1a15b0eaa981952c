#include "harness/compare.hpp"

#include <limits>

#include "model/number/rounding.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::harness {
namespace {

using test::contains;
using Values = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Two rows of two floats with a gap between them, after a job that wrote `written` there.
struct Finished {
  explicit Finished(const Values& written) {
    Codes codes;
    for (const double value : written) codes.push_back(number::encode(tensor.format, value));
    write_codes(after[0], tensor, codes);
  }

  [[nodiscard]] std::string against(Values values, std::vector<Bound> bounds = {}) const {
    const std::vector<Expectation> expected{{0, tensor, std::move(values), std::move(bounds)}};
    return compare(job, after, expected).value_or("equal");
  }

  Tensor tensor{number::kFp32, {2, 2}, {3, 1}};
  Job job{.buffers = {make_buffer("out", tensor, 0), make_buffer("in", tensor, 0)}};
  std::vector<Buffer> after = job.buffers;
};

TEST_CASE("elements lie where the strides say, and the filler between them") {
  const Tensor tensor{number::kInt8, {2, 2}, {1, 3}};
  Buffer buffer = make_buffer("t", tensor, 9);
  write_codes(buffer, tensor, Codes{1, 2, 3, 0xff});
  CHECK(buffer.size == 5);
  CHECK(read_codes(buffer, {number::kInt8, {5}, {1}}) == Codes{1, 3, 9, 2, 0xff});
  CHECK(read_values(buffer, tensor) == Values{1, 2, 3, -1});
  CHECK_THROWS_WITH(read_codes(buffer, {number::kInt8, {6}, {1}}), contains("buffer t"));
}

TEST_CASE("a tensor of gigabytes costs only its elements") {
  const Tensor tensor{number::kFp16, {2, 3}, {std::int64_t{1} << 32, 1}};
  const Buffer buffer = make_buffer("t", tensor, 0);
  CHECK(buffer.size == (std::uint64_t{1} << 33) + 6);
  REQUIRE(buffer.pieces.size() == 2);
  CHECK(buffer.pieces[1].offset == std::uint64_t{1} << 33);
  CHECK(buffer.pieces[1].bytes.size() == 6);
}

TEST_CASE("an exact comparison sees the sign of zero, and takes any NaN for a NaN") {
  const Finished run({1, -kNan, -0.0, kInfinity});
  CHECK(run.against({1, kNan, -0.0, kInfinity}) == "equal");
  CHECK(run.against({1, kNan, 0.0, kInfinity}) ==
        "out: 1 of 4 elements differ from the reference\n  out[1][0] is -0, not 0\n");
  CHECK_THAT(run.against({kNan, 2, -0.0, kInfinity}), contains("2 of 4"));
}

TEST_CASE("a bound admits what lies between its ends, but no NaN or infinity") {
  const std::vector<Bound> bounds{{1, 2}, {-9, 9}, {-9, 9}, {kInfinity, kInfinity}};
  CHECK(Finished({1, 2, 9, kInfinity}).against({1.5, 2, 3, kInfinity}, bounds) == "equal");
  CHECK_THAT(Finished({0.5, kNan, kInfinity, kInfinity}).against({1.75, 2, 3, 4}, bounds),
             contains("3 of 4") && contains("out[0][0] is 0.5, not 1.75 (from 1 to 2)"));
}

TEST_CASE("a bound of NaNs admits only NaN, and one of some NaNs anything") {
  CHECK(Bound::spanning(Values{kNan, kNan}).admits(kNan));
  CHECK_FALSE(Bound::spanning(Values{kNan, kNan}).admits(0));
  CHECK(Bound::spanning(Values{kNan, 1}).admits(7));
}

TEST_CASE("a mismatch comes with its owners, and with a map") {
  const Tensor tensor{number::kInt8, {2, 130}, {130, 1}};
  const Job job{.buffers = {make_buffer("out", tensor, 0)}};
  std::vector<Expectation> expected{
      {0, tensor, Values(260), {}, [](auto at) { return Owner{at[0], at[1] / 64, at[1] % 64}; }}};
  for (const std::size_t element : {3U, 4U, 5U, 6U, 259U}) expected[0].values[element] = 1;
  CHECK_THAT(*compare(job, job.buffers, expected),
             contains("  out[1][129] is 0, not 1 (workgroup 1, wave 2, lane 1)\n"
                      "  where, as 2 x 130 in blocks of 1 x 3:\n"
                      "    .#+.........................................\n"
                      "    ...........................................#\n"));
}

TEST_CASE("a write between the elements or into an input is a mismatch") {
  Finished run({1, 2, 3, 4});
  run.after[0].pieces[0].bytes[9] = std::byte{1};
  run.after[1].pieces[0].bytes[0] = std::byte{1};
  CHECK(run.against({1, 2, 3, 4}) ==
        "out: 1 of the bytes outside the output changed, the first at offset 9\n"
        "in: 1 of the bytes outside the output changed, the first at offset 0\n");
}

TEST_CASE("a reference of another size is refused") {
  CHECK_THROWS_WITH(Finished({1, 2, 3, 4}).against({1, 2, 3}), contains("extents of out"));
}

}  // namespace
}  // namespace wavecheck::harness
