// Each numbered case is a defect of Composable Kernel's batched contraction, as
// docs/reference/families.md lists them.
#include "device/host/contraction.hpp"

#include "properties/families/kernel.hpp"

namespace wavecheck::harness {
namespace {

using device::ContractionProblem;

constexpr const char* kSmall =
    "dtype=fp16 tile_m=32 tile_n=32 tile_k=32 warp_m=2 warp_n=1 warp_tile_m=16 warp_tile_n=16 "
    "warp_tile_k=16";

Kernel small(std::string_view changes, std::string_view arch = "gfx942") {
  return {"contraction", arch, settings(kSmall, changes)};
}

// A dense 2 x 16 x 24 x 40 with one D, and vectors of 8.
std::string refusal_after(void (*change)(ContractionProblem&), bool padded = true) {
  const device::ContractionAxis axis{.tile = 16, .padded = padded};
  const device::TensorLayout layout{.vector = 8};
  ContractionProblem problem{.a = {nullptr, 2, {2, 16, 40}, {640, 40, 1}},
                             .b = {nullptr, 2, {2, 24, 40}, {960, 40, 1}},
                             .e = {nullptr, 2, {2, 16, 24}, {384, 24, 1}}};
  problem.ds = {problem.e};
  change(problem);
  try {
    device::plan_contraction(
        {.m = axis, .n = axis, .k = axis, .a = layout, .b = layout, .e = layout, .split_k = true},
        problem);
  } catch (const std::invalid_argument& refused) {
    return refused.what();
  }
  return "none";
}

TEST_CASE("contraction 1: every G stride counts") {
  const Kernel kernel = small("num_dim_g=2");
  const char* shape = "G0=2 G1=3 M0=5 N0=8 K0=8";
  CHECK(kernel.on(settings(shape, "a_gap=8 b_gap=16 e_gap=8")) == "passes");
  CHECK(kernel.on(settings(shape, "a_order=1 b_order=3 e_order=5")) == "passes");
}

TEST_CASE("contraction 2: splits do not overwrite one another") {
  CHECK(small("split_k=true").on(settings("M0=40 N0=40 K0=128 k_batch=4")) == "passes");
}

TEST_CASE("contraction 3: the epilogue is applied once, whatever the splits") {
  CHECK(small("split_k=true num_d_tensors=2 op=MultiDAddRelu")
            .on(settings("M0=40 N0=40 K0=96 k_batch=3 data=2 d1_broadcast=3")) == "passes");
}

TEST_CASE("contraction 4: uneven splits take each k once") {
  const Kernel kernel =
      small("split_k=true dtype=int8 warp_tile_k=32 vector_size_a=8 vector_size_b=8");
  for (const char* split : {"K0=96 k_batch=2", "K0=104 k_batch=3", "K0=8 k_batch=5"})
    CHECK(kernel.on(settings("M0=3 N0=4", split)) == "passes");
}

TEST_CASE("contraction 5: a split may begin anywhere in K axes with gaps, in any order") {
  CHECK(small("split_k=true num_dim_k=3")
            .on(settings("M0=3 N0=8 K0=3 K1=2 K2=24 k_batch=3 a_gap=8 a_order=1 b_order=7")) ==
        "passes");
}

TEST_CASE("contraction 6: the stride, length and alignment of vectors are checked") {
  CHECK(refusal_after([](auto&) {}) == "none");
  CHECK(refusal_after([](auto& p) { p.a.strides = {1280, 80, 2}; }) ==
        "A has vectors of 8 along axis 2, whose stride is 2");
  CHECK_THAT(refusal_after([](auto& p) { p.a.lengths[2] = p.b.lengths[2] = 36; }),
             contains("whose length is 36"));
  CHECK_THAT(refusal_after([](auto& p) { p.b.strides[0] = 964; }),
             contains("B has") && contains("964 misaligns"));
  CHECK_THAT(refusal_after([](auto& p) {
               alignas(16) static std::array<char, 4> memory;
               p.e.data = &memory[2];
             }),
             contains("E has") && contains("address"));
  CHECK(small("vector_size_a=1 vector_size_b=1 vector_size_c=1")
            .on(settings("M0=5 N0=7 K0=37 a_step=2 b_step=3 e_step=2 b_gap=1")) == "passes");
}

TEST_CASE("contraction 7: every length is compared, a D's too") {
  CHECK(refusal_after([](auto& p) { p.ds[0].lengths[1] = 15; }) ==
        "D0 has the M lengths (15), but E has (16)");
  CHECK_THAT(refusal_after([](auto& p) { p.ds[0].lengths[2] = 8; }), contains("D0 has the N"));
  CHECK_THAT(refusal_after([](auto& p) { p.ds[0].lengths[0] = 1; }), contains("D0 has the G"));
  CHECK_THAT(refusal_after([](auto& p) { p.b.lengths[0] = 1; }), contains("B has the G"));
  CHECK_THAT(refusal_after([](auto& p) { p.a.lengths[1] = 1; }), contains("E has the M"));
  CHECK_THAT(refusal_after([](auto& p) { p.b.lengths[1] = 8; }), contains("E has the N"));
  CHECK_THAT(refusal_after([](auto& p) { p.b.lengths[2] = 8; }), contains("B has the K"));
  CHECK_THAT(refusal_after([](auto& p) { p.a.strides.pop_back(); }), contains("its rank is 3"));
}

TEST_CASE("contraction 8: M, N and the Ds are padded, also where M is not outermost") {
  CHECK(small("num_dim_m=2 num_d_tensors=1 op=MultiDAdd")
            .on(settings("G0=2 M0=3 M1=11 N0=40 K0=8 e_order=5 d0_order=1")) == "passes");
  CHECK_THAT(refusal_after([](auto&) {}, false), contains("N is 24, which without padding"));
  CHECK_THAT(refusal_after([](auto& p) { p.e.strides[1] = 16; }), contains("axes of E overlap"));
}

TEST_CASE("contraction 9: offsets may pass 2^32 bytes and 2^32 elements") {
  const Kernel kernel = small("num_d_tensors=1 op=MultiDAdd");
  for (const char* shape : {"G0=2 M0=33", "M0=33"})
    for (int tensor = 0; tensor < 4; ++tensor) {
      const Problem problem = settings(shape, "N0=8 K0=8 far_bits=1").with({{"far", tensor + 1}});
      CHECK(kernel.job(problem).buffers[static_cast<std::size_t>(tensor)].size > std::uint64_t{1}
                                                                                     << 33);
      CHECK(kernel.on(problem) == "passes");
    }
  CHECK_THAT(refusal_after([](auto& p) {
               p.a.lengths[0] = p.b.lengths[0] = p.e.lengths[0] = p.ds[0].lengths[0] = 1 << 30;
             }),
             contains("the work") && contains("is above"));
}

TEST_CASE("contraction 10: lengths, strides and k_batch are tested for sign") {
  CHECK_THAT(refusal_after([](auto& p) { p.a.lengths[0] = -2; }), contains("length 0 of A is -2"));
  CHECK_THAT(refusal_after([](auto& p) { p.b.strides[1] = -40; }),
             contains("stride 1 of B is -40"));
  CHECK_THAT(refusal_after([](auto& p) { p.k_batch = 0; }), contains("k_batch is 0"));
}

TEST_CASE("contraction 11: there need be no G axis") {
  CHECK(small("num_dim_g=0").on(settings("M0=33 N0=40 K0=40")) == "passes");
}

TEST_CASE("contraction 12: the threads follow the size of a wave") {
  const Kernel kernel = small("", "gfx1201");
  const Problem problem = settings("M0=33 N0=40 K0=40");
  CHECK(kernel.job(problem).launches[0].threads[0] == 64);
  CHECK(kernel.on(problem) == "passes");
}

TEST_CASE("Composable Kernel's example config contracts at ranks 2, 2, 2, 2") {
  const Kernel kernel(
      "contraction", "gfx942",
      settings("dtype=fp16 tile_m=256 tile_n=256 tile_k=64 warp_m=2 warp_n=2 warp_tile_m=32 "
               "warp_tile_n=32 warp_tile_k=16 pad_m=false pad_n=false pad_k=false "
               "epilogue=cshuffle num_dim_g=2 num_dim_m=2 num_dim_n=2 num_dim_k=2"));
  CHECK(kernel.on(settings("G0=1 G1=2 M0=4 M1=64 N0=2 N1=128 K0=2 K1=64 data=2")) == "passes");
}

TEST_CASE("a barrier at the head of a loop waits for the reads of the turn before") {
  const Kernel kernel = small(
      "dtype=int8 out_dtype=fp32 num_d_tensors=1 op=MultiDAddRelu num_dim_n=2 tile_m=64 tile_k=16 "
      "vector_size_c=1 pad_m=false matrix_unit=false pipeline=compv4 epilogue=cshuffle",
      "gfx950");
  CHECK(kernel.on(settings("M0=64 K0=16")) == "passes");
}

TEST_CASE("a contraction with structured_sparsity is right for every pattern of zeros") {
  const auto [arch, lanes] =
      GENERATE(std::pair("gfx942", 64), std::pair("gfx1201", 32), std::pair("gfx1201", 64));
  const Kernel kernel(
      "contraction", arch,
      settings(
          kSmall,
          "structured_sparsity=true warp_tile_k=32 num_dim_k=2 vector_size_a=1 vector_size_b=1"),
      lanes);
  // Groups of four go on from one K axis into the next, and the last is cut short.
  for (const char* data : {"data=0", "data=1", "data=2", "data=4"})
    CHECK(kernel.on(settings("M0=33 N0=40 K0=7 K1=11", data)) == "passes");
}

void check_matrix_instructions(const Machine& machine, const std::vector<MatrixShape>& shapes) {
  for (const MatrixShape& shape : shapes) {
    const std::string_view name = shape.input.name;
    if (name == "xf32" || name == "int4") continue;
    const Config config = settings(kSmall, "warp_m=1 out_dtype=fp32")
                              .with({{"dtype", std::string(name)},
                                     {"tile_k", std::max<std::int64_t>(shape.depth, 16)},
                                     {"warp_tile_m", shape.side},
                                     {"warp_tile_n", shape.side},
                                     {"warp_tile_k", shape.depth},
                                     {"structured_sparsity", shape.sparse}});
    INFO(machine.name << ": " << shape.mnemonic << " in " << machine.wave_size << " lanes");
    const Kernel kernel("contraction", machine.name, config, machine.wave_size);
    for (int data = 0; data <= 6; ++data)
      CHECK(kernel.on(settings("M0=33 N0=36 K0=80").with({{"data", data}})) == "passes");
  }
}

TEST_CASE("every matrix instruction stays within the bound", "[.exhaustive]") {
  for (const Target& target : representative_targets())
    for (const std::int64_t lanes : {32, 64}) {
      if (lanes != target.wave_size && !target.has_both_wave_sizes) continue;
      const Machine& machine = machine_for(target, lanes);
      check_matrix_instructions(machine, machine.matrix_shapes);
      check_matrix_instructions(machine, machine.sparse_shapes);
    }
}

TEST_CASE("a contraction that wants more than 256 registers is right on gfx1250") {
  const Kernel kernel(
      "contraction", "gfx1250",
      settings("dtype=fp16 num_dim_g=0 num_dim_m=2 num_dim_n=2 num_dim_k=3 tile_m=64 tile_n=32 "
               "tile_k=64 warp_m=1 warp_n=1 warp_tile_m=32 warp_tile_n=32 warp_tile_k=16 "
               "vector_size_b=1 pad_n=false matrix_unit=false persistent=true split_k=true wgm=1 "
               "num_xcds=2 chunk=1"));
  CHECK(kernel.on(settings("N1=32 K2=8")) == "passes");
}

}  // namespace
}  // namespace wavecheck::harness
