// Dot products that were captured on AMD's cards, each through the instruction that made it.
#include <fmt/core.h>

#include <sstream>

#include "model/layout/matrix/matrix.hpp"
#include "properties/support/oracles.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Codes = std::vector<u32>;

Codes hex_codes(const std::string& text) {
  std::istringstream stream(text);
  Codes codes;
  for (u32 code = 0; stream >> std::hex >> code;) codes.push_back(code);
  return codes;
}

struct Capture {
  std::string mnemonic;
  Codes a, b;
  u32 c, d;
};

// Every element of D computes the captured one. k is numbered alike in waves of either size, so
// what was captured on RDNA runs in both.
Codes execute_matrix(Rig& rig, const layout::MatrixInstruction& op, const Capture& capture) {
  using layout::Operand;
  const auto place = [&](Operand which, int first, const Codes& codes) {
    const layout::Fragment fragment = layout::fragment(op, which);
    for (const layout::Placement& at : fragment.placements())
      rig.in.v.at(static_cast<u32>(first + at.reg))[static_cast<u32>(at.lane)] |=
          codes.at(static_cast<u32>(which == Operand::a ? at.column : at.row)) << at.bit_offset;
    return fmt::format("v[{}:{}]", first, first + fragment.registers() - 1);
  };
  const layout::Fragment d = layout::fragment(op, Operand::d);
  rig.in.v = {};
  rig.in.s[0] = op.c.bits == 16 ? capture.c * 0x10001 : capture.c;
  std::string before, after;
  for (int row = 0; row < d.registers(); ++row) {
    before += fmt::format("v_mov_b32 v{}, s0\n", 64 + row);
    after += fmt::format("\nv_mov_b32 v{}, v{}", row, 64 + row);
  }
  const Registers out = rig.run(fmt::format(
      "{0}{1} v[64:{2}], {3}, {4}, v[64:{2}]{5}", before, op.mnemonic, 63 + d.registers(),
      place(Operand::a, 0, capture.a), place(Operand::b, 16, capture.b), after));
  Codes results;
  for (const layout::Placement& at : d.placements())
    results.push_back(out.v.at(static_cast<u32>(at.reg))[static_cast<u32>(at.lane)] >>
                          at.bit_offset &
                      ~0U >> (32 - op.d.bits));
  return results;
}

Codes execute_dot(Rig& rig, const Capture& capture) {
  const auto packed = [](const Codes& codes) {
    u32 word = 0;
    for (std::size_t k = 0; k < codes.size(); ++k) word |= codes[k] << k * 32 / codes.size();
    return word;
  };
  rig.in.v[0].fill(packed(capture.a));
  rig.in.v[1].fill(packed(capture.b));
  rig.in.v[2].fill(capture.c);
  const std::string& name = capture.mnemonic;
  const bool accumulates = name.find("c_") != std::string::npos;
  const bool narrow = name.find("32_") == std::string::npos;
  const Lanes d = rig.run(name + (narrow        ? " v2.l, v0, v1, v2.l"
                                  : accumulates ? " v2, v0, v1"
                                                : " v2, v0, v1, v2"))
                      .v[2];
  return {d.begin(), d.begin() + rig.lane_count()};
}

}  // namespace

TEST_CASE("matrix and dot instructions give the bits that were captured on silicon") {
  const auto path = test::oracle("silicon/matrix.csv");
  if (!path) return;
  const std::vector<test::CsvRow> rows = test::read_csv(*path);
  CHECK_FALSE(rows.empty());
  for (const test::CsvRow& row : rows) {
    const Capture capture{row.at("operation"), hex_codes(row.at("a")), hex_codes(row.at("b")),
                          hex_codes(row.at("c")).at(0), hex_codes(row.at("d")).at(0)};
    const Target& target = target_named(row.at("target"));
    const layout::MatrixInstruction* op = layout::find_matrix_instruction(target, capture.mnemonic);
    for (u32 lanes = target.wave_size;
         lanes <= (target.has_both_wave_sizes ? 64 : target.wave_size); lanes *= 2) {
      Rig rig(target, lanes);
      for (const CpuLevel level : cpu_levels_of_host()) {
        rig.options.cpu_level = level;
        u32 got = capture.d;
        for (const u32 result :
             op != nullptr
                 ? execute_matrix(rig, with_wave_size(*op, static_cast<int>(lanes)), capture)
                 : execute_dot(rig, capture))
          if (result != capture.d) got = result;
        CAPTURE(target.name, capture.mnemonic, row.at("a"), row.at("b"), row.at("c"), lanes, level);
        CHECK(got == capture.d);
      }
    }
  }
}

}  // namespace wavecheck::wave
