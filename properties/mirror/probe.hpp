// Compiles the kernels of probes.hip, and runs them with all checks on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/layout/lds/banks.hpp"
#include "model/target/target.hpp"

namespace wavecheck::mirror {

using Words = std::vector<std::uint32_t>;

struct Probe {
  std::string function;  // of ProbeArguments
  std::int64_t threads = 1;
};

// One instruction of one wave.
struct LdsAccess {
  layout::Access access;
  std::int64_t bytes;
  std::vector<std::int64_t> addresses;  // of each lane; -1 if it is inactive
};

struct Observed {
  Words out;
  std::vector<LdsAccess> lds;
};

class Probes {
 public:
  Probes(const Target& target, std::vector<Probe> probes);

  // One workgroup. Throws std::runtime_error if there is a finding.
  [[nodiscard]] Observed run(std::size_t probe, const Words& in, std::int64_t words_out) const;

 private:
  const Target& target_;
  std::vector<Probe> probes_;
  std::string code_object_;
};

}  // namespace wavecheck::mirror
