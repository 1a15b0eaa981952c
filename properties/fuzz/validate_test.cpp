#include "fuzz/space/upstream_rules.hpp"
#include "properties/cli/wavecheck.hpp"
#include "properties/fuzz/folder.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::fuzz {
namespace {

using test::contains;
using test::Words;

constexpr std::array kTile{"block_m",     "block_n",     "warp_m",        "warp_n",
                           "warp_tile_m", "warp_tile_n", "thread_tile_m", "thread_tile_n"};

std::string upstream_rule(const std::array<std::int64_t, 8>& tile, const std::string& arch,
                          const std::string& dtype = "fp16",
                          UpstreamRules::Mode mode = UpstreamRules::Mode::full) {
  harness::Config config{{"dtype", dtype}};
  for (std::size_t i = 0; i < tile.size(); ++i) config.set(kTile[i], tile[i]);
  const auto refusal = UpstreamRules(arch, mode)(config);
  return refusal ? refusal->rule : "none";
}

toolchain::Captured validate(const std::string& source, const std::string& family,
                             const Words& more) {
  Words arguments{"validate", source, "--family", family};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return test::wavecheck(arguments);
}

// A pooling space with one valid tile, and more parameters.
std::string pooling_with(const std::string& traits, const std::string& block_m = "[64]") {
  return R"({"tile_config": {"block_m": )" + block_m +
         R"(, "block_n": 1, "warp_m": 1, "warp_n": 1, "warp_tile_m": 64,
             "warp_tile_n": 1, "thread_tile_m": 1, "thread_tile_n": 1}, "trait_config": {)" +
         traits + "}}";
}

}  // namespace

TEST_CASE("the upstream rules, each by an example, with their quirks") {
  CHECK(upstream_rule({128, 1, 1, 1, 128, 1, 2, 1}, "gfx90a") == "none");
  CHECK(upstream_rule({128, 0, 1, 1, 128, 1, 2, 1}, "gfx90a") == "positivity");
  CHECK(upstream_rule({128, 1, 1, 1, 128, 1, 3, 1}, "gfx90a") == "thread_tile_alignment");
  CHECK(upstream_rule({192, 1, 1, 1, 64, 1, 1, 1}, "gfx90a") == "power_of_two");
  CHECK(upstream_rule({192, 1, 1, 1, 64, 1, 1, 1}, "gfx90a", "fp16", UpstreamRules::Mode::fast) ==
        "none");
  CHECK(upstream_rule({32, 1, 1, 1, 32, 1, 1, 1}, "gfx906") == "warp_thread_distribution");
  CHECK(upstream_rule({64, 1, 2, 1, 64, 1, 1, 1}, "gfx90a") == "block_tile_coverage");
  CHECK(upstream_rule({2048, 1, 32, 1, 64, 1, 1, 1}, "gfx90a") == "block_size");
  CHECK(upstream_rule({32, 1, 1, 1, 32, 1, 1, 1}, "gfx1030") == "repeat_factors");
  CHECK(upstream_rule({512, 1, 1, 1, 512, 1, 8, 1}, "gfx90a", "FP32") == "vector_load_alignment");
  CHECK(upstream_rule({2048, 1, 1, 1, 2048, 1, 32, 1}, "gfx90a", "int4") == "none");
  CHECK(upstream_rule({128, 128, 1, 1, 128, 128, 1, 1}, "gfx90a") == "none");
}

TEST_CASE("the upstream rules give the original's verdicts") {
  const auto path = test::oracle("pooling_verdicts.csv");
  if (!path) return;
  const std::vector<test::CsvRow> rows = test::read_csv(*path);
  CHECK_FALSE(rows.empty());
  for (const test::CsvRow& row : rows) {
    std::array<std::int64_t, 8> tile{};
    for (std::size_t i = 0; i < tile.size(); ++i) tile[i] = std::stoll(row.at(kTile[i]));
    CAPTURE(tile, row.at("gpu_target"));
    CHECK(upstream_rule(tile, row.at("gpu_target"), row.at("in_dtype")) == row.at("rule"));
  }
}

TEST_CASE("tile_engine's own files load, and give its counts of kernels") {
  const auto folder = test::oracle("tile_engine");
  if (!folder) return;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(*folder)) {
    if (path.extension() != ".json") continue;
    const bool pools = path.filename().string().starts_with("pool");
    const auto run = validate(path, pools ? "pooling" : "contraction",
                              {"--arch", "gfx942", "--dtype", "fp16", "--summary"});
    CAPTURE(path, run.errors);
    CHECK(run.status == 0);
  }
  const auto upstream = [&](const char* name) {
    return validate(*folder / name, "pooling",
                    {"--arch", "gfx90a", "--dtype", "fp16", "--rules", "upstream", "--summary"})
        .output;
  };
  CHECK_THAT(upstream("pooling_default_config.json"), contains("160 of 432 "));
  CHECK_THAT(upstream("pooling_comprehensive_coverage_config.json"), contains("504 of 1,728 "));
}

TEST_CASE("validate gives each config's rule and numbers, and counts the rules") {
  const test::Folder folder;
  const std::string file = folder.file("space.json", pooling_with("", "[64, 96]"));
  const auto text = validate(file, "pooling", {"--arch", "gfx942", "--dtype", "fp16"});
  CHECK(text.status == 0);
  CHECK_THAT(text.output, contains("valid   dtype=fp16 block_m=64 ") &&
                              contains("block_tile_coverage: block_m 96 ") &&
                              contains("1 of 2 configs are valid\n") &&
                              contains("1 refused by block_tile_coverage\n"));
  const auto json = validate(
      file, "pooling", {"--arch", "gfx1100", "--dtype", "fp16", "--out-dtype", "fp32", "--json"});
  CHECK(json.output.starts_with(
      R"({"dtype":"fp16","out_dtype":"fp32","block_m":64,"block_n":1,"warp_m":1,"warp_n":1,"warp_tile_m":64,"warp_tile_n":1,)"
      R"("thread_tile_m":1,"thread_tile_n":1,"name":"pool_fp16_2d_max_noidx_nonan_64x1_1x1_64x1_1x1","valid":true,"rule":"none","reason":""})"
      "\n"));
}

TEST_CASE("validate samples a space that is too large to list") {
  const test::Folder folder;
  const std::string file =
      folder.file("space.json", pooling_with("", R"({"min": 1, "max": 1000000000})"));
  const auto run = validate(file, "pooling", {"--arch", "gfx942", "--dtype", "fp16", "--summary"});
  CHECK_THAT(run.errors, contains("the space has 1,000,000,000 configs"));
  CHECK_THAT(run.output, contains("of 100,000 configs"));
}

TEST_CASE("validate names a trait without a counterpart once") {
  const auto run =
      validate("gemm_fp16_rcr_compv3_default_interwave_True_True_True_False_64x64x32_2x2x1_32x32x8",
               "contraction", {"--arch", "gfx942"});
  CHECK(run.output.starts_with("valid "));
  CHECK_THAT(run.errors, contains("no counterpart for 'scheduler'"));
  CHECK(std::ranges::count(run.errors, '\n') == 1);
}

TEST_CASE("nothing unknown falls back to a default") {
  const test::Folder folder;
  const std::string rules = GENERATE("default", "upstream");
  const auto refused = [&](const std::string& json, const char* message,
                           const char* dtype = "fp16") {
    const auto run = validate(folder.file("space.json", json), "pooling",
                              {"--arch", "gfx942", "--dtype", dtype, "--rules", rules});
    CHECK(run.status == 2);
    CHECK(run.output.empty());
    CHECK_THAT(run.errors, contains("space.json") && contains(message));
  };
  refused(pooling_with(R"("reduce_op": ["max", "median"])"), "reduce_op: ");
  refused(pooling_with(R"("reduce_ops": ["max"])"), "reduce_ops: unknown key");
  refused(pooling_with(R"("output_index": [1])"), "output_index: '1' is not true or false");
  refused(pooling_with("", R"(["64"])"), "block_m: '64' is not a whole number");
  refused(pooling_with(""), "dtype: ", "fp17");
  refused(R"({"tile_config": {"block_m": 64}})", "is not set");
  refused(R"({"test_params": {"problem_sizes_2d": [{"Q": 1}]}, )" + pooling_with("").substr(1),
          "problem_sizes_2d: unknown key 'Q'");
}

}  // namespace wavecheck::fuzz
