#pragma once

#include <list>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>

#include "model/isa/decoder.hpp"
#include "model/wave/lowering/lowering.hpp"
#include "model/wave/state/program.hpp"
#include "model/wave/translate/passes.hpp"
#include "model/wave/translate/reached.hpp"

namespace wavecheck::wave {

class FusedTable;

// Decodes and lowers all that can be reached from an address by direct branches, following constant
// changes of MODE. It needs no symbols, and never reads data that lies between functions.
class Translator final : public Program {
 public:
  // `code` lies at `address` on the device, and outlives the translator. For `llvm_release`,
  // see Operation.
  Translator(const Target& target, u64 address, std::span<const std::byte> code,
             u8 llvm_release = 0, Passes passes = {});

  const Step* entry(u64 address, Variant variant, std::span<Observer* const> observers) override;

 private:
  // The code as waves of one size read it.
  struct Listing {
    isa::Decoder decoder;
    u8 wave_size;
    std::map<Place, Decoded> operations;  // of MODE, the VGPR banks and VSKIP tell them apart
    std::unordered_map<u32, const isa::Instruction*> single_words;
  };
  struct Translation {
    Variant variant;  // with the default MODE
    Listing* listing;
    Passes passes;
    const FusedTable* fused;  // null unless steps are fused
    std::map<Place, const Step*> entries;
  };

  using Batch = std::map<Place, Reached>;
  class Layout;

  [[nodiscard]] bool in_code(u64 address) const;
  isa::Instruction instruction_at(const Listing& listing, u64 address) const;
  Decoded& decode(Listing& listing, Place place) const;
  Lowered lower(Decoded& decoded, Variant variant) const;
  Reached reach(Place place, const Translation& translation);
  Batch reach_all(Place start, const Translation& translation);
  Translation& translation_for(Variant variant);
  void study(const Batch& batch, Listing& listing, std::span<Observer* const> observers) const;
  static void find_live_registers(Batch& batch);
  static void join_barriers(Batch& batch);
  void lay_out(Batch batch, Translation& translation);

  const Target& target_;
  u64 address_;
  std::span<const std::byte> code_;
  u8 llvm_release_;
  Passes passes_;

  std::mutex mutex_;
  std::map<u32, Listing> listings_;  // by the size of the wave
  std::list<Translation> translations_;
  std::list<std::vector<Step>> steps_;
  std::vector<std::shared_ptr<const void>> payloads_;
};

}  // namespace wavecheck::wave
