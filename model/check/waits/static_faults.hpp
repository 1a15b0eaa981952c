// Missing waits and hazards that the control flow alone shows, with nothing run.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/check/common/selection.hpp"
#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

struct StaticFault {
  finding::Kind kind;
  u64 address;        // of the instruction that comes too early
  u64 other_address;  // of the one that it should have waited for
  std::string message;
  std::string note;  // about the other
  // A wave that runs the other instruction must run into a fault, or one that runs this
  // instruction must have. Otherwise it depends on branches, lanes or addresses.
  bool is_certain;
  finding::Symptom symptom = finding::Symptom::none;  // see Fault
};

// `operations` are all that the one at `entry` leads to. Transfers to and from LDS are left out,
// since only their addresses could tell what clashes with them. For `inherited`, see ThreatSurvey.
std::vector<StaticFault> static_faults_in(const Target& target, Selection selection,
                                          std::span<const wave::Operation* const> operations,
                                          u64 entry, Modes& inherited,
                                          const IsInlineAssembly& is_inline_assembly = {});

}  // namespace wavecheck::check
