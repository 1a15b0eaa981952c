#include "fuzz/space/kernel_name.hpp"
#include "fuzz/space/space_file.hpp"
#include "properties/fuzz/folder.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::fuzz {
namespace {

using test::contains;
using Values = std::vector<Value>;

SpaceFile file_of(const std::string& json) {
  const test::Folder folder;
  SpaceFile file = read_space_file(folder.file("space.json", json));
  std::vector<std::string> names = file.space.names();
  for (const std::string& name : file.problems.names()) names.push_back(name);
  file.constraints.bind(target_named("gfx942"), names);
  return file;
}

Space space_in(const std::string& json) { return file_of(json).space; }

Values values_of(const std::string& parameter) {
  const Space space = space_in(R"({"tile_config": {"x": )" + parameter + "}}");
  Values values;
  for (std::uint64_t i = 0; i < space.axes.at(0).size(); ++i) values.push_back(space.axes[0][i]);
  return values;
}

}  // namespace

TEST_CASE("a parameter is a list or a range, less what it excludes") {
  CHECK(values_of(R"({"values": [4, true, "a", 4, 0.5]})") == Values{4, true, "a", "0.5"});
  CHECK(values_of(R"({"min": 64, "max": 256, "step": 256})") == Values{64});
  CHECK(values_of(R"({"min": -2, "max": 10, "step": 3, "exclude": [-2, 4, 5, 7, 99]})") ==
        Values{1, 10});
  CHECK(values_of(R"({"values": [1, 2], "min": 5, "max": 6, "exclude": [1]})") == Values{2});
  CHECK(values_of(R"({"values": [1, 2], "exclude": ["1"]})") == Values{2});
  CHECK(values_of("[1, 2]") == Values{1, 2});
  CHECK(values_of("7") == Values{7});
}

TEST_CASE("a file as an editor saves it is the same space") {
  const Space space = space_in(
      "\xef\xbb\xbf// tiles\r\n{\"trait_config\": {\"b\": [1, 2]}, /* first */\r\n"
      "\"_comment\": 1, \"_comment\": 2, \"tile_config\": {\"a\": [3, 4]}}\r\n\r\n");
  CHECK(space.count() == 4);
  CHECK(harness::to_text(space.config_at(space.point_numbered(1))) == "a=3 b=2");
}

TEST_CASE("a file in UTF-16 is the same space") {
  std::string little = "\xff\xfe", big = "\xfe\xff";
  for (const char letter : std::string(R"({"a": [3, 4]})")) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  CHECK(space_in(little).config_at({1}) == Config{{"a", 4}});
  CHECK(space_in(big).config_at({1}) == Config{{"a", 4}});
  CHECK_THROWS_WITH(space_in(little.substr(2)), contains("UTF-16 without a byte-order mark"));
}

TEST_CASE("a constraint is read as C reads it") {
  const Config values{{"A", 12}, {"order", "4"}, {"T", "fp16"}, {"F", false}};
  for (const char* text :
       {"2 + 3 * 4 == 14", "A - 4 - 2 == 6", "A / 5 * 5 + A % 5 == A", "-7 / 2 == -3",
        "1 << 2 + 1 == 8", "(A & 4 | 1 ^ 3) == 6", "A > 1 == order > 1", "order == 4", "!F && A",
        "T == 'fp16' and T != \"bf16\"", "T != 3", "not A < 5", "F or A >= 0xc",
        "(F ? 1 : A < 5 ? 2 : 3) == 3", "min(A, order) + max(A, 20) == 24", "A || 1 / F",
        "F\u00a0== false"}) {
    INFO(text);
    CHECK(Expression(text).holds_for(values));
  }
  for (const char* text : {"A <= 11", "A & 4 == 4", "T == 'fp'", "A % F == 0", "F && T + 1"}) {
    INFO(text);
    CHECK_FALSE(Expression(text).holds_for(values));
  }
  for (const char* text : {"", "A = 1", "1 < A < 8", "(A", "A 1", "'open", "1.5 < A", "T + 1", "T",
                           "1 << 63", "A ? 1", "99999999999999999999"})
    CHECK_THROWS_AS(Expression(text).holds_for(values), std::invalid_argument);
  CHECK_THROWS_WITH(Expression(std::string(100, '(')), contains("more than 64 levels"));
}

TEST_CASE("problems meet their constraints, crowd at the tiles' edges and become arguments") {
  const SpaceFile file = file_of(R"({"TILE": 48,
      "problems": {"m": {"min": 1, "max": 9999}, "n": {"min": 1, "max": 9999}, "k": [1, 2]},
      "arguments": ["-shape={m}x{n}", "{k}", "{TILE}", "{}"], "constraints": "m % TILE == 0"})");
  const Config config{{"TILE", 48}};
  const std::vector<Problem> chosen = file.problems.choose(config, file.constraints, 100, 1);
  REQUIRE(chosen.size() == 100);
  int at_an_edge = 0;
  for (const Problem& problem : chosen) {
    CHECK(problem.integer("m") % 48 == 0);
    at_an_edge += (problem.integer("n") + 1) % 48 <= 2 ? 1 : 0;
  }
  CHECK(at_an_edge > 25);  // by chance, 6
  const Problem problem{{"m", 480}, {"n", 1}, {"k", 1}};
  CHECK(file.problems.arguments_for(config, problem) ==
        std::vector<std::string>{"-shape=480x1", "1", "48", "{}"});
  CHECK(file.problems.simpler_than(problem, config, file.constraints).at(0).integer("m") == 48);

  const Problems listed = file_of(R"({"A": 1, "problems": [[9, 9], [2, "x"], [3, 4]]})").problems;
  const std::vector<Problem> all = listed.choose({}, {}, 1, 1);
  REQUIRE(all.size() == 3);
  CHECK(listed.simpler_than(all[0], {}, {}) == std::vector{all[1], all[2]});
  CHECK(listed.arguments_for({}, all[1]) == std::vector<std::string>{"2", "x"});
}

TEST_CASE("a config is found in its space") {
  const Space space =
      space_in(R"({"a": {"min": 2, "max": 12, "step": 2, "exclude": [4, 10]}, "b": ["x", 3]})");
  for (std::uint64_t number = 0; number < 8; ++number)
    CHECK(space.point_of(space.config_at(space.point_numbered(number))) ==
          space.point_numbered(number));
  for (const std::int64_t a : {0, 3, 4, 14}) CHECK_FALSE(space.point_of({{"a", a}, {"b", 3}}));
  CHECK_FALSE(space.point_of({{"a", 2}}));
}

TEST_CASE("a huge space is counted without being listed") {
  const std::string million = R"({"min": 1, "max": 1000000})";
  CHECK(space_in(R"({"a": )" + million + R"(, "b": )" + million + "}").count_text() ==
        "1,000,000,000,000 configs");
  const std::string vast = R"({"min": 1, "max": 1000000000000000})";
  CHECK(space_in(R"({"a": )" + vast + R"(, "b": )" + vast + "}").count_text() ==
        "about 1.0e+30 configs");
}

TEST_CASE("a bad file is refused with its name and the key") {
  const auto refused = [](const std::string& json, const char* message) {
    CHECK_THROWS_WITH(space_in(json), contains("space.json") && contains(message));
  };
  refused(R"({"tile_config": {"m": {"min": 8, "max": 4}}})",
          "tile_config.m: the range from 8 to 4 is empty");
  refused(R"({"m": {"min": 1, "max": 4, "step": 0}})", "m.step: a step of 0");
  refused(R"({"m": {"min": 1.5, "max": 4}})", "m.min: this must be a whole number");
  refused(R"({"m": {"min": 1, "max": 4, "exclude": ["2"]}})", "m.exclude[0]: this must be a whole");
  refused(R"({"m": {"max": 4}})", "m: the key 'min' is missing");
  refused(R"({"m": {"value": [1]}})", "m.value: unknown key");
  refused(R"({"m": {"values": []}})", "m: no value is left");
  refused(R"({"m": {"values": [1, null]}})", "m.values[1]: this must be");
  refused(R"({"m": [18446744073709551615]})", "m[0]: a number must lie within");
  refused(R"({"m": 1, "m": 2})", "the key 'm' is repeated");
  refused(R"({"m": 1, "tile_config": {"m": 2}})", "m: this parameter is given twice");
  refused("{\n\"m\": [1,]}", "line 2");
  refused(R"({"m": 1, "constraints": ["m > 0", "m < n"]})", "constraints[1]: unknown name 'n'");
  refused(R"({"m": 1, "constraints": ["m = 0"]})", "constraints[0]: an operator belongs at '= 0'");
  refused(R"({"m": 1, "problems": []})", "problems: there is no problem");
  refused(R"({"m": 1, "problems": {"m": 2}})", "'m' is the name of a parameter too");
  refused(R"({"m": 1, "problems": [{"a": 1}, {"b": 1}]})", "problems[1]: each problem must have");
  refused(R"({"m": 1, "problems": {"a": 1}, "arguments": ["{b}"]})", "arguments[0]: neither");
  refused(R"({"m": 1, "problems": {"a": 1}, "arguments": ["-v"]})", "none of these has {a}");
  refused("[]", "this must be an object");
  refused("{}", "no parameter");
  refused(std::string(100, '['), "more than 16 levels");
  refused(std::string(2 << 20, ' '), "more than 1048576 bytes");
}

TEST_CASE("lesser numbers, false and earlier words are simpler") {
  using Indices = std::vector<std::uint64_t>;
  CHECK(Axis("x", {4, 1, 2}).simpler_than(0) == Indices{1, 2});
  CHECK(Axis("x", {true, false}).simpler_than(0) == Indices{1});
  CHECK(Axis("x", {"z", "a"}).simpler_than(1) == Indices{0});
  CHECK(Axis("x", {"2.5", 1, "0.5"}).simpler_than(0) == Indices{2, 1});
  const Indices far = Axis("x", {0, 1, 1'000'000}, {}).simpler_than(999'999);
  CHECK((far.size() < 32 && far.front() == 0 && far.back() == 999'998));
}

TEST_CASE("tile_engine's kernel names are read and written") {
  const std::string pool = "pool_fp16_2d_max_idx_nonan_128x1_1x1_128x1_2x1";
  const Config config = parse_kernel_name("pooling", pool).value();
  CHECK((config.flag("output_index") && config.integer("thread_tile_m") == 2));
  CHECK(kernel_name("pooling", config) == pool);
  const std::string rest =
      "_bf16_rcr_compv4_cshuffle_interwave_False_True_False_True_256x128x32_2x2x1_32x32x16";
  CHECK(kernel_name("contraction",
                    parse_kernel_name("contraction", "gemm_universal" + rest).value()) ==
        "batched_contraction" + rest);
  CHECK_FALSE(parse_kernel_name("pooling", "pool_fp16_2d_max_maybe_nonan_128x1_1x1_128x1_2x1"));
}

}  // namespace wavecheck::fuzz
