#include "model/layout/tile/encoding_text.hpp"
#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::layout {
namespace {

using test::contains;

const Encoding kMfmaResult{{}, {{4, 2, 4}, {32}}, {{{1, 1}, {2, 0}}}, {{1, 0}, {1, 2}}};

const std::string kAsJson = R"({"RsLengths": [], "HsLengthss": [[4, 2, 4], [32]],
  "Ps2RHssMajor": [[1, 2]], "Ps2RHssMinor": [[1, 0]], "Ys2RHsMajor": [1, 1], "Ys2RHsMinor": [0, 2]})";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

Encoding read(const std::string& text, const Definitions& definitions = {},
              std::string_view choice = "") {
  return read_distribution(text, definitions, choice).encoding();
}

std::int64_t value_of(const std::string& text) {
  return Expression(text).evaluate([](const std::string& name) { return std::ssize(name); });
}

TEST_CASE("a distribution maps both ways") {
  const Distribution result(kMfmaResult);
  CHECK(result.lengths() == Index{32, 32});
  CHECK(result.element({37, 9}) == Index{21, 5});
  CHECK(result.y_of(9) == Index{2, 1});
  CHECK(result.holders({21, 5}) == std::vector<Holder>{{37, 9}});
  CHECK(transposed(result).element({37, 9}) == Index{5, 21});
  CHECK_THROWS_WITH(result.element({64, 0}), contains("thread is 64"));
  CHECK_THROWS_WITH(result.holders({32, 0}), contains("(32, 0) is not a coordinate"));
}

TEST_CASE("equivalence ignores how digits are split") {
  const Distribution result(kMfmaResult);
  CHECK(equivalent(
      result,
      Distribution(
          {{1}, {{2, 2, 2, 4}, {4, 8}}, {{{1, 2}, {2, 0}, {2, 1}}}, {{1, 0}, {1, 1}, {1, 3}}})));
  CHECK(!equivalent(result, Distribution({{}, kMfmaResult.h, kMfmaResult.p, {{1, 2}, {1, 0}}})));
  CHECK(!equivalent(result, Distribution({{}, kMfmaResult.h, {{{2, 0}, {1, 1}}}, kMfmaResult.y})));
  CHECK(
      !equivalent(result, Distribution({{}, kMfmaResult.h, {{{1, 1}}, {{2, 0}}}, kMfmaResult.y})));
}

TEST_CASE("a malformed encoding names the digit") {
  const auto with_ys = [](std::vector<Digit> y) {
    return Distribution({{1}, kMfmaResult.h, kMfmaResult.p, std::move(y)});
  };
  CHECK_THROWS_WITH(with_ys({{1, 0}}),
                    "digit (1,2) of axis 0 has radix 4, but no P or Y supplies it");
  CHECK_THROWS_WITH(with_ys({{1, 0}, {1, 1}}),
                    "digit (1,1) of axis 0 is supplied twice, by P0 and by Y1");
  CHECK_THROWS_WITH(with_ys({{1, 3}}), "Y0 supplies digit (1,3) of axis 0, which has 3 digits");
  CHECK_THROWS_WITH(with_ys({{3, 0}}), "Y0 supplies digit (3,0), but the majors go from 0 to 2");
  CHECK_THROWS_WITH(with_ys({{0, 0}}), "Y0 supplies digit (0,0) of R, but only a P can replicate");
  CHECK_THROWS_WITH(Distribution({{}, {{0}}, {}, {{1, 0}}}),
                    contains("radix of digit (1,0) of axis 0 is 0"));
  CHECK_THROWS_WITH(Distribution({{}, {{1LL << 40}}, {}, {{1, 0}}}),
                    contains("elements in a thread"));
}

TEST_CASE("distributions match Composable Kernel's tables") {
  const auto folder = test::oracle("distributions");
  if (!folder) return;
  const std::string encodings = toolchain::read_file(*folder / "encodings.json");
  const auto named = [&](const std::string& name) {
    return read_distribution(encodings, {}, name);
  };
  std::size_t rows = 0;
  for (const auto& file : std::filesystem::directory_iterator(*folder)) {
    if (file.path().extension() != ".csv") continue;
    CAPTURE(file.path());
    const Distribution distribution = named(file.path().stem());
    for (const test::CsvRow& row : test::read_csv(file.path())) {
      Index x, y;
      for (const auto& [column, cell] : row)
        if (column[0] == 'x' || column[0] == 'y')
          (column[0] == 'x' ? x : y).push_back(std::stoll(cell));
      const Holder holder{
          std::stoll(row.at("warp")) * distribution.lanes() + std::stoll(row.at("lane")),
          std::stoll(row.at("d"))};
      const std::vector<Holder> holders = distribution.holders(x);
      REQUIRE(distribution.element(holder) == x);
      REQUIRE(distribution.y_of(holder.slot) == y);
      REQUIRE(std::count(holders.begin(), holders.end(), holder) == 1);
      ++rows;
    }
  }
  CHECK(rows > 0);

  const Distribution two_by_two({{2}, {{2, 2}, {2}}, {{{1, 1}, {0, 0}}}, {{1, 0}, {2, 0}}});
  CHECK(embed(two_by_two, named("warp_32x32x8_f16_a")).encoding() ==
        named("block_a_128x16_2x2warps").encoding());
  CHECK(reduce(named("pool_128x32_2x2_32x8_2x2"), {1}).encoding() ==
        named("pool_128x32_2x2_32x8_2x2_reduced").encoding());
}

TEST_CASE("JSON is read as people save it") {
  CHECK(read(kAsJson) == kMfmaResult);
  CHECK(read("\xEF\xBB\xBF// the result\r\n" + kAsJson + "\r\n\r\n") == kMfmaResult);
  CHECK(read(replaced(kAsJson, "32", "32.0")) == kMfmaResult);
  const std::string list = "[{}, " + replaced(kAsJson, "{", R"({"name": "c", )") + "]";
  CHECK(read(list, {}, "c") == kMfmaResult);
  CHECK(read(list, {}, "2") == kMfmaResult);
  CHECK_THROWS_WITH(read(list), contains("#2  entry 2: c"));
  CHECK_THROWS_WITH(read(list, {}, "1"), "entry 1: the key \"RsLengths\" is missing");
  CHECK_THROWS_WITH(read(replaced(kAsJson, "32", "32.5")), contains("HsLengthss[1] holds 32.5"));
  CHECK_THROWS_WITH(read(replaced(kAsJson, "[0, 2]", "[0]")),
                    contains("majors of the Ys number 2"));
  CHECK_THROWS_WITH(read(replaced(kAsJson, "Ys2RHsMinor", "RsLengths")), contains("appears twice"));
  CHECK_THROWS_WITH(read(std::string(100000, '[')), contains("nests deeper"));
  CHECK_THROWS_WITH(read(""), contains("is empty"));
  CHECK_THROWS_WITH(read(replaced(kAsJson, "32", "32,")),
                    contains("nor JSON: parse error at line 1"));
}

TEST_CASE("C++ is read from a kernel") {
  const std::string kernel = R"(
    static constexpr index_t kRows = Shape::kM;  // tile_distribution_encoding<junk>
    void other() { constexpr int kRows = 7; }
    #if WIDE
    constexpr index_t M2 = 16 / sizeof(float), unused = 1;
    #else
    constexpr index_t M2 = 8 / sizeof(T);
    using Result = ck_tile::tile_distribution_encoding<sequence<>, /* H */ \
        tuple<sequence<kRows / (2 * M2), 2, M2>, sequence<1 << 5>>,
        tuple<sequence<1, 2>>, tuple<sequence<1, 0>>, sequence<1, 1>, sequence<0, 2>>;
    #endif
    using Late = tile_distribution_encoding<sequence<>, tuple<sequence<M2>>, tuple<>, tuple<>,
                                            sequence<1>, sequence<0>>;)";
  const Definitions values{{"kM", 32}, {"sizeof(T)", 2}};
  CHECK(read(kernel, values, "Result") == kMfmaResult);
  CHECK(read(kernel, {{"kRows", 32}, {"M2", 4}}, "1") == kMfmaResult);
  CHECK_THROWS_WITH(read(kernel, values), contains("#2  line 12: Late"));
  CHECK_THROWS_WITH(read(kernel, {}, "Result"),
                    contains("line 8: no value is known for Shape::kM, sizeof(T)"));
  CHECK_THROWS_WITH(read(kernel, values, "Late"), contains("no value is known for M2"));
  CHECK_THROWS_WITH(read(to_cpp(kMfmaResult).substr(0, 60)), contains("cut short"));
  CHECK_THROWS_WITH(read("tile_distribution_encoding<sequence<>>"),
                    contains("takes 6 arguments, not 1"));
}

TEST_CASE("C++ is read from a compiler's message") {
  const std::string type =
      "ck_tile::tile_distribution_encoding<ck_tile::sequence<>, "
      "ck_tile::tuple<ck_tile::sequence<4, 2, 4>, "
      "ck_tile::sequence<32> >, ck_tile::tuple<ck_tile::sequence<1, 2> >, "
      "ck_tile::tuple<ck_tile::sequence<1, 0> >, "
      "ck_tile::sequence<1, 1>, ck_tile::sequence<0, 2> >";
  CHECK(read("[1/2] Building\nsrc//a.hpp:3:1: error: no member in 'tile<" + type + ">' (aka '" +
             type + "')\n    3 | tile_distribution_encoding<sequence<N>,\n") == kMfmaResult);
  CHECK(read("\x1b[1ma.hpp:3:1: \x1b[0;1;31merror: \x1b[0m" +
             replaced(type, "32", "\x1b[36m32\x1b[0m")) == kMfmaResult);
  CHECK(read("constexpr\xc2\xa0int N = 32; // lanes\r" + replaced(type, "32", "N")) == kMfmaResult);
  CHECK_THROWS_WITH(read("a.hpp:3:1: error: 'tile_distribution_encoding<[2 * ...], sequence<1>>'"),
                    contains("-fno-elide-type"));
}

TEST_CASE("expressions follow C") {
  CHECK(value_of("1 + 2 * 3 << 1 ^ 1") == 15);
  CHECK(value_of("20 - 5 - 3") == 12);
  CHECK(value_of("-7 / 2 * 10 + -7 % 2") == -31);
  CHECK(value_of("0 && 1 / 0 || ~0 < 0 ? 0x10u : 1 / 0") == 16);
  CHECK(value_of("std::min(9 // 2, max(abc, !1)) | 8 & 12") == 11);
  CHECK(value_of("(1 <= 1) + (2 >= 3) + (1 != 2) + (2 == 2) + (3 > 2) + (16 >> 2)") == 8);
  CHECK(value_of("tl.cdiv(9, 4) + ck_tile::integer_divide_ceil(8, 4)") == 5);
  CHECK_THROWS_WITH(value_of("1 % 0"), contains("divided by zero"));
  CHECK_THROWS_WITH(value_of("1 << 62 << 1"), contains("overflows"));
  CHECK_THROWS_WITH(value_of("010"), contains("leading zero"));
  CHECK_THROWS_WITH(value_of("1 2"), contains("expected an operator at '2'"));
  CHECK_THROWS_WITH(value_of(std::string(100000, '(')), contains("nests deeper"));
}

TEST_CASE("a hidden constant is not mistaken for the outer one") {
  const auto length = [](const std::string& before, const std::string& after) {
    return read_distribution("constexpr int M = 8;\n" + before +
                             "tile_distribution_encoding<sequence<>, tuple<sequence<M>>, tuple<>, "
                             "tuple<>, sequence<1>, sequence<0>>" +
                             after)
        .lengths()
        .front();
  };
  CHECK(length("void f() { constexpr int M{4}; return ", "{}; }") == 4);
  CHECK(length("template <int M> void f() {} using E = ", ";") == 8);
  CHECK(length("template <int M> void f(); using E = ", ";") == 8);
  CHECK(length("template <int N = M> using E = ", ";") == 8);
  for (const char* before :
       {"template <class T = pair<A, B>, int M = 2> auto f(T = {}) { g(); return ",
        "template <int M> using E = ",
        "void f() {\n#if A\nconstexpr int M = 2;\n#else\nconstexpr int M = 4;\n#endif\nreturn ",
        "void f() {\n#  if A\nconstexpr int M = 2;\n#  endif\nreturn "})
    CHECK_THROWS_WITH(length(before, "{}; }"), contains("no value is known for M"));
}

}  // namespace
}  // namespace wavecheck::layout
