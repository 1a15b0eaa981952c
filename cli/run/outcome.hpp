#pragma once

#include <string>
#include <vector>

#include "model/spool/results.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {

// What came of a pass, which runs the program once; or of all the passes of a run.
struct Outcome {
  spool::Results results;
  toolchain::Exit exit;  // the first that failed
  int interruption = 0;  // a signal that asked wavecheck to stop
  bool has_empty_pass = false;
  bool reached_model = false;  // some process loaded it
};

inline void add(Outcome& whole, const Outcome& pass) {
  add(whole.results, pass.results);
  if (whole.exit.status == 0) whole.exit = pass.exit;
  if (whole.interruption == 0) whole.interruption = pass.interruption;
  whole.has_empty_pass |= pass.has_empty_pass;
  whole.reached_model |= pass.reached_model;
}

}  // namespace wavecheck::cli
