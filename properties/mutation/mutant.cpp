#include "properties/mutation/mutant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "model/isa/code_object.hpp"
#include "model/isa/decoder.hpp"
#include "properties/wave/assembler.hpp"

namespace wavecheck::mutation {
namespace {

using isa::Instruction;
using Limits = std::map<std::string, int>;

struct AluField {
  const char* counter;
  int offset, all_ones;
};
constexpr std::array<AluField, 5> kAluFields{{{"va_vdst", 12, 15},
                                              {"va_sdst", 9, 7},
                                              {"vm_vsrc", 2, 7},
                                              {"va_vcc", 1, 1},
                                              {"sa_sdst", 0, 1}}};

bool is_alu_wait(const Instruction& instruction) {
  return instruction.mnemonic == "s_wait_alu" || instruction.mnemonic == "s_waitcnt_depctr";
}

std::string wait_with(const Instruction& wait, const Limits& limits) {
  const std::string& name = wait.mnemonic;
  if (name == "s_waitcnt") {
    std::string text = name;
    for (const auto& [counter, limit] : limits) text += fmt::format(" {}({})", counter, limit);
    return text;
  }
  if (is_alu_wait(wait)) {
    int immediate = 0xff9f;  // which waits for nothing
    for (const auto& [counter, offset, all_ones] : kAluFields)
      if (limits.contains(counter)) immediate ^= (all_ones ^ limits.at(counter)) << offset;
    return fmt::format("{} {}", name, immediate);
  }
  int immediate = 0;
  for (const auto& [counter, limit] : limits)
    immediate |= limit << (limits.size() == 2 && counter != "dscnt" ? 8 : 0);
  return fmt::format("{} {}{}", name, name == "s_waitcnt_vscnt" ? "null, " : "", immediate);
}

class Mutator {
 public:
  Mutator(const Target& target, const Listing& listing) : target_(target), listing_(listing) {}

  std::vector<Mutant> mutate() && {
    for (auto at = listing_.begin(); at != listing_.end(); ++at) {
      const auto& [offset, instruction] = *at;
      if (instruction.mnemonic.starts_with("s_barrier")) mutate_barrier(at);
      if (!limits_of(instruction).empty()) mutate_wait(offset);
      if (instruction.mnemonic == "v_nop") add(Mutant::Kind::vector_nop, {offset}, kNothing);
      if (instruction.mnemonic == "s_nop" && instruction.operands[0].integer > 0)
        add(Mutant::Kind::wait_state, {offset},
            fmt::format("s_nop {}", instruction.operands[0].integer - 1));
    }
    return std::move(mutants_);
  }

 private:
  static constexpr const char* kNothing = "s_nop 0";

  void add(Mutant::Kind kind, std::initializer_list<std::uint64_t> offsets,
           const std::string& text) {
    const auto [known, is_new] = assembled_.try_emplace(text);
    if (is_new) known->second = isa::Decoder(target_).decode(test::assemble(target_, text));
    Mutant mutant{kind};
    for (const std::uint64_t offset : offsets) {
      mutant.changes[offset] = known->second;
      mutant.description += fmt::format("{:#x} `{}` ", offset, listing_.at(offset).text);
    }
    mutant.description += fmt::format("becomes `{}`", text);
    mutants_.push_back(std::move(mutant));
  }

  void mutate_barrier(Listing::const_iterator at) {
    add(Mutant::Kind::barrier, {at->first}, kNothing);
    if (at->second.mnemonic != "s_barrier_signal") return;
    const auto wait = std::find_if(at, listing_.end(), [](const auto& entry) {
      return entry.second.mnemonic == "s_barrier_wait";
    });
    if (wait == listing_.end()) throw std::runtime_error("no s_barrier_wait follows a signal");
    add(Mutant::Kind::barrier, {at->first, wait->first}, kNothing);
  }

  void mutate_wait(std::uint64_t offset) {
    const Instruction& wait = listing_.at(offset);
    const Mutant::Kind kind = is_alu_wait(wait)                ? Mutant::Kind::alu_wait
                              : wait.mnemonic == "s_wait_xcnt" ? Mutant::Kind::translation_wait
                                                               : Mutant::Kind::wait;
    add(kind, {offset}, kNothing);
    // The next weaker count of a counter of one bit is no wait at all.
    const Limits limits = limits_of(wait);
    if (limits.size() == 1 && (limits.contains("va_vcc") || limits.contains("sa_sdst"))) return;
    for (const auto& [counter, limit] : limits) {
      Limits weaker = limits;
      weaker[counter] = limit + 1;
      if (counter != "expcnt") add(kind, {offset}, wait_with(wait, weaker));
    }
  }

  const Target& target_;
  const Listing& listing_;
  std::map<std::string, Instruction> assembled_;
  std::vector<Mutant> mutants_;
};

}  // namespace

Listing listing_of(const Target& target, std::span<const std::byte> code_object) {
  const isa::CodeObject code({code_object});
  const isa::Decoder decoder(target);
  Listing listing;
  for (const isa::Symbol& function : code.functions())
    for (std::uint64_t at = function.extent.offset; at < function.extent.end();)
      at += (listing[at] = decoder.decode(code.code_at(at))).size;
  return listing;
}

Limits limits_of(const Instruction& instruction) {
  const std::string& name = instruction.mnemonic;
  Limits limits;
  if (name == "s_waitcnt")
    for (const isa::Modifier& count : instruction.modifiers)
      limits[count.name] = static_cast<int>(count.values.at(0));
  if (is_alu_wait(instruction))
    for (const auto& [counter, offset, all_ones] : kAluFields)
      if (const int limit = static_cast<int>(instruction.bits >> offset) & all_ones;
          limit != all_ones)
        limits[counter] = limit;
  if (!name.starts_with("s_wait")) return limits;
  for (const char* counter : {"loadcnt", "storecnt", "vscnt", "kmcnt", "dscnt", "xcnt"}) {
    const std::size_t place = name.find(counter);
    if (place == std::string::npos) continue;
    const auto immediate = static_cast<int>(instruction.operands.back().integer);
    limits[counter] = name.ends_with(counter) ? immediate & 0xff : immediate >> 8;
  }
  return limits;
}

std::vector<Mutant> mutants_of(const Target& target, const Listing& listing) {
  return Mutator(target, listing).mutate();
}

std::vector<std::byte> mutated(std::span<const std::byte> code_object, const Mutant& mutant) {
  const isa::CodeObject code({code_object});
  std::vector<std::byte> bytes(code_object.begin(), code_object.end());
  for (const auto& [offset, instruction] : mutant.changes)
    std::memcpy(bytes.data() + (code.code_at(offset).data() - code_object.data()),
                &instruction.bits, instruction.size);
  return bytes;
}

}  // namespace wavecheck::mutation
