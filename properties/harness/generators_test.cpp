#include "harness/generators.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/data.hpp"
#include "harness/sampling.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::harness {
namespace {

using test::contains;

TEST_CASE("settings name what is missing or of the wrong type") {
  Settings settings{{"dtype", "fp16"}, {"tile", 4}, {"index", true}};
  settings.set("tile", 8);
  CHECK(to_text(settings) == "dtype=fp16 tile=8 index=true");
  CHECK(settings.integer_or("gap", 3) == 3);
  CHECK_THROWS_WITH(settings.integer("gap"), "'gap' is not set");
  CHECK_THROWS_WITH(settings.flag("tile"), "'tile' must be true or false, not '8'");
}

TEST_CASE("settings are read as they are printed") {
  CHECK(parse_settings(" dtype=fp16  tile=-8\tindex=true\r\n") ==
        Settings{{"dtype", "fp16"}, {"tile", -8}, {"index", true}});
  for (const char* text : {"tile", "tile=", "=8"})
    CHECK_THROWS_WITH(parse_settings(text), contains("name=value"));
  CHECK_THROWS_WITH(parse_settings("a=1 a=2"), "'a' is set twice");
}

TEST_CASE("a plain fp8 is FNUZ on gfx942 alone, and a pinned one stays what it is") {
  const Config plain{{"dtype", "fp8"}, {"out_dtype", "bf8"}};
  const Config pinned = with_formats_pinned(plain, machine_for(target_named("gfx942")));
  CHECK(to_text(pinned) == "dtype=fp8_fnuz out_dtype=bf8_fnuz");
  CHECK(with_formats_pinned(pinned, nvidia_machine()) == pinned);
  CHECK(to_text(with_formats_pinned(plain, machine_for(target_named("gfx90a")))) ==
        "dtype=fp8_ocp out_dtype=bf8_ocp");
}

TEST_CASE("integers stay in their range and crowd at its edges") {
  const auto problems = problems_in({{{"n", 1, 1000, 64}}});
  std::map<std::int64_t, int> drawn;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) ++drawn[problems(seed).value().integer("n")];
  CHECK(drawn.begin()->first == 1);
  CHECK(drawn.rbegin()->first == 1000);
  // Drawn evenly, each would come once.
  for (const int edge : {1, 63, 64, 65, 1000}) CHECK(drawn[edge] > 20);
  CHECK(drawn.size() > 200);
}

TEST_CASE("a problem shrinks to the least one that is valid and still fails") {
  const auto is_valid = [](const Problem& p) { return p.integer("window") <= p.integer("length"); };
  const auto fails = [](const Problem& p) { return p.integer("window") >= 5; };
  const auto problems =
      problems_in({{{"length", 1, 90}, {"window", 1, 9}, {"gap", 2, 50, 1, 2}}, is_valid});
  int shrunk = 0;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const rc::Shrinkable<Problem> problem = problems(seed);
    CHECK(is_valid(problem.value()));
    CHECK(problem.value().integer("gap") % 2 == 0);
    if (!fails(problem.value())) continue;
    ++shrunk;
    CHECK(to_text(rc::shrinkable::findLocalMin(problem, fails).first) == "length=5 window=5 gap=2");
  }
  CHECK(shrunk > 5);
}

TEST_CASE("a smaller tensor keeps the values of a larger one") {
  const Codes large = generate_data({number::kFp32, {3, 4}}, Data::any_bits, 7);
  CHECK(generate_data({number::kFp32, {2, 2}}, Data::any_bits, 7) ==
        Codes{large[0], large[1], large[4], large[5]});
  CHECK(generate_data({number::kFp32, {3, 4}}, Data::any_bits, 8) != large);
}

TEST_CASE("extreme data holds NaN, infinities, zeros, subnormals and the largest numbers") {
  const auto distinct_codes = [](const number::Format& format) {
    Codes codes = generate_data({format, {500}}, Data::extremes, 1);
    std::ranges::sort(codes);
    codes.erase(std::unique(codes.begin(), codes.end()), codes.end());
    return codes;
  };
  CHECK(distinct_codes(number::kFp16) ==
        Codes{0, 1, 0x7bff, 0x7c00, 0x7e00, 0x8000, 0x8001, 0xfbff, 0xfc00});
  CHECK(distinct_codes(number::kInt8) == Codes{0, 1, 0x7f, 0x80, 0x81, 0xff});
}

TEST_CASE("sampled configs are valid and distinct, and use every value that can be used") {
  const Family family{
      .space = {{"a", {1, 2, 3, 4, 9}}, {"b", {1, 2, 3, 4}}},
      .refusal = [](const Config& config, const Machine&) -> std::optional<Refusal> {
        if (config.integer("a") > config.integer("b")) return Refusal{"order"};
        return std::nullopt;
      }};
  const Machine& machine = machine_for(target_named("gfx942"));
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    // Eight values can be used. The first config uses two, and each later one at least one more.
    std::string text;
    for (const Config& config : sample_configs(family, machine, 7, seed)) text += to_text(config);
    for (const char* use : {"a=1", "a=2", "a=3", "a=4 b=4", "a=1 b=1", "b=2", "b=3"})
      CHECK_THAT(text, contains(use));
    CHECK_THAT(text, !contains("a=9"));
  }
  CHECK(sample_configs(family, machine, 100, 1).size() == 10);
}

}  // namespace
}  // namespace wavecheck::harness
