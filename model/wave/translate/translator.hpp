#pragma once

#include <list>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "model/isa/decoder.hpp"
#include "model/wave/translate/lowering.hpp"

namespace wavecheck::wave {

// Decodes and lowers all that can be reached from an address by direct branches, following constant
// changes of MODE. It needs no symbols, and never reads data that lies between functions.
class Translator {
 public:
  Translator(const Target& target, u64 address, std::span<const std::byte> code);

  // Null if the address is outside the code. Thread-safe; steps live as long as the translator.
  const Step* entry(u64 address, Variant variant, std::span<Observer* const> observers);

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
  struct Reached {
    Operation* operation = nullptr;
    Lowered lowered;
    Place next;  // where it falls through to
  };

  [[nodiscard]] bool in_code(u64 address) const;
  Operation& decode(Place place);
  Lowered lower(Operation& operation, Variant variant);
  void study(std::map<Place, Reached>& instructions, std::span<Observer* const> observers);
  void lay_out(std::map<Place, Reached> instructions, Translation& translation);

  const Target& target_;
  u64 address_;
  std::span<const std::byte> code_;

  isa::Decoder decoder_;
  std::mutex mutex_;
  std::map<Place, Operation> operations_;  // of MODE, only the VGPR banks tell them apart
  std::set<const Operation*> studied_;
  std::list<Translation> translations_;
  std::list<std::vector<Step>> steps_;
  std::vector<std::shared_ptr<const void>> payloads_;
};

}  // namespace wavecheck::wave
