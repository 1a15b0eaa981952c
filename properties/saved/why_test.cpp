// `why` and `show launch`.
#include "properties/saved/saving.hpp"

namespace wavecheck::test {
namespace {

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

TEST_CASE("why names the store, and the writes to LDS that it came from") {
  const Saved saved("first_lanes", {"--arch", "gfx942"}, GENERATE(LAUNCHES, LAUNCHES_O0));
  const auto answer =
      wavecheck({"why", saved.file(), GENERATE("arg0", "hipMalloc #1", "hipMalloc#1"), "20"});
  INFO(answer.errors);
  CHECK(answer.status == 0);
  CHECK_THAT(answer.output, contains("at offset 20 holds 64") && contains(line_marked("store")) &&
                                contains("workgroup (0,0,0), wave 0, lane 5 wrote 64") &&
                                contains(line_marked("add")) && contains(line_marked("share")) &&
                                contains("wave 0, lane 0 wrote 0 ") && contains(" to LDS + 0") &&
                                contains("wave 1, lane 0 wrote 64 ") && contains(" to LDS + 4"));
  const std::string shallow = wavecheck({"why", saved.file(), "arg0", "20", "--depth", "1"}).output;
  CHECK_THAT(shallow, !contains(line_marked("share")) && contains("--depth 1 leaves out"));
}

TEST_CASE("why follows shuffles back to exactly the inputs of a sum") {
  const Saved saved("sum_of_eight", {"--arch", GENERATE("gfx942", "gfx1201")});
  const std::string answer =
      wavecheck({"why", saved.file(), "arg1", "41", "--values", "20"}).output;
  INFO(answer);
  CHECK_THAT(answer, contains("at offset 40 holds 100 (fp32") && contains(line_marked("shuffle")));
  CHECK(count_of(answer, ", an input") == 8);
  for (int lane = 8; lane < 16; ++lane)
    CHECK_THAT(answer, contains("read " + std::to_string(lane + 1) + " from arg0 + " +
                                std::to_string(4 * lane) + ","));
}

TEST_CASE("why finds the format of an element in a wide store") {
  const std::string format = GENERATE("fp16", "bf16");
  const Saved saved(format, {"--arch", GENERATE("gfx942", "gfx1201")});
  CHECK_THAT(wavecheck({"why", saved.file(), "arg1", "18"}).output,
             contains("at offset 18 holds 9 (" + format) && contains("read 3 from arg0 + 8"));
}

TEST_CASE("why follows atomics through the workgroups") {
  const Saved saved("accumulate");
  const std::string answer = wavecheck({"why", saved.file(), "arg1", "0"}).output;
  CHECK_THAT(answer, contains("holds 7") && contains("written 2 times before") &&
                         contains("from arg0 + 0") && contains("from arg0 + 8") &&
                         contains("from arg0 + 16"));
}

TEST_CASE("why says what nothing wrote") {
  const Saved saved("unwritten");
  CHECK_THAT(wavecheck({"why", saved.file(), "arg1", "0"}).output,
             contains("which nothing had written"));
  CHECK_THAT(wavecheck({"why", saved.file(), "arg0", "8"}).output,
             contains("did not write the 4 bytes at arg0 + 8"));
}

TEST_CASE("why refuses a bad question, and names what there is") {
  const Saved saved("gather");
  const auto [buffer, offset, message] = GENERATE(table<std::string, std::string, std::string>({
      {"arg0", "0", "it has arg0+8 (hipMalloc #3), arg0+16 (hipMalloc #5)"},
      {"arg0+16", "128", "which has 128 bytes"},
      {"arg0+16", "five", "not a number"},
  }));
  const auto answer = wavecheck({"why", saved.file(), buffer, offset});
  CHECK(answer.status == 2);
  CHECK_THAT(answer.errors, contains(message));
}

TEST_CASE("show launch finds the tile and its encoding") {
  const Saved saved("transpose");
  const std::string encoding =
      "tile_distribution_encoding<sequence<>, tuple<sequence<8, 2, 2>, sequence<32>>, "
      "tuple<sequence<1>, sequence<1, 2>>, tuple<sequence<1>, sequence<2, 0>>, sequence<1>, "
      "sequence<0>>";
  const auto shown = wavecheck({"show", "launch", saved.file(), "arg1", "--json"});
  CHECK_THAT(shown.output,
             contains("\"shape\": [32,32]") && contains("\"stride\": 64") && contains(encoding));
  CHECK(wavecheck({"show", "launch", saved.file(), "arg1", "--at", "0,32", "--same-as", encoding})
            .status == 0);
  CHECK(wavecheck({"show", "launch", saved.file(), "arg0", "--reads", "--same-as", encoding})
            .status == 0);

  const auto other =
      wavecheck({"show", "launch", saved.file(), "arg1", "--same-as", "v_mfma_f32_32x32x8_f16:c"});
  CHECK(other.status == 1);
  CHECK_THAT(other.output,
             contains("element (1, 0) belongs to wave 0, lane 0, but wave 0, lane 32"));

  const std::string picture = saved.path("tile.svg");
  CHECK(wavecheck({"show", "launch", saved.file(), "arg1", "--tile", "32x64", "--svg", picture})
            .status == 0);
  CHECK_THAT(toolchain::read_file(picture), contains("workgroups, numbered"));
  CHECK(wavecheck({"show", "launch", saved.file(), "arg1", "--tile", "33x64"}).status == 2);
  CHECK_THAT(wavecheck({"show", "launch", saved.file(), "arg0"}).errors,
             contains("does not write"));
}

TEST_CASE("show launch finds a swizzle for a conflict in LDS") {
  const Saved saved("transpose");
  CHECK_THAT(wavecheck({"show", "launch", saved.file(), "lds", "--json"}).output,
             contains("\"swizzle\": \"byte ^ (byte / 128 % 32 * 4)\"") &&
                 contains("\"conflicts_with_it\": 0") && contains(line_marked("column")) &&
                 contains("\"ways\":32"));
}

}  // namespace
}  // namespace wavecheck::test
