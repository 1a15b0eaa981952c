#include "crosscheck/verdict.hpp"

#include "properties/families/kernel.hpp"

namespace wavecheck::crosscheck {
namespace {

using harness::settings;
using Kind = Verdict::Kind;
using test::contains;

constexpr std::size_t kOutput = 2;

// A card whose output is the model's, but for these bits of its first byte.
CardRun card_beside(const harness::Outcome& model, char flipped) {
  const harness::Bytes& output = model.buffers[kOutput].pieces[0].bytes;
  std::string bytes(reinterpret_cast<const char*>(output.data()), output.size());
  bytes[0] = static_cast<char>(bytes[0] ^ flipped);
  return {.changes = {{kOutput, 0, bytes}}};
}

TEST_CASE("only an AMD card, and only with exact instructions, holds the model to its bits") {
  const harness::Kernel kernel(
      "contraction", "gfx1201",
      settings("dtype=fp32 matrix_unit=false tile_m=16 tile_n=16 tile_k=16 warp_m=1 warp_n=1 "
               "warp_tile_m=16 warp_tile_n=16 warp_tile_k=4"));
  Trial trial{&kernel.family,
              {&kernel.machine, kernel.config, settings("M0=4 N0=4 K0=32 data=2")},
              kernel.machine.target};
  harness::Outcome model = harness::run_on_model(kernel.job(trial.on_card.problem),
                                                 kernel.code_object, *trial.target, 0);
  REQUIRE(model.is_exact);
  const CardRun same = card_beside(model, 0), within_bound = card_beside(model, 1);
  CHECK(judge(trial, same, model).kind == Kind::agreed);
  CHECK(judge(trial, same, model).held_to_bits);
  CHECK(judge(trial, within_bound, model).kind == Kind::model);
  CHECK_THAT(judge(trial, within_bound, model).report, contains("is exact, yet e: byte 0 is"));
  CHECK(judge(trial, {.fault = "lost"}, model).kind == Kind::card);
  CHECK(judge(trial, {}, model).kind == Kind::card);

  SECTION("not with an inexact one") { model.is_exact = false; }
  SECTION("not NVIDIA's") { trial.on_card.machine = &harness::nvidia_machine(); }
  CHECK(judge(trial, within_bound, model).kind == Kind::agreed);
  CHECK_FALSE(judge(trial, within_bound, model).held_to_bits);
}

TEST_CASE("an MFMA contraction is exact, so that a card can witness the matrix arithmetic") {
  const harness::Kernel kernel(
      "contraction", "gfx942",
      settings("dtype=fp16 tile_m=16 tile_n=16 tile_k=16 warp_m=1 warp_n=1 warp_tile_m=16 "
               "warp_tile_n=16 warp_tile_k=16 wgm=3"));
  const harness::Job job = kernel.job(settings("M0=70 N0=40 K0=32 data=2"));
  CHECK(harness::run_on_model(job, kernel.code_object, *kernel.machine.target, 0).is_exact);
}

TEST_CASE("a run with an approximate instruction or a float atomic is not exact") {
  const auto is_exact = [](const std::string& statement) {
    const Target& target = target_named("gfx942");
    const std::string text =
        "extern \"C\" __attribute__((global)) void kernel(float* x) { " + statement + "; }";
    const harness::Job job{
        text,
        {{"x", 4, {{0, harness::Bytes(4)}}}},
        {{.kernel = "kernel", .arguments = harness::Bytes(8), .pointers = {{}}}}};
    return harness::run_on_model(job, harness::compile({}, {&text, 1}, target), target, 0).is_exact;
  };
  CHECK(is_exact("*x += 1"));
  CHECK(is_exact("__atomic_fetch_add(reinterpret_cast<int*>(x), 1, __ATOMIC_RELAXED)"));
  CHECK_FALSE(is_exact("*x = __builtin_amdgcn_exp2f(*x)"));
  CHECK_FALSE(is_exact(R"(asm("global_atomic_add_f32 %0, %1, off" :: "v"(x), "v"(1.0F)))"));
}

}  // namespace
}  // namespace wavecheck::crosscheck
