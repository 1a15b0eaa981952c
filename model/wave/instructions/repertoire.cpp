#include "model/wave/instructions/repertoire.hpp"

#include <algorithm>

#include "model/isa/listing.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/instructions/chapters.hpp"

namespace wavecheck::wave {

Fidelity fidelity_of(const Target& target, const isa::Instruction& instruction,
                     std::optional<std::uint32_t> wave_size) {
  try {
    return instruction_set()
        .lower(target, {wave_size.value_or(target.wave_size)}, {.instruction = instruction})
        .fidelity;
  } catch (const Unsupported& error) {
    return {Fidelity::Level::unsupported, error.what()};
  }
}

std::map<std::string, isa::Instruction> repertoire_of(const Target& target) {
  std::map<std::string, isa::Instruction> repertoire;
  for (const auto& [mnemonic, samples] : isa::sample_instructions(target)) {
    const auto runs = std::ranges::find_if(samples, [&](const isa::Instruction& sample) {
      return fidelity_of(target, sample).level != Fidelity::Level::unsupported;
    });
    repertoire[mnemonic] = runs != samples.end() ? *runs : samples.front();
  }
  return repertoire;
}

}  // namespace wavecheck::wave
