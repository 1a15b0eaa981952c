// The rules are sound (verify compiles and runs what they accept) and complete: what they refuse,
// the kernel refuses too, with a static_assert of the same name.
#include <fmt/core.h>

#include <random>

#include "harness/sampling.hpp"
#include "properties/families/kernel.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::harness {
namespace {

std::string diagnostics(const std::string& text, std::string_view arch) {
  try {
    compile(device_headers(), {&text, 1}, target_named(arch));
  } catch (const toolchain::CompileError& error) {
    return error.what();
  }
  return "compiles";
}

struct Rules {
  std::string_view name, base;

  [[nodiscard]] Refusal verdict(std::string_view changes, std::string_view arch = "gfx942") const {
    return family_named(name)
        .refusal(settings(base, changes), machine_for(target_named(arch)))
        .value_or(Refusal{"none"});
  }

  void both_refuse(std::string_view changes, const std::string& rule,
                   std::string_view arch = "gfx942") const {
    INFO(changes);
    CHECK(verdict(changes, arch).rule == rule);
    const std::string text =
        family_named(name).text(settings(base, changes), machine_for(target_named(arch)));
    CHECK_THAT(diagnostics(text, arch), contains(": " + rule + ": "));
  }
};

TEST_CASE("a bad pooling config is refused by its rule and by the kernel") {
  const Rules rules{"pooling",
                    "dtype=fp16 block_m=128 block_n=1 warp_m=1 warp_n=1 warp_tile_m=128 "
                    "warp_tile_n=1 thread_tile_m=2 thread_tile_n=1"};
  rules.both_refuse("warp_n=0", "positivity");
  rules.both_refuse("reduce_op=avg output_index=true", "output_index");
  rules.both_refuse("thread_tile_m=3", "thread_tile_alignment");
  rules.both_refuse("thread_tile_m=4", "warp_thread_distribution");
  rules.both_refuse("block_n=128 warp_tile_n=128 thread_tile_m=1", "lane_split");
  rules.both_refuse("warp_m=2", "block_tile_coverage");
  rules.both_refuse("block_m=4096 warp_m=32", "block_size");
  rules.both_refuse("block_n=256", "registers");
  rules.both_refuse("dtype=fp64 output_index=true block_m=512 block_n=16 warp_n=16", "lds_size");
  CHECK(rules.verdict("dtype=int4").rule == "dtype");
  CHECK(rules.verdict("reduce_op=sum").rule == "reduce_op");
  CHECK(rules.verdict("warp_m=2").reason ==
        "block_m 128 is not a multiple of 2 waves x 64 lanes x 2 elements");
  CHECK(rules.verdict("thread_tile_m=4", "gfx1100").rule == "none");
}

TEST_CASE("a bad contraction config is refused by its rule and by the kernel") {
  const Rules rules{"contraction",
                    "dtype=fp16 tile_m=64 tile_n=64 tile_k=64 warp_m=2 warp_n=2 warp_tile_m=32 "
                    "warp_tile_n=32 warp_tile_k=16"};
  rules.both_refuse("num_dim_k=0", "rank");
  rules.both_refuse("num_d_tensors=5", "num_d_tensors");
  rules.both_refuse("dtype=fp64", "dtype");
  rules.both_refuse("chunk=0", "remap");
  rules.both_refuse("warp_k=2", "warp_k");
  rules.both_refuse("tile_m=512 warp_m=16", "block_size");
  rules.both_refuse("tile_n=96", "block_tile_coverage");
  rules.both_refuse("warp_tile_k=4", "matrix_shape");
  rules.both_refuse("", "matrix_shape", "gfx1201");
  rules.both_refuse("matrix_unit=false warp_tile_m=4", "matrix_shape");
  rules.both_refuse("structured_sparsity=true", "matrix_shape", "gfx90a");
  rules.both_refuse("structured_sparsity=true a_op=AddOne", "structured_sparsity");
  rules.both_refuse("vector_size_b=16", "vector_size");
  rules.both_refuse("tile_m=256 tile_n=256 warp_m=1", "registers");
  rules.both_refuse("tile_k=256 pipeline=compv4", "lds_size");
  CHECK(rules.verdict("tile_k=256 pipeline=compv4", "gfx950").rule == "none");
  CHECK(rules.verdict("tile_k=256 pipeline=compv4").reason ==
        "it needs 131072 bytes of LDS, and gfx942 has 65536");
}

TEST_CASE("bad configs of the other families are refused by their rules and by the kernels") {
  const Rules elementwise{"elementwise",
                          "dtype=fp32 out_dtype=fp16 block_m=4 block_n=64 warps=1 thread_tile_n=4"};
  elementwise.both_refuse("dtype=int8", "dtype");
  elementwise.both_refuse("op=set dtype=int8", "dtype");
  elementwise.both_refuse("thread_tile_n=3", "thread_tile_alignment");
  elementwise.both_refuse("block_m=257", "registers");
  elementwise.both_refuse("op=redistribute block_m=512 warps=16", "lds_size");
  Rules{"grid", "form=compile_time"}.both_refuse("num_pid_m=65536 num_pid_n=32768", "remap");
  const Rules tdm{"tdm", "element_bytes=2 rank=3"};
  tdm.both_refuse("element_bytes=3", "element_bytes", "gfx1250");
  tdm.both_refuse("gather_bits=16", "gather", "gfx1250");
  CHECK(tdm.verdict("").rule == "target");
}

TEST_CASE("the rules and the compiler agree on random configs", "[.exhaustive]") {
  std::mt19937 random(1);
  for (const Family& family : built_in_families())
    for (const Target& target : representative_targets()) {
      const Machine& machine = machine_for(target);
      for (Config config : sample_configs(family, machine, 12, 3)) {
        // One number of a valid config is scaled, which leads to both sides of each rule.
        const Settings::Entry entry = config.entries()[random() % config.entries().size()];
        if (const auto* number = std::get_if<std::int64_t>(&entry.value))
          config.set(entry.name, *number * std::array{1, 3, 4, 8, 32}[random() % 5] / 2);
        const std::optional<Refusal> refusal = family.refusal(config, machine);
        INFO(target.name << ": " << config);
        CHECK((diagnostics(family.text(config, machine), target.name) == "compiles") == !refusal);
      }
    }
}

TEST_CASE("tiles of different distributions are a compile error that says so") {
  const auto sum_with = [](const char* right) {
    return diagnostics(fmt::format(R"(#include "device/tile/lds.hpp"
      using namespace wavecheck::device;
      constexpr Distribution kAcross = striped(8, 8, 1, 64);
      WAVECHECK_DEVICE void add(Tile<float, kAcross>& a, Tile<float, transposed(kAcross)> b,
                                Tile<float, Distribution{{64, threads(2, 32) * threads(4, 8),
                                                          own(1) * threads(8)}}> respelled) {{
        auto other = {};
        for_each([](float& x, float y) {{ x += y; }}, a, other);
      }})",
                                   right),
                       "gfx942");
  };
  CHECK_THAT(sum_with("b"), contains("different distributions: convert one with redistribute"));
  CHECK(sum_with("redistribute<kAcross>(b)") == "compiles");
  CHECK(sum_with("respelled") == "compiles");
}

TEST_CASE("a constant that does not fit its TDM field is a compile error") {
  CHECK_THAT(diagnostics(R"(#include "device/tdm/descriptor.hpp"
      using namespace wavecheck::device;
      constexpr TdmDescriptor kWide = TdmDescriptor().set<tdm::tile_dim(0), 65536>();)",
                         "gfx1250"),
             contains("does not fit the descriptor's field"));
}

TEST_CASE("the manual's example compiles") {
  const std::string page = toolchain::read_file(WAVECHECK_SOURCE_DIR "/docs/guides/tiles.md");
  const std::size_t start = page.find("#include");
  CHECK(diagnostics(page.substr(start, page.find("```", start) - start), "gfx1100") == "compiles");
}

}  // namespace
}  // namespace wavecheck::harness
