// The threats that the instructions of one stretch of code may leave, and the contexts in which
// those may run.
#pragma once

#include <vector>

#include "model/check/common/code_graph.hpp"
#include "model/check/common/selection.hpp"
#include "model/check/waits/wave_context.hpp"

namespace wavecheck::check {

class ThreatSurvey {
 public:
  // `inherited` are the modes in which other code may jump or return to this. Those in which this
  // code may leave are added.
  ThreatSurvey(const Target& target, Selection selection, CodeGraph& code, Modes& inherited);

  // Just before the instruction: what holds on some path, and what holds on all.
  [[nodiscard]] const WaveContext& possible(CodeGraph::Index at) const;
  [[nodiscard]] const WaveContext& certain(CodeGraph::Index at) const;

  // Those of the selected kinds. The list lasts until the next call. It may walk the code.
  const std::vector<Threat>& threats_of(CodeGraph::Index at);

 private:
  struct Contexts {
    WaveContext possible, certain;
    bool after_vector_write_of_vcc = false;  // on some path

    bool operator==(const Contexts&) const = default;
  };

  void spread_contexts(Modes inherited);
  bool escapes_llvm(CodeGraph::Index start, const Threat& threat);

  const Target& target_;
  Selection selection_;
  CodeGraph& code_;
  std::vector<Contexts> contexts_;  // empty if they do not matter on the target
  bool may_be_expert_ = false;
  bool has_asynchronous_arrival_ = false;
  std::vector<Threat> threats_;
};

}  // namespace wavecheck::check
