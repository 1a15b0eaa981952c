#include "model/isa/listing.hpp"

#include <set>

#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::isa {
namespace {

std::set<std::string> mnemonics_of(std::string_view target) {
  std::set<std::string> mnemonics;
  for (const auto& [mnemonic, samples] : sample_instructions(target_named(target)))
    mnemonics.insert(mnemonic);
  return mnemonics;
}

TEST_CASE("a target's list has every encoding's instructions, and no other target's") {
  const auto gfx942 = mnemonics_of("gfx942");
  for (const char* mnemonic : {"s_add_u32",
                               "s_movk_i32",
                               "s_mov_b64",
                               "s_cmp_eq_u32",
                               "s_endpgm",
                               "s_load_dwordx16",
                               "v_add_f32",
                               "v_nop",
                               "v_cmpx_lt_f64",
                               "v_fma_f64",
                               "v_readlane_b32",
                               "v_pk_fma_f32",
                               "v_accvgpr_read_b32",
                               "v_mfma_f32_32x32x16_fp8_bf8",
                               "ds_bpermute_b32",
                               "ds_gws_barrier",
                               "flat_atomic_add_f64",
                               "global_load_lds_dword",
                               "scratch_store_dwordx4",
                               "buffer_wbl2",
                               "tbuffer_load_format_x"}) {
    CAPTURE(mnemonic);
    CHECK(gfx942.contains(mnemonic));
  }
  const char* scaled = "v_mfma_scale_f32_16x16x128_f8f6f4";
  CHECK_FALSE(gfx942.contains(scaled));
  CHECK(mnemonics_of("gfx950").contains(scaled));

  const auto gfx1250 = mnemonics_of("gfx1250");
  for (const char* mnemonic : {"v_dual_fma_f64", "v_dual_bitop2_b32", "tensor_load_to_lds",
                               "v_wmma_scale16_f32_32x16x128_f4"})
    CHECK(gfx1250.contains(mnemonic));
}

TEST_CASE("a code object's instructions are its functions', and are in its target's list") {
  const std::string target = "gfx942";
  const auto known = mnemonics_of(target);
  const CodeObject code(test::fixture("isa_v5." + target + ".hsaco"));
  std::uint64_t bytes = 0;
  for_each_instruction(code, target_named(target),
                       [&](const std::string& mnemonic, const Instruction& instruction) {
                         CAPTURE(instruction.text);
                         CHECK(known.contains(mnemonic));
                         bytes += instruction.size;
                       });
  const std::vector<Symbol> functions = code.functions();
  REQUIRE(functions.size() == 2);
  CHECK(bytes == functions[0].extent.size + functions[1].extent.size);
}

}  // namespace
}  // namespace wavecheck::isa
