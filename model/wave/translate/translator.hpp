#pragma once

#include <list>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>

#include "model/isa/decoder.hpp"
#include "model/wave/lowering/lowering.hpp"
#include "model/wave/state/program.hpp"

namespace wavecheck::wave {

// Decodes and lowers all that can be reached from an address by direct branches, following constant
// changes of MODE. It needs no symbols, and never reads data that lies between functions.
class Translator final : public Program {
 public:
  // `code` lies at `address` on the device, and outlives the translator.
  Translator(const Target& target, u64 address, std::span<const std::byte> code);

  const Step* entry(u64 address, Variant variant, std::span<Observer* const> observers) override;

 private:
  // An instruction under one value of MODE.
  struct Place {
    u64 address;
    u32 mode;

    auto operator<=>(const Place&) const = default;
  };
  struct Translation {
    Variant variant;  // with the default MODE
    std::map<Place, const Step*> entries;
  };

  struct Decoded {
    Operation operation;
    bool studied = false;
  };
  // An instruction between its lowering and its place among the steps.
  struct Reached {
    Decoded* decoded = nullptr;
    std::optional<Place> next;    // where it falls through to
    std::optional<Place> target;  // of a branch
    std::vector<Step> steps;
    // Where definedness is tracked: what may run instead while the sources are defined, and then
    // the roles of `steps`.
    std::optional<std::vector<Step>> shortcut;
    std::vector<Role> roles;
    bool approximate = false;
    bool is_entry = false;  // more leads to it than one instruction that falls through
  };
  using Batch = std::map<Place, Reached>;
  class Layout;

  [[nodiscard]] bool in_code(u64 address) const;
  isa::Instruction instruction_at(u64 address);
  Decoded& decode(Place place);
  Lowered lower(Operation& operation, Variant variant);
  Reached reach(Place place, Variant variant);
  Batch reach_all(Place start, const Translation& translation);
  void study(const Batch& batch, std::span<Observer* const> observers);
  void lay_out(Batch batch, Translation& translation);

  const Target& target_;
  u64 address_;
  std::span<const std::byte> code_;

  isa::Decoder decoder_;
  std::mutex mutex_;
  std::map<Place, Decoded> operations_;  // of MODE, only the VGPR banks tell them apart
  std::unordered_map<u32, const isa::Instruction*> single_words_;
  std::list<Translation> translations_;
  std::list<std::vector<Step>> steps_;
  std::vector<std::shared_ptr<const void>> payloads_;
};

}  // namespace wavecheck::wave
