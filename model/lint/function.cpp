#include "model/lint/function.hpp"

#include <algorithm>
#include <array>

#include "model/isa/listing.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/instructions/chapters.hpp"
#include "model/wave/translate/translator.hpp"

namespace wavecheck::lint {
namespace {

using wave::Control;
using wave::Operation;

// The translator follows only direct branches. This starts it again wherever a wave could go on.
class Explorer : public wave::Observer {
 public:
  Explorer(const Target& target, check::Selection selection, isa::Extent function,
           wave::Variant variant, const check::IsInlineAssembly& is_inline_assembly)
      : target_(target),
        selection_(selection),
        function_(function),
        variant_(variant),
        is_inline_assembly_(is_inline_assembly),
        seen_(function.size / kWord + 1) {}

  FunctionFaults explore(std::span<const std::byte> text, u64 text_offset, u8 llvm_release) && {
    wave::Translator translator(target_, text_offset, text, llvm_release);
    translate_from(translator, function_.offset);
    // A computed jump may lead to any instruction that nothing else does.
    const isa::Decoder decoder(target_, variant_.wave_size);
    for (u64 at = function_.offset; has_computed_jump_ && at < function_.end(); at += kWord)
      if (is_new(at) && !isa::is_padding(decoder.decode(text.subspan(at - text_offset))))
        translate_from(translator, at);
    return std::move(result_);
  }

  void survey(std::span<const Operation* const> operations) override {
    result_.instructions += operations.size();
    std::ranges::move(check::static_faults_in(target_, selection_, operations, start_, inherited_,
                                              is_inline_assembly_),
                      std::back_inserter(result_.faults));
    for (const Operation* operation : operations) {
      const u64 end = operation->address + operation->instruction.size;
      for (u64 at = operation->address; at < end && function_.holds(at); at += kWord)
        seen_[(at - function_.offset) / kWord] = true;
      const Control control = operation->effects.control;
      has_computed_jump_ |= control == Control::jump;
      // The model refuses it, or it gives MODE a value that only a run could tell.
      const bool ends_translation = control == Control::none && operation->next == nullptr;
      if (ends_translation) note_if_unsupported(*operation);
      if (operation->instruction.valid && (ends_translation || control == Control::call))
        open_.push_back(end);
    }
  }

 private:
  static constexpr u64 kWord = 4;

  [[nodiscard]] bool is_new(u64 at) const {
    return function_.holds(at) && !seen_[(at - function_.offset) / kWord];
  }

  void translate_from(wave::Translator& translator, u64 first) {
    const std::array<Observer*, 1> observers{this};
    for (open_ = {first}; !open_.empty();) {
      start_ = open_.back();
      open_.pop_back();
      if (is_new(start_)) translator.entry(start_, variant_, observers);
    }
  }

  void note_if_unsupported(const Operation& operation) {
    const isa::Instruction& instruction = operation.instruction;
    if (!instruction.valid) {
      result_.unsupported.emplace_back("bytes that are no instruction");
      return;
    }
    if (operation.effects.hardware_register.kind != wave::Effects::HardwareRegisterUse::Kind::none)
      return;
    std::string reason = "it is not modelled under this MODE, or leads out of the code";
    try {
      static_cast<void>(wave::instruction_set().lower(target_, variant_, operation));
    } catch (const Unsupported& refusal) {
      reason = refusal.what();
    }
    result_.unsupported.push_back(instruction.mnemonic + ": " + reason);
  }

  const Target& target_;
  check::Selection selection_;
  isa::Extent function_;
  wave::Variant variant_;
  const check::IsInlineAssembly& is_inline_assembly_;
  std::vector<bool> seen_;  // for each word of the function
  std::vector<u64> open_;
  u64 start_ = 0;  // of the translation that is under way
  check::Modes inherited_;
  bool has_computed_jump_ = false;
  FunctionFaults result_;
};

}  // namespace

FunctionFaults lint_function(const Target& target, check::Selection selection,
                             std::span<const std::byte> text, u64 text_offset, isa::Extent function,
                             wave::Variant variant, u8 llvm_release,
                             const check::IsInlineAssembly& is_inline_assembly) {
  return Explorer(target, selection, function, variant, is_inline_assembly)
      .explore(text, text_offset, llvm_release);
}

}  // namespace wavecheck::lint
