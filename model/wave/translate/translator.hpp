#pragma once

#include <list>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>

#include "model/isa/decoder.hpp"
#include "model/wave/translate/lowering.hpp"

namespace wavecheck::wave {

// Decodes and lowers all that can be reached from an address by direct branches. It needs no
// symbols, and never reads data that lies between functions.
class Translator {
 public:
  Translator(const Target& target, u64 address, std::span<const std::byte> code);

  // Null if the address is outside the code. Thread-safe; steps live as long as the translator.
  const Step* entry(u64 address, Variant variant);

 private:
  struct Translation {
    Variant variant;
    std::unordered_map<u64, const Step*> entries;
  };

  [[nodiscard]] bool in_code(u64 address) const;
  Operation& decode(u64 address);
  Lowered lower(u64 address, Variant variant);
  void lay_out(std::map<u64, Lowered>& instructions, Translation& translation);

  const Target& target_;
  u64 address_;
  std::span<const std::byte> code_;

  isa::Decoder decoder_;

  std::mutex mutex_;

  std::unordered_map<u64, Operation> operations_;
  std::list<Translation> translations_;
  std::list<std::vector<Step>> steps_;
  std::vector<std::shared_ptr<const void>> payloads_;
};

}  // namespace wavecheck::wave
