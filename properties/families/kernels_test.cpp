// Elementwise, pooling and TDM on chosen cases, and each family as a rapidcheck property.
#include <fmt/core.h>

#include "device/host/pooling.hpp"
#include "harness/generators.hpp"
#include "harness/sampling.hpp"
#include "properties/families/kernel.hpp"
#include "properties/support/property.hpp"

namespace wavecheck::harness {
namespace {

constexpr std::uint64_t k4GiB = std::uint64_t{1} << 32;

TEST_CASE("each family agrees with Eigen") {
  const Machine& machine = machine_for(target_named("gfx1250"));
  const Family& family =
      family_named(GENERATE("elementwise", "pooling", "grid", "contraction", "tdm"));
  const Kernel kernel(family.name, machine.name, sample_configs(family, machine, 1, 2).at(0));
  const rc::Gen<Problem> problems = problems_in(family.problems(kernel.config, machine));
  INFO(family.name << ": " << kernel.config);
  rc::prop("for any shape, layout and data", [&] { RC_ASSERT(kernel.on(*problems) == "passes"); });
}

void check_cast(std::string_view arch, const char* from, const char* to, const char* path) {
  const Config config =
      settings(fmt::format("op=cast dtype={} out_dtype={} cast_path={}", from, to, path),
               "block_m=1 block_n=448 warps=1 thread_tile_n=7");
  INFO(arch << ": " << config);
  const Kernel kernel("elementwise", arch, config);
  for (const int data : {3, 5, 6}) CHECK(kernel.on({{"N", 9000}, {"data", data}}) == "passes");
}

TEST_CASE("the packed cast to bf8 gives bf8, and the one to bf16 rounds") {
  check_cast("gfx942", "fp32", "bf8", "packed");
  check_cast("gfx942", "fp32", "bf16", "packed");
  check_cast("gfx942", "fp32", "fp8", "subdword");
  check_cast("gfx1201", "fp32", "fp16", "toward_zero");
}

TEST_CASE("a difference of bf16 values is taken in fp32, also if it is wanted in fp16") {
  const Kernel kernel(
      "elementwise", "gfx942",
      settings("op=in dtype=bf16 out_dtype=fp16 block_m=1 block_n=16 warps=1 thread_tile_n=2"));
  for (const int data : {3, 5, 6}) CHECK(kernel.on({{"N", 999}, {"data", data}}) == "passes");
}

TEST_CASE("every cast by every path on every target", "[.exhaustive]") {
  for (const Target& target : representative_targets())
    for (const char* from : {"fp32", "fp16", "bf16", "fp8", "bf8"})
      for (const char* to : {"fp32", "fp16", "bf16", "fp8", "bf8"})
        for (const char* path : {"plain", "packed", "toward_zero", "subdword"})
          check_cast(target.name, from, to, path);
}

// Both are in the words of tile_engine.
constexpr const char* kPool =
    "dtype=fp16 reduce_op=max output_index=true block_m=128 block_n=1 warp_m=1 warp_n=1 "
    "warp_tile_m=128 warp_tile_n=1 thread_tile_m=2 thread_tile_n=1";
constexpr const char* kImages =
    "N=2 H=16 W=16 C=32 Y=3 X=3 stride_h=2 stride_w=2 pad_h_left=1 pad_h_right=1 pad_w_left=1 "
    "pad_w_right=1";

TEST_CASE("a tile_engine kernel has its name, and pools a tile_engine problem") {
  const Kernel kernel("pooling", "gfx90a", settings(kPool));
  CHECK(kernel.job(settings(kImages))
            .launches[0]
            .kernel.starts_with("pool_fp16_2d_max_idx_nonan_128x1_1x1_128x1_2x1_"));
  CHECK(kernel.on(settings(kImages)) == "passes");
  CHECK_THROWS_WITH(kernel.job(settings(kImages, "pad_h_left=9999999 stride_h=9999999")),
                    contains("more than 2^27 elements"));
}

TEST_CASE("a workgroup of 1024 threads averages a whole image") {
  const Kernel kernel("pooling", "gfx1100",
                      settings(kPool,
                               "reduce_op=avg output_index=false block_m=4 block_n=512 "
                               "warp_m=2 warp_n=16 warp_tile_m=2 warp_tile_n=32"));
  CHECK(kernel.on(settings("N=2 H=37 W=41 C=3 Y=37 X=41 data=2")) == "passes");
}

TEST_CASE("pooling converts any type to any other in one rounding", "[.exhaustive]") {
  const std::array dtypes{"fp64", "fp32", "fp16", "bf16", "fp8", "bf8_fnuz", "int32", "int8"};
  for (const char* from : dtypes)
    for (const char* to : dtypes) {
      const Kernel kernel("pooling", "gfx950",
                          settings(kPool, fmt::format("dtype={} out_dtype={}", from, to)));
      INFO(kernel.config);
      for (const int data : {0, 3, 5, 6})
        CHECK(kernel.on({{"C", 5000}, {"data", data}}) == "passes");
    }
}

TEST_CASE("the offsets of a pooling may pass 2^32 bytes, as long as an index fits") {
  const Kernel floats("pooling", "gfx942", settings(kPool, "dtype=fp32"));
  for (const std::size_t buffer : {0U, 1U}) {
    const Problem far = settings(kImages, buffer == 0 ? "far=2" : "far=1");
    CHECK(floats.job(far).buffers[buffer].size > k4GiB);
    CHECK(floats.on(far) == "passes");
  }
  CHECK_THROWS_WITH(floats.job(settings(kImages, "far=2 far_bits=1")), contains("int32 index"));

  const Kernel bytes("pooling", "gfx1201", settings(kPool, "dtype=int8 output_index=false"));
  CHECK(bytes.job(settings(kImages, "far=2")).buffers[0].size > k4GiB);
  CHECK(bytes.on(settings(kImages, "far=2")) == "passes");
}

TEST_CASE("a bad pooling problem is refused by name") {
  const device::PoolProblem good{.input = {.lengths = {1, 4, 4, 2}, .strides = {32, 8, 2, 1}},
                                 .output = {.lengths = {1, 3, 4, 2}, .strides = {24, 8, 2, 1}},
                                 .windows = {{.taps = 2}, {}}};
  CHECK(device::plan_pooling({}, good).workgroups == 24);
  const auto refuses = [&](auto change, const std::string& cause) {
    device::PoolProblem problem = good;
    change(problem);
    CHECK_THROWS_WITH(device::plan_pooling({}, problem), contains(cause));
  };
  refuses([](auto& p) { p.windows[1].stride = 0; }, "the stride along W is 0");
  refuses([](auto& p) { p.windows[0].pad_left = -1; }, "the left pad of H is -1");
  refuses([](auto& p) { p.windows[0].dilation = 4; }, "larger than the padded input along H");
  refuses([](auto& p) { p.output.lengths[1] = 4; }, "(1, 4, 4, 2), not (1, 3, 4, 2)");
  refuses([](auto& p) { p.output.strides[1] = 7; }, "the axes of the output overlap");
  refuses([](auto& p) { p.input.strides.pop_back(); }, "its rank is 4");
}

TEST_CASE("the twelve TDM copies, for elements of 1, 2, 4 and 8 bytes") {
  // The tile's first row and column, the tensor's rows and columns, and the tile's.
  constexpr std::array<std::array<int, 6>, 12> kCopies{{{0, 0, 32, 32, 16, 16},
                                                        {0, 16, 32, 32, 16, 16},
                                                        {16, 0, 32, 32, 16, 16},
                                                        {16, 16, 32, 32, 16, 16},
                                                        {0, 0, 512, 512, 16, 128},
                                                        {128, 0, 512, 512, 128, 16},
                                                        {0, 256, 512, 512, 32, 256},
                                                        {256, 0, 512, 512, 256, 32},
                                                        {0, 0, 1024, 512, 32, 256},
                                                        {0, 256, 1024, 512, 256, 32},
                                                        {512, 256, 1024, 512, 32, 256},
                                                        {512, 256, 1024, 512, 256, 32}}};
  for (const int bytes : {1, 2, 4, 8}) {
    const Kernel kernel("tdm", "gfx1250", {{"element_bytes", bytes}, {"rank", 2}});
    for (const auto& [row, column, rows, columns, height, width] : kCopies) {
      const Problem problem{{"origin1", row},     {"origin0", column}, {"length1", rows},
                            {"length0", columns}, {"tile1", height},   {"tile0", width},
                            {"box1", height},     {"box0", width}};
      INFO(bytes << " bytes, " << problem);
      CHECK(kernel.on(problem) == "passes");
    }
  }
}

}  // namespace
}  // namespace wavecheck::harness
