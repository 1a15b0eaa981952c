// Decides whether a mutant can do harm, without any code of the checkers.
//
// A mutant changes no value, so its waves run the instructions of the original's trace. Each memory
// operation is given the latest moment at which the hardware may complete it. The mutant is
// harmless if, even so, no instruction names a register that is still to be filled, and a barrier
// lies between the completion of each access and the issue of each that conflicts with it;
// and if it lacks none of the guards in guards.hpp.
#pragma once

#include "properties/mutation/trace.hpp"

namespace wavecheck::mutation {

enum class Argument {
  // Harmless, because
  never_runs,         // no wave gets there
  changes_nothing,    // all that the wait asked for had been waited for already
  not_needed_yet,     // what it leaves outstanding is not used before another wait, or ever
  separates_nothing,  // each conflict has another barrier between its accesses
  covered_otherwise,  // the v_nop, s_wait_alu or s_wait_xcnt guards nothing that is still exposed
  // Harmful, because
  source_for_replay,  // which is disputed
  lacks_guard,
  register_in_flight,
  unordered_accesses,
  unpaired_barrier,
};

constexpr bool is_harmless(Argument argument) { return argument <= Argument::covered_otherwise; }

Argument argue(const Target& target, const Listing& listing, const Trace& trace,
               const Mutant& mutant);

}  // namespace wavecheck::mutation
