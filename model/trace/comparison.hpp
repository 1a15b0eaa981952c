// Holds what a replay has left in memory against what its file says that the launch wrote.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/number/format.hpp"
#include "model/saved/replay.hpp"

namespace wavecheck::trace {

// Notes the atomics whose results depend on the order of the waves.
class OrderedAtomics : public wave::Observer {
 public:
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;

  std::set<std::string> mnemonics;
};

struct Tolerance {
  u64 ulps = 16;                           // for floats, and only if something explains it
  const number::Format* format = nullptr;  // of the elements; else that of their arithmetic
};

// How one buffer differs.
struct Difference {
  std::string text;  // whole lines
  bool is_tolerated = false;
  // Its first element, as `wavecheck why` takes it.
  std::string buffer;
  u64 offset = 0;
};

struct Comparison {
  u64 bytes_compared = 0;
  std::vector<Difference> differences;
};

// The replay has run, watched by `atomics`.
Comparison compare(const saved::Replay& replay, const OrderedAtomics& atomics,
                   const Tolerance& tolerance);

}  // namespace wavecheck::trace
