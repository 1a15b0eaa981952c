// The integers of a pooling problem, and the tensors that they describe. docs/verify.md lists them.
#pragma once

#include <cstdint>

#include "model/number/format.hpp"
#include "properties/harness/data.hpp"
#include "properties/harness/family.hpp"
#include "reference/pooling.hpp"

namespace wavecheck::harness {

struct PoolingProblem {
  // Throws std::invalid_argument, with the name of what is out of range.
  PoolingProblem(const Problem& problem, const number::Format& format);

  // `channel_tile` is how many channels a thread takes.
  static rc::Gen<Problem> generator(std::int64_t channel_tile);

  reference::Window height, width;
  Tensor input, output;  // NHWC
  Data data;
  std::uint64_t data_seed;
};

}  // namespace wavecheck::harness
