// What LLVM's tables say of an instruction: a witness that owes nothing to the model.
#pragma once

#include <memory>
#include <optional>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::test {

struct LlvmDescription {
  bool may_load, may_store, is_call, is_vector_alu;
};

class LlvmDescriptions {
 public:
  explicit LlvmDescriptions(const Target& target);
  ~LlvmDescriptions();

  // For one of isa::sample_instructions. Nothing if LLVM does not decode its first eight bytes,
  // followed by zeros.
  [[nodiscard]] std::optional<LlvmDescription> of(const isa::Instruction& sample) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace wavecheck::test
