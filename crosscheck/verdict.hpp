// Which of the card, the model and the reference disagrees with the others.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "crosscheck/results.hpp"
#include "harness/model_runner.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::crosscheck {

struct Verdict {
  enum class Kind {
    agreed,
    card,         // it is wrong, and the model is not
    model,        // it alone is wrong, or its bits are not the card's although they should be
    kernel,       // both differ from the reference
    finding,      // of a checker on the model
    unsupported,  // by the model, while the card is right
    skipped,      // by the card
  };

  Kind kind = Kind::agreed;
  bool held_to_bits = false;  // the model had to give the card's very bits
  std::string report{};       // whole lines
};

// `on_model` is what the model made of the trial's job.
Verdict judge(const Trial& trial, const CardRun& on_card, const harness::Outcome& on_model);

// One for each trial. The model runs the code that an AMD card ran, and otherwise `kernels` as
// they compile here; a run that outlasts `timeout` hangs. Throws toolchain::CompileError, and
// std::invalid_argument for code that the model cannot load.
std::vector<Verdict> judge_all(const Results& results, const harness::Headers& kernels,
                               toolchain::Seconds timeout,
                               const std::function<void(std::size_t judged)>& on_progress = {});

}  // namespace wavecheck::crosscheck
