// What the engine relies on: shapes, modifiers, overlap, definedness and fidelity.
#include <algorithm>
#include <cmath>

#include "model/target/unsupported.hpp"
#include "properties/matrix/operands.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

using wave::kMaxLanes;
using wave::MatrixModifiers;
using wave::MatrixUnit;

std::shared_ptr<const MatrixUnit> make(const char* target, const char* mnemonic,
                                       const MatrixModifiers& modifiers = {}) {
  return MatrixUnit::make(target_named(target), mnemonic, modifiers, wave::CpuLevel::baseline);
}

// Whether the modified instruction equals the plain one on the operands that `rearrange` leaves.
bool acts_like(const MatrixCase& modified, const std::function<void(Operands&)>& rearrange) {
  std::mt19937_64 random(1);
  Operands operands(MatrixCase(modified.target->name, modified.shape.mnemonic));
  operands.fill_exact_values(random);
  modified.unit()->multiply(operands.registers());
  rearrange(operands);
  return operands.wrong_elements() == 0;
}

void permute_lanes(Rows& rows, const std::function<u32(u32)>& source_lane) {
  const Rows before = rows;
  for (u32 word = 0; word < rows.size(); ++word)
    rows[word] = before[word - word % kMaxLanes + source_lane(word % kMaxLanes)];
}

TEST_CASE("every matrix instruction multiplies matrices, and writes D's registers only") {
  std::mt19937_64 random(1);
  for (const MatrixCase& instruction : all_matrix_cases()) {
    INFO(instruction.name());
    Operands operands(instruction);
    operands.fill_exact_values(random);
    operands.d.fill(0xdeadbeef);
    operands.multiply();
    CHECK(operands.wrong_elements() == 0);
    const int registers = layout::fragment(instruction.shape, Operand::d).registers();
    CHECK(std::ranges::count(operands.d, 0xdeadbeef) ==
          32 * 64 - registers * instruction.shape.wave_size);
  }
}

TEST_CASE("a matrix unit is made once, and only for the target's instructions") {
  CHECK(make("gfx942", "v_mfma_f32_32x32x8_f16") == make("gfx942", "v_mfma_f32_32x32x8_f16"));
  CHECK(make("gfx942", "v_add_f32") == nullptr);
  CHECK(make("gfx90a", "v_smfmac_f32_16x16x32_f16") == nullptr);
  CHECK(make("gfx950", "v_mfma_f32_32x32x4_xf32") == nullptr);
  CHECK(make("gfx1100", "v_wmma_f32_16x16x16_fp8_fp8") == nullptr);
}

TEST_CASE("D may overlap the sources of an MFMA") {
  const MatrixCase instruction("gfx942", "v_mfma_f32_32x32x8_f16");
  std::mt19937_64 random(1);
  Operands operands(instruction);
  operands.fill_exact_values(random);
  operands.a[5] = 0x7c00;  // an infinity, so that the plain model reads the sources too
  operands.multiply();

  Rows file{};
  const auto row = [&](u32 index) { return file.data() + index * kMaxLanes; };
  std::copy_n(operands.a.data(), 2 * kMaxLanes, row(0));
  std::copy_n(operands.b.data(), 2 * kMaxLanes, row(2));
  std::copy_n(operands.c.data(), 16 * kMaxLanes, row(4));
  instruction.unit()->multiply({row(0), row(2), row(4), row(0)});
  CHECK(std::equal(row(0), row(16), operands.d.data()));
}

TEST_CASE("cbsz and abid give one block of A to a group of blocks") {
  for (const char* mnemonic :
       {"v_mfma_f32_32x32x1_2b_f32", "v_mfma_i32_16x16x4_4b_i8", "v_mfma_f32_4x4x4_16b_f16"}) {
    const auto side = static_cast<u32>(MatrixCase("gfx942", mnemonic).shape.m);
    for (u32 cbsz = 1; side << cbsz <= kMaxLanes; ++cbsz)
      for (u32 abid = 0; abid < 1U << cbsz; ++abid) {
        CAPTURE(mnemonic, cbsz, abid);
        const u32 group = side << cbsz;
        CHECK(acts_like({"gfx942", mnemonic, {.cbsz = cbsz, .abid = abid}}, [&](Operands& plain) {
          permute_lanes(plain.a,
                        [&](u32 lane) { return lane / group * group + abid * side + lane % side; });
        }));
      }
  }
}

TEST_CASE("blgp broadcasts or rotates the lanes of B") {
  const auto source_lane = [](u32 blgp, u32 lane) {
    if (blgp == 3) return (lane + 16) % 64;
    return blgp < 3 ? 32 * (blgp - 1) + lane % 32 : 16 * (blgp - 4) + lane % 16;
  };
  for (const char* mnemonic : {"v_mfma_f32_32x32x2f32", "v_mfma_f32_16x16x16f16",
                               "v_mfma_i32_16x16x4i8", "v_mfma_f32_4x4x2bf16"})
    for (u32 blgp = 1; blgp < 8; ++blgp) {
      CAPTURE(mnemonic, blgp);
      CHECK(acts_like({"gfx90a", mnemonic, {.blgp = blgp}}, [&](Operands& plain) {
        permute_lanes(plain.b, [&](u32 lane) { return source_lane(blgp, lane); });
      }));
    }
}

TEST_CASE("neg negates the sources of an f64 MFMA") {
  for (const char* mnemonic : {"v_mfma_f64_16x16x4_f64", "v_mfma_f64_4x4x4_4b_f64"})
    for (u32 neg = 1; neg < 8; ++neg) {
      CAPTURE(mnemonic, neg);
      const MatrixCase negating("gfx942", mnemonic, {.neg = neg});
      CHECK(acts_like(negating, [&](Operands& plain) {
        const Operands before = plain;
        for (const Operand source : {Operand::a, Operand::b, Operand::c})
          if ((neg >> static_cast<u32>(source) & 1) != 0)
            plain.fill_values(source,
                              [&](const Placement& at) { return -before.value(source, at); });
      }));
    }

  // Opposite infinities make a NaN, which takes the plain model.
  for (const u32 neg : {0U, 1U, 2U, 3U, 4U}) {
    Operands operands(MatrixCase("gfx942", "v_mfma_f64_4x4x4_4b_f64", {.neg = neg}));
    for (const Operand source : {Operand::a, Operand::b, Operand::c})
      operands.fill_values(source, [](const Placement&) { return HUGE_VAL; });
    operands.multiply();
    CHECK(operands.d[kMaxLanes] == (neg % 3 == 0 ? 0x7ff00000 : 0xfff80000));
  }
}

TEST_CASE("a block scale comes from the chosen byte of lane i + M * (k / 32)") {
  for (const char* mnemonic :
       {"v_mfma_scale_f32_16x16x128_f8f6f4", "v_mfma_scale_f32_32x32x64_f8f6f4"}) {
    INFO(mnemonic);
    // bf8 has the range to hold the scaled values.
    const MatrixCase scaled("gfx950", mnemonic,
                            {.cbsz = 1, .blgp = 1, .scale_a = {2}, .scale_b = {1}});
    std::mt19937_64 random(1);
    Operands operands(scaled);
    operands.fill_exact_values(random);
    for (u32 lane = 0; lane < kMaxLanes; ++lane) {
      operands.scale_a[lane] = 0xff00ffff | (125 + lane % 5) << 16;
      operands.scale_b[lane] = 0xffff00ff | (126 + lane % 3) << 8;
    }
    operands.multiply();
    const Operands before = operands;
    const auto lane = [&](int line, int k) { return line + scaled.shape.m * (k / 32); };
    operands.fill_values(Operand::a, [&](const Placement& at) {
      return std::ldexp(before.value(Operand::a, at), lane(at.row, at.column) % 5 - 2);
    });
    operands.fill_values(Operand::b, [&](const Placement& at) {
      return std::ldexp(before.value(Operand::b, at), lane(at.column, at.row) % 3 - 1);
    });
    CHECK(operands.wrong_elements() == 0);

    operands.scale_b[3] = 0xff00;
    operands.multiply();
    CHECK(std::ranges::count(operands.d, 0xffc00000) == scaled.shape.m);
  }
}

TEST_CASE("modifiers that AMD does not define for an MFMA are named") {
  CHECK_THROWS_WITH(make("gfx942", "v_mfma_f32_32x32x8_f16", {.cbsz = 1}), contains("cbsz:1"));
  CHECK_THROWS_WITH(make("gfx942", "v_mfma_f32_32x32x8_f16", {.blgp = 1}), contains("blgp:1"));
  CHECK_THROWS_WITH(make("gfx942", "v_mfma_f32_16x16x4_4b_f16", {.cbsz = 1, .abid = 2}),
                    contains("abid:2"));
  CHECK_THROWS_AS(make("gfx942", "v_mfma_f32_16x16x4_4b_f16", {.cbsz = 3}), Unsupported);
  CHECK_THROWS_AS(make("gfx942", "v_mfma_f64_4x4x4_4b_f64", {.cbsz = 1}), Unsupported);
  CHECK_THROWS_AS(make("gfx90a", "v_mfma_f64_16x16x4f64", {.neg = 1}), Unsupported);
  CHECK_THROWS_AS(make("gfx950", "v_mfma_f32_16x16x128_f8f6f4", {.blgp = 5}), Unsupported);
}

TEST_CASE("an undefined bit spoils a row, a column or an element of D") {
  const auto same = [](const Placement& x, const Placement& y) {
    return x.block == y.block && x.row == y.row && x.column == y.column;
  };
  std::mt19937_64 random(1);
  for (const MatrixCase& instruction : all_matrix_cases()) {
    INFO(instruction.name());
    Operands shadows(instruction);
    shadows.scale_a.fill(0);
    shadows.scale_b.fill(0);
    const auto spoil = [&](Operand operand) {
      const Placement at = shadows.placements(operand)[random() % 64];
      const u64 top_bit = u64{1} << (shadows.format(operand).bits - 1);
      shadows.fill_codes(operand,
                         [&](const Placement& each) { return same(each, at) ? top_bit : 0; });
      return at;
    };
    const Placement a = spoil(Operand::a);
    const Placement b = spoil(Operand::b);
    const Placement c = spoil(Operand::c);
    shadows.fill_codes(Operand::d, [&](const Placement& at) {
      const bool undefined = (at.block == a.block && at.row == a.row) ||
                             (at.block == b.block && at.column == b.column) || same(at, c);
      return undefined ? ~u64{0} : 0;
    });
    const Rows expected = shadows.d;
    shadows.fill_codes(Operand::d, [](const Placement&) { return u64{0x5555}; });
    instruction.unit()->propagate_undefined(shadows.registers());
    CHECK((shadows.d == expected));
  }
}

TEST_CASE("definedness follows an MFMA's modifiers") {
  const auto spoiled_words = [](const MatrixCase& instruction, Rows Operands::* rows, u32 lane,
                                u32 bits) {
    Operands shadows(instruction);
    shadows.scale_a.fill(0);
    shadows.scale_b.fill(0);
    (shadows.*rows)[lane] = bits;
    instruction.unit()->propagate_undefined(shadows.registers());
    return std::ranges::count(shadows.d, ~0U);
  };
  const MatrixCase broadcast("gfx942", "v_mfma_f32_16x16x1_4b_f32", {2, 1, 6});
  CHECK(spoiled_words(broadcast, &Operands::a, 0, 1) == 0);
  CHECK(spoiled_words(broadcast, &Operands::a, 16, 1) == 4 * 16);
  CHECK(spoiled_words(broadcast, &Operands::b, 16, 1) == 0);
  CHECK(spoiled_words(broadcast, &Operands::b, 32, 1) == 4 * 16);

  const MatrixCase scaled("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", {.scale_a = {1}});
  CHECK(spoiled_words(scaled, &Operands::scale_a, 50, 0xffff00ff) == 0);
  CHECK(spoiled_words(scaled, &Operands::scale_a, 50, 0x100) == 16);
  CHECK(spoiled_words(scaled, &Operands::scale_b, 50, 1) == 16);
}

TEST_CASE("a matrix instruction is exact only where captured values or integer arithmetic say so") {
  for (const MatrixCase& instruction : all_matrix_cases()) {
    INFO(instruction.name());
    const number::Format& input = instruction.shape.a;
    const Generation generation = instruction.shape.generation;
    const bool captured =
        generation == Generation::rdna3 || generation == Generation::rdna4 ||
        (generation == Generation::cdna3 && input != number::kFp32 && input != number::kFp64);
    const bool exact = captured || (input.is_integer() && !instruction.modifiers.clamp);
    const wave::Fidelity fidelity = instruction.unit()->fidelity();
    CHECK((fidelity.level == wave::Fidelity::Level::exact) == exact);
    CHECK(fidelity.note.empty() == exact);
  }
  CHECK_THAT(make("gfx942", "v_mfma_f32_4x4x4_16b_f16", {.cbsz = 1})->fidelity().note,
             contains("within 5 * 2^-23"));
}

}  // namespace
}  // namespace wavecheck::test
