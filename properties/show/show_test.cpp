// `wavecheck show` as a user runs it.
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/layout/base/expression.hpp"
#include "properties/support/catch.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {
namespace {

using nlohmann::json;
using test::contains;
using Words = std::vector<std::string>;

// `line` is split at blanks, and `more` is passed as it is.
toolchain::Captured show(const std::string& line, const Words& more, int status) {
  Words words{WAVECHECK_PROGRAM, "show"};
  std::istringstream stream(line);
  for (std::string word; stream >> word;) words.push_back(word);
  words.insert(words.end(), more.begin(), more.end());
  toolchain::Captured result = toolchain::capture({words});
  CAPTURE(line, result.errors);
  REQUIRE(result.status == status);
  return result;
}

std::string text(const std::string& line, int status = 0) { return show(line, {}, status).output; }
std::string error(const std::string& line, const Words& more = {}) {
  return show(line, more, 2).errors;
}
json answer(const std::string& line, Words more = {}, int status = 0) {
  more.emplace_back("--json");
  return json::parse(show(line, more, status).output);
}

std::string picture(const std::string& line) {
  const toolchain::TemporaryDirectory folder;
  show(line + " --svg", {folder.path() / "out.svg"}, 0);
  return toolchain::read_file(folder.path() / "out.svg");
}

const std::string kLoad =
    "tile_distribution_encoding<sequence<>, tuple<sequence<M / 16, 4, 4>, sequence<16, 8>>, "
    "tuple<sequence<1>, sequence<1, 2>>, tuple<sequence<1>, sequence<2, 0>>, sequence<1, 2>, "
    "sequence<0, 1>>";

TEST_CASE("a distribution is queried and read back") {
  CHECK(
      answer("distribution -D M=128 --element 21,13", {kLoad})["holders"] ==
      R"([{"thread": 81, "wave": 1, "lane": 17, "slot": 13, "y": [1, 5], "element": [21, 13]}])"_json);
  CHECK_THAT(text("distribution v_mfma_f32_32x32x8_f16:c"), contains("21 |  32:9  33:9"));
  CHECK_THAT(error("distribution", {kLoad}), contains("no value is known for M"));
  CHECK_THAT(error("distribution missing.json"), contains("missing.json: No such file"));

  const toolchain::TemporaryDirectory folder;
  const std::string saved = folder.path() / "a#1.json";
  toolchain::write_file(saved, text("distribution mfma_f32_32x32x8f16:a --json"));
  CHECK(answer("distribution v_mfma_f32_32x32x8_f16:b --same-as", {saved})["equivalent"] == true);
  CHECK(answer("distribution v_mfma_f32_16x16x16_f16:c --same-as v_mfma_f32_16x16x16_f16:a", {},
               1)["difference"] == "slot 1 of thread 0 holds (1, 0) here, and (0, 1) in the other");
  CHECK(answer("distribution v_mfma_f32_32x32x8_f16:c --reduce 1 --thread 0")["copies"] == 32);
}

TEST_CASE("a descriptor is built from transforms") {
  const json windows = answer("descriptor 9 pad:0,1,1 embed:0,5,2,3,1 --all");
  CHECK(windows["shape"] == json{5, 3});
  CHECK(windows["same_offset"] == json{{0, 2}, {1, 0}});
  CHECK(windows["offsets"][0]["offset"].is_null());
  CHECK(windows["offsets"][7] == R"({"element": [2, 1], "offset": 4})"_json);
  CHECK(answer("descriptor 64x64 --strides 68,1")["widest_vectors"] == json{1, 4});
  CHECK_THAT(error("descriptor 9 pad:0,1"), contains("pad:AXIS,LEFT,RIGHT"));
}

TEST_CASE("a found swizzle can be given back") {
  const std::string tile = "swizzle 128x64 --read v_mfma_f32_16x16x32_f16:a ";
  CHECK(answer(tile)["target"] == "gfx950");
  CHECK(answer(tile)["conflict_free"] == false);
  CHECK(answer(tile + answer(tile + "--search")["layout"].get<std::string>())["conflict_free"] ==
        true);
  CHECK_THAT(text("swizzle 32x32 --dtype f32 --read column-wise:1 --arch gfx1201"),
             contains("assumed"));
  CHECK_THAT(error("swizzle 64x64 --xor 8,1,3"), contains("power of two"));
}

TEST_CASE("the printed offset formula is the layout") {
  for (const std::string options :
       {"", "--pad 8", "--xor 8,2,4 --pad 8,4", "--xor 8,2,8", "--xor 8,4,16 --pad 8,2"}) {
    const json report = answer("swizzle 16x32 --all " + options);
    const layout::Expression formula(report["offset"].get<std::string>());
    REQUIRE(report["vectors"].size() == 64);
    for (const json& each : report["vectors"])
      CHECK(formula.evaluate([&](const std::string& name) {
        return each["element"][name == "row" ? 0 : 1].get<std::int64_t>();
      }) == each["offset"]);
  }
}

TEST_CASE("a grid is listed and a user's remap is checked") {
  CHECK_THAT(text("grid 5x3 --wgm 2 --chiplets 2 --chunk 2"), contains("2 |  5  8  9"));
  CHECK(answer("grid 600x600")["bijection"] == true);
  CHECK(answer("grid 40000x50000 --tile 39999,49999")["workgroups"][0]["workgroup"] == 1999999999);
  const json fault =
      answer("grid 16x16 --check --remap", {"pid % 8 * (num_pid_m * num_pid_n / 8) + pid / 8"}, 1);
  CHECK(fault["failing_grid"] == json{1, 2});
  CHECK(fault["hit_twice"] == json{0, 0});
  CHECK(fault["missed"] == json{0, 1});
  const std::string triton =
      "group = GROUP * num_pid_n  # tiles\r\nfirst = pid // group * GROUP\r\n"
      "const int height = min(num_pid_m - first, GROUP); // short; band\npid_m = first + pid % "
      "group % height; "
      "pid_n = pid % group // height\n";
  CHECK(answer("grid 12x12 --check -D GROUP=5 --remap", {triton})["bijection"] == true);
  CHECK_THAT(error("grid 4x4 --remap", {triton}), contains("GROUP has no value"));
  CHECK_THAT(error("grid 4x4 --remap", {"pid_m = pid / 4;\npid_n = 3\n  - pid % 4;"}),
             contains("'- pid % 4' is not NAME = VALUE"));
  CHECK_THAT(error("grid 4x4 --wgm 0"), contains("wgm is 0"));
}

TEST_CASE("a matrix instruction is found by any of its names") {
  CHECK(answer("matrix v_mfma_f32_32x32x8_f16 --element 21,5")["placements"].size() == 3);
  CHECK(answer("matrix --arch gfx90a")["instructions"].size() == 27);
  CHECK(
      answer("matrix v_mfma_f32_32x32x8_f16 --operand d --element 21,5")["placements"] ==
      R"([{"operand": "D", "block": 0, "row": 21, "column": 5, "lane": 37, "register": 9, "bit_offset": 0}])"_json);
  CHECK(answer("matrix __builtin_amdgcn_mfma_f32_32x32x4bf16_1k --lane 0")["mnemonic"] ==
        "v_mfma_f32_32x32x4_2b_bf16");
  CHECK(answer("matrix __builtin_amdgcn_wmma_f32_16x16x16_f16_w64_gfx12 --lane 0")["wave_size"] ==
        64);
  CHECK(answer("matrix v_mfma_f32_16x16x128_f8f6f4 --formats fp6,fp4 --lane 0")["operands"][0]
                                                                               ["registers"] == 6);
  CHECK_THAT(error("matrix v_wmma_f32_16x16x16_f16"),
             contains("gfx1100 and gfx1201; choose with --arch"));
  // The builtin without _1k is gfx90a's older instruction, which has half the k in each register.
  CHECK(answer("matrix __builtin_amdgcn_mfma_f32_32x32x4bf16 --lane 0")["target"] == "gfx90a");
}

TEST_CASE("a TDM descriptor is explained and edited") {
  const std::string words =
      "tdm 1 0 0x1000 0x80000000 0x10000 0x400000 0x200000 0x100000 8 64 0 0 ";
  const json edited = answer(words + "--set tensor_dim1=1 --runs load");
  CHECK(edited["tile_dims"] == json{16, 8});
  CHECK(edited["words"][6] == 0x10000);
  CHECK(edited["runs"][1] ==
        R"({"global_address": "0x1080", "lds_address": 32, "bytes": 32, "in_bounds": false})"_json);
  CHECK(answer("tdm --hex", {"{00000001, 0, 0, 80000000}, {0, 0, 0, 0, 0, 0, 0, 0}"})["words"] ==
        answer("tdm")["words"]);
  CHECK(answer("tdm --set index1=7 --set gather_mode=1")["words"][12] == 0x70000);
  CHECK_THAT(text(words + "--set type=1", 1), contains("type is 1, but must be 2"));
  CHECK_THAT(error(words + "--set tile_dim0=65536"), contains("does not fit tile_dim0"));
}

TEST_CASE("a large picture magnifies its corner") {
  CHECK_THAT(picture("grid 8x8"), contains(">63</text>") && !contains("magnified"));
  CHECK_THAT(picture("grid 128x128"), contains("magnified") && contains("<path"));
  CHECK_THAT(picture("swizzle 128x128 --search"), contains("magnified") && contains("no conflict"));
  CHECK_THAT(picture("matrix v_mfma_f32_32x32x8_f16"), contains("D: m down") && contains("</svg>"));
  CHECK_THAT(error("grid 4x4 --svg /missing/out.svg"), contains("/missing/out.svg"));
}

TEST_CASE("bad usage names the cause") {
  CHECK_THAT(error(""), contains("One of distribution, descriptor"));
  CHECK_THAT(error("swizle"), contains("swizle"));
  CHECK_THAT(error("grid 4x4 --svg", {""}), contains("--svg: the value is empty"));
  CHECK_THAT(error("grid 4x4 --remap num_pid_m=3"), contains("the grid gives it"));
}

TEST_CASE("each subcommand's help has an example") {
  for (const std::string name : {"distribution", "descriptor", "swizzle", "grid", "matrix", "tdm"})
    CHECK_THAT(text(name + " --help"), contains("\n  wavecheck show " + name + " "));
}

}  // namespace
}  // namespace wavecheck::cli
