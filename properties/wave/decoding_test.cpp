#include "model/isa/decoder.hpp"
#include "properties/support/catch.hpp"
#include "properties/wave/assembler.hpp"

namespace wavecheck::isa {
namespace {

Instruction round_trip(const std::string& text) {
  const Target& target = target_named("gfx942");
  return Decoder(target).decode(test::assemble(target, text));
}

}  // namespace

TEST_CASE("operands are told from modifiers, and signs from negations") {
  const Instruction fma = round_trip("v_fma_f64 v[2:3], -|s[4:5]|, -2.0, neg(1.0) clamp mul:2");
  CHECK(fma.mnemonic == "v_fma_f64");
  CHECK(fma.size == 8);
  REQUIRE(fma.operands.size() == 4);
  CHECK((fma.operands[0].kind == Operand::Kind::vgpr && fma.operands[0].index == 2 &&
         fma.operands[0].count == 2));
  CHECK((fma.operands[1].kind == Operand::Kind::scalar && fma.operands[1].neg &&
         fma.operands[1].abs));
  CHECK((fma.operands[2].real == -2 && !fma.operands[2].neg));
  CHECK((fma.operands[3].real == 1 && fma.operands[3].neg));
  REQUIRE(fma.modifiers.size() == 2);
  CHECK(fma.modifiers[1].values == std::vector<std::int64_t>{2});
}

TEST_CASE("suffixes, lists, counters and special registers") {
  const Instruction dpp = round_trip("v_addc_co_u32_dpp v0, vcc, v1, v2, vcc quad_perm:[3,0,1,2]");
  CHECK((dpp.mnemonic == "v_addc_co_u32" && dpp.extension == Instruction::Extension::dpp));
  CHECK(dpp.operands[1].index == scalar::kVcc);
  CHECK(dpp.modifiers[0].values == std::vector<std::int64_t>{3, 0, 1, 2});

  const Instruction wait = round_trip("s_waitcnt vmcnt(3) lgkmcnt(0)");
  CHECK(wait.operands.empty());
  REQUIRE(wait.modifiers.size() == 2);
  CHECK((wait.modifiers[0].name == "vmcnt" && wait.modifiers[0].values[0] == 3));

  CHECK(round_trip("s_getreg_b32 exec_hi, hwreg(HW_REG_MODE, 4, 2)").operands.size() == 2);
  CHECK(round_trip("s_mov_b32 exec_hi, ttmp3").operands[1].index == scalar::kTtmp + 3);
  CHECK(round_trip("global_load_dword a1, v[0:1], off offset:-8").modifiers[0].values[0] == -8);
}

TEST_CASE("unused fields that Triton leaves zero decode as LLVM would have filled them") {
  const Target& target = target_named("gfx1250");
  for (const std::string text :
       {"tensor_load_to_lds s[0:3], s[4:11]", "tensor_store_from_lds s[0:3], s[4:11]",
        "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], 0, v40, v41",
        "v_wmma_scale16_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], 0, v[40:41], v[42:43]"}) {
    std::vector<std::byte> code = test::assemble(target, text);
    code[7] = {};
    CHECK(Decoder(target).decode(code).text == text);
  }
}

TEST_CASE("bytes that are no instruction, or only the start of one, are invalid") {
  const Target& target = target_named("gfx942");
  CHECK_FALSE(round_trip(".long 0xffffffff").valid);
  const std::vector<std::byte> code = test::assemble(target, "v_fma_f32 v0, v1, v2, v3");
  CHECK_FALSE(Decoder(target).decode(std::span(code).first(4)).valid);
}

TEST_CASE("gfx1250's instructions decode with their unused fields zero, as aiter has them") {
  const auto text_of = [](std::array<std::uint32_t, 4> words) {
    return Decoder(target_named("gfx1250")).decode(std::as_bytes(std::span(words))).text;
  };
  CHECK(text_of({0xd0310000, 0x00200000, 0x7c7c2420}) ==
        "tensor_load_to_lds s[32:35], s[36:43] th:TH_LOAD_HT");
  CHECK(text_of({0xcc350000, 0x0402a55c, 0xcc880064, 0x1a021108})
            .starts_with("v_wmma_scale_f32_32x16x128_f4 v[100:115]"));
}

}  // namespace wavecheck::isa
