#include "model/layout/tile/descriptor.hpp"

#include "model/target/unsupported.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::layout {
namespace {

using test::contains;

constexpr std::int64_t kInvalid = -99;

Index offsets(const Descriptor& descriptor) {
  Index all;
  Index at(descriptor.lengths().size());
  do all.push_back(descriptor.offset_of(at).value_or(kInvalid));
  while (advance(at, descriptor.lengths()));
  return all;
}

TEST_CASE("each transform gives its offsets") {
  const Descriptor line = Descriptor::strided({3}, {10}), tile = Descriptor::packed({2, 3});
  CHECK(line.span() == 21);
  CHECK(offsets(line.pass_through(0)) == Index{0, 10, 20});
  CHECK(offsets(line.pad(0, 1, 1)) == Index{kInvalid, 0, 10, 20, kInvalid});
  CHECK(offsets(line.pad(0, 1, 1, PadTest::off)) == Index{-10, 0, 10, 20, 30});
  CHECK(offsets(line.left_pad(0, 1).offset(0, 5, 0)) == Index{kInvalid, 0, 10, 20, 30});
  CHECK(offsets(line.right_pad(0, 1).offset(0, 5, -1)) == Index{-10, 0, 10, 20, kInvalid});
  CHECK(offsets(line.embed(0, {2, 2}, {1, 1})) == Index{0, 10, 10, 20});
  CHECK(offsets(line.slice(0, 1, 3)) == Index{10, 20});
  CHECK(offsets(line.modulo(0, 5)) == Index{0, 10, 20, 0, 10});
  CHECK(offsets(line.replicate(1, {2})) == Index{0, 0, 10, 10, 20, 20});
  CHECK(offsets(line.insert(0, 2)) == Index{0, 10, 20, 0, 10, 20});
  CHECK(offsets(tile.freeze(1, 2)) == Index{2, 5});
  CHECK(offsets(tile.permute({1, 0})) == Index{0, 3, 1, 4, 2, 5});
  CHECK(offsets(tile.merge({1, 0}).unmerge(0, {2, 3})) == Index{0, 3, 1, 4, 2, 5});
  CHECK(offsets(tile.merge({0, 1}).offset(0, 2, 5)) == Index{5, 6});
  CHECK(offsets(Descriptor::packed({3, 4}).xor_with(0, 1)) ==
        Index{0, 1, 2, 3, 5, 4, 7, 6, 10, 11, 8, 9});
}

TEST_CASE("questions about 2^45 elements are answered") {
  const Descriptor huge =
      Descriptor::packed({3'000'001, 1'000'003, 12}).right_pad(2, 4).merge({1, 2});
  CHECK(huge.offset_of({3'000'000, 1'000'002 * 16 + 11}) == huge.span() - 1);
  CHECK(!huge.is_valid({5, 12}));
  CHECK(!huge.find_collision());
  CHECK(!huge.find_overrun());
  CHECK(huge.widest_vector(1) == 4);
  CHECK(huge.widest_vector(0) == 1);

  const Descriptor windows = Descriptor::packed({1LL << 40}).embed(0, {1LL << 39, 3}, {2, 1});
  CHECK(windows.find_collision() == std::pair(Index{0, 2}, Index{1, 0}));
  CHECK(windows.find_overrun() == Index{(1LL << 39) - 1, 2});
  // Injective, but by no rule that the proof knows.
  CHECK_THROWS_AS(Descriptor::strided({1LL << 40, 2}, {2, 3}).find_collision(), Unsupported);
  CHECK(!Descriptor::strided({100, 2}, {2, 3}).find_collision());
}

TEST_CASE("XOR leaves an axis that is no power of two") {
  CHECK(!Descriptor::packed({8, 8}).xor_with(0, 1).find_overrun());
  CHECK(Descriptor::packed({8, 6}).xor_with(0, 1).find_overrun() == Index{2, 4});
}

TEST_CASE("a descriptor refuses bad arguments") {
  const Descriptor tile = Descriptor::packed({2, 3});
  CHECK_THROWS_WITH(tile.pad(2, 1, 1), contains("no axis 2"));
  CHECK_THROWS_WITH(tile.merge({1, 1}), contains("axis 1 is named twice"));
  CHECK_THROWS_WITH(tile.unmerge(0, {2, 0}), contains("length is 0"));
  CHECK_THROWS_WITH(tile.offset_of({0, 3}), contains("not a coordinate"));
  CHECK_THROWS_WITH(tile.offset(0, 2, INT64_MAX / 2), contains("overflows 64 bits"));
  CHECK_THROWS_WITH(Descriptor::packed({1LL << 32, 1LL << 32}), contains("overflows 64 bits"));
}

}  // namespace
}  // namespace wavecheck::layout
