#include "model/isa/listing.hpp"

#include <algorithm>
#include <array>

#include "model/isa/decoder.hpp"

namespace wavecheck::isa {
namespace {

// The encodings to try: `first` with every value of a field, each with every set of operand
// bits. The field takes in the opcode's place in every generation.
struct Sweep {
  std::uint32_t first;
  unsigned shift;
  unsigned width;
  std::vector<std::uint64_t> operands;
};

constexpr std::uint64_t high(std::uint64_t second_word) { return second_word << 32; }

// In VOP3 and VOP3P, v0 as the first, second and third source.
constexpr std::uint64_t kSource0 = high(0x100);
constexpr std::uint64_t kTwoSources = kSource0 | high(0x100 << 9);
constexpr std::uint64_t kThreeSources = kTwoSources | high(0x100 << 18);

std::vector<Sweep> sweeps() {
  const std::vector<std::uint64_t> vector{0x100, 0};
  const std::vector<std::uint64_t> wide{kThreeSources, kTwoSources, kSource0, 0};
  // Some of VOP3P exist only with every op_sel_hi bit set, where matrix instructions have abid.
  const std::uint64_t from_high = 0x4000 | high(0x18000000);
  const std::vector<std::uint64_t> packed{kThreeSources, kTwoSources | from_high,
                                          kSource0 | from_high, kThreeSources | from_high,
                                          kTwoSources};
  // With and without a scalar base, which is "off" as 0x7f or 0x7c; then the returning forms.
  const std::vector<std::uint64_t> flat{
      0,    high(0x7f0000),        high(0x7c0000), 0x10000,         0x4000 | high(0x7c0000),
      0x7c, 0x7c | high(0x100000), high(0x100000), high(0x7c000000)};
  const std::vector<std::uint64_t> image{0x100, 0xf00,  0x300,    0x9f00,   0x9f80,
                                         0xf81, 0x8f80, 0x400000, 0x3c00000};
  // The immediates name the MODE register, and the messages that interrupt and tell the time.
  return {
      {0x80000000, 23, 7, {0x81, 0}},             // SOP2, SOPK
      {0xbe800000, 8, 8, {0, 0x83}},              // SOP1
      {0xbf000000, 16, 7, {0}},                   // SOPC
      {0xbf800000, 16, 7, {1, 0}},                // SOPP
      {0x00000000, 25, 6, vector},                // VOP2
      {0x7e000000, 9, 8, vector},                 // VOP1
      {0x7c000000, 17, 8, vector},                // VOPC
      {0xd3800000, 16, 7, packed},                // VOP3P, gfx9
      {0xcc000000, 16, 8, packed},                // VOP3P, later
      {0xd0000000, 16, 11, wide},                 // VOP3
      {0xc0000000, 18, 8, {0x20000, 0}},          // SMEM, gfx9
      {0xf4000000, 13, 13, {0}},                  // SMEM, later
      {0xd8000000, 17, 9, {0, 0x10000}},          // DS; the bit is `gds`
      {0xdc000000, 14, 11, flat},                 // FLAT, GLOBAL, SCRATCH
      {0xec000000, 14, 12, flat},                 // the same from gfx12
      {0xe0000000, 18, 8, {0, 0x10000, 0x4000}},  // MUBUF; the bits are `lds` and `glc`
      {0xe8000000, 15, 4, {0}},                   // MTBUF
      {0xc4000000, 14, 8, {high(0x800000), 0}},   // buffers from gfx12
      {0xf0000000, 18, 8, image},                 // MIMG
      {0xd0000000,
       14,
       8,
       {0x400000, 0x3c00000, 0x3c00010, 0x400001 | high(0x7c000000)}},  // VIMAGE, tensors
      {0xc8000000, 17, 9, {0x100 | high(0x1000101 | 1 << 9)}},          // VOPD
      {0xcf000000, 12, 12, {0x100 | high(0x102)}},                      // VOPD3
      {0xe4000000, 14, 8, {0x400000, 0x400020, 0x3c00020}},             // VSAMPLE
      {0xcd000000, 16, 7, {kThreeSources}},                             // VINTERP
      {0xce000000, 20, 2, {0}},                                         // LDSDIR
      {0xf8000000, 0, 0, {0}},                                          // EXP

  };
}

void visit_parts(const Instruction& instruction, const VisitInstruction& visit) {
  if (instruction.parts.empty()) visit(instruction.mnemonic, instruction);
  for (const Instruction& part : instruction.parts) visit("v_dual" + part.mnemonic.substr(1), part);
}

}  // namespace

std::map<std::string, std::vector<Instruction>> sample_instructions(const Target& target) {
  constexpr std::size_t kMostOfEach = 4;
  Decoder decoder(target);
  std::map<std::string, std::vector<Instruction>> samples;
  const VisitInstruction keep = [&](const std::string& mnemonic, const Instruction& instruction) {
    if (auto& kept = samples[mnemonic]; kept.size() < kMostOfEach) kept.push_back(instruction);
  };
  const auto add = [&](std::uint64_t low_words, std::uint64_t high_words = 0) {
    const std::array<std::uint64_t, 3> words{low_words, high_words, 0};
    const Instruction instruction = decoder.decode(std::as_bytes(std::span(words)));
    if (instruction.valid) visit_parts(instruction, keep);
  };
  // A scaled matrix instruction is a prefix and an ordinary one.
  for (const std::uint64_t opcode : {0xd3ad0800U, 0xd3ae0800U})
    add(0xd3ac0000 | kTwoSources, opcode | kThreeSources);
  for (const std::uint64_t prefix : {0xcc350000U, 0xcc3a0000U})
    for (const std::uint64_t opcode : {0xcc330000 | high(0), 0xcc884000 | high(0x18000000)})
      add(prefix | kThreeSources, opcode | kThreeSources);
  for (const Sweep& sweep : sweeps())
    for (std::uint32_t field = 0; field >> sweep.width == 0; ++field)
      for (const std::uint64_t operands : sweep.operands)
        add(sweep.first | field << sweep.shift | operands);
  return samples;
}

bool is_padding(const Instruction& instruction) {
  return !instruction.valid || instruction.mnemonic == "s_code_end";
}

std::uint32_t wave_size_of(const CodeObject& code, const Target& target) {
  if (!target.has_both_wave_sizes) return target.wave_size;
  const std::vector<KernelInfo> kernels = code.kernels();
  return kernels.empty() ? target.wave_size : kernels.front().wave_size;
}

void for_each_instruction(const CodeObject& code, const Target& target,
                          const VisitInstruction& visit) {
  std::vector<Extent> extents;
  for (const Symbol& function : code.functions()) extents.push_back(function.extent);
  // Hand-written assembly may give its functions no size.
  if (code.stripped() || extents.empty() ||
      std::ranges::any_of(extents, [](Extent extent) { return extent.size == 0; }))
    extents = {code.text()};

  Decoder decoder(target, wave_size_of(code, target));
  std::uint64_t offset = 0;
  for (const Extent extent : extents) {
    // An alias covers code that has been visited.
    for (offset = std::max(offset, extent.offset);
         offset < extent.end() && code.text().holds(offset);) {
      const Instruction instruction = decoder.decode(code.code_at(offset));
      if (instruction.mnemonic != "s_code_end") visit_parts(instruction, visit);
      offset += instruction.size;
    }
  }
}

}  // namespace wavecheck::isa
