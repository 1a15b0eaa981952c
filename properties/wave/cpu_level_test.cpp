// Every vector instruction with a result of up to three registers, on awkward values.
#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "model/wave/instructions/repertoire.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr std::size_t kResultDwords = 4 * kMaxLanes;
constexpr std::size_t kAtOnce = Rig::kBufferDwords / kResultDwords;

// Halves that make zeros, denormals, ones, infinities and both kinds of NaN in each format.
u32 awkward_word(std::minstd_rand& random) {
  constexpr std::array<u32, 16> kHalves{0,      0,      1,      0x8000, 0x3c00, 0x3f80,
                                        0x3ff0, 0x7c00, 0x7c01, 0x7f80, 0x7f81, 0x7ff0,
                                        0x7fff, 0xfe00, 0xffc0, 0xffff};
  const auto half = [&] {
    return random() % 3 == 0 ? static_cast<u32>(random() % 0x10000)
                             : kHalves[random() % kHalves.size()];
  };
  const u32 low = half();
  return low | half() << 16;
}

// Samples have v0 for every operand, where one NaN would never meet another.
std::string with_distinct_operands(const isa::Instruction& sample) {
  std::string text = sample.text;
  std::size_t at = text.find(' ');
  for (std::size_t i = 0; i < sample.operands.size(); ++i) {
    const isa::Operand& operand = sample.operands[i];
    at = text.find(operand.text, at);
    const std::string name = operand.kind != isa::Operand::Kind::vgpr ? operand.text
                             : operand.half != isa::Operand::Half::unnamed
                                 ? fmt::format("v{}.l", 4 * i)
                                 : fmt::format("v[{}:{}]", 4 * i, 4 * i + operand.count - 1);
    text.replace(at, operand.text.size(), name);
    at += name.size();
  }
  return text.substr(0, text.find(" op_sel"));
}

bool fits(const Target& target, const std::string& mnemonic, const isa::Instruction& sample) {
  return mnemonic.starts_with("v_") && !mnemonic.starts_with("v_cmpx") &&
         !mnemonic.starts_with("v_dual") && !mnemonic.starts_with("v_movrel") &&
         std::ranges::all_of(sample.operands,
                             [](const isa::Operand& operand) { return operand.count <= 3; }) &&
         fidelity_of(target, sample).level != Fidelity::Level::unsupported;
}

// Each instruction leaves v0 to v2, and VCC, in its own part of the buffer.
void check_levels(const Target& target, std::span<const std::string> instructions,
                  std::minstd_rand& random) {
  std::string code = "v_lshlrev_b32 v42, 4, v40\n";
  for (const std::string& instruction : instructions)
    code += fmt::format(
        "{}\n v_cndmask_b32 v3, 0, 1, {}\n global_store_dwordx4 v42, v[0:3], s[42:43]\n"
        "v_add_u32 v42, {}, v42\n",
        instruction, target.wave_size == 64 ? "vcc" : "vcc_lo", 4 * kResultDwords);
  Rig rig(target.name);
  for (Lanes& lanes : rig.in.v) lanes = lanes_of([&](u32) { return awkward_word(random); });
  rig.in.vcc = 0x5555'5555'5555'5555;
  std::vector<u32> baseline;
  for (const CpuLevel level : cpu_levels_of_host()) {
    rig.options.cpu_level = level;
    rig.run(code);
    if (baseline.empty()) baseline.assign(rig.buffer().begin(), rig.buffer().end());
    for (std::size_t i = 0; i < instructions.size(); ++i) {
      CAPTURE(target.name, instructions[i], level);
      const auto part = [&](std::span<const u32> all) {
        return all.subspan(i * kResultDwords, kResultDwords);
      };
      CHECK(std::ranges::equal(part(rig.buffer()), part(baseline)));
    }
  }
}

}  // namespace

TEST_CASE("each vector instruction gives the same bits at every CPU level", "[sweep]") {
  std::minstd_rand random(1);
  std::set<std::string> seen;
  for (const Target& target : representative_targets()) {
    std::vector<std::string> instructions;
    for (const auto& [mnemonic, sample] : repertoire_of(target))
      if (fits(target, mnemonic, sample) && seen.insert(mnemonic).second)
        instructions.push_back(with_distinct_operands(sample));
    for (std::size_t first = 0; first < instructions.size(); first += kAtOnce)
      check_levels(
          target,
          std::span(instructions).subspan(first, std::min(kAtOnce, instructions.size() - first)),
          random);
  }
  CHECK(seen.size() > 600);
}

}  // namespace wavecheck::wave
