// Instructions whose operands are more rows than a Function takes.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/wave/alu/marks/float_codes.hpp"
#include "model/wave/lowering/lowering.hpp"
#include "model/wave/state/shadow.hpp"

namespace wavecheck::wave {

struct RowRange {
  Row first = kZeroRow;
  u32 count = 0;
};

// A copy of the shadows of some rows, laid out as the rows are.
class ShadowRows {
 public:
  ShadowRows(const Shadow& shadow, RowRange range);

  u32* data() { return rows_.empty() ? nullptr : rows_[0].lanes.data(); }
  void store(Shadow& shadow, LaneMask lanes, memory::Origin origin) const;

 private:
  struct alignas(64) Bits {
    std::array<u32, kMaxLanes> lanes;
  };

  Row first_;
  std::vector<Bits> rows_;
};

// The origin of what the step computes from these lanes of these rows, or else of the bits that it
// keeps.
memory::Origin origin_of_result(const Wave& wave, const Step* step,
                                std::span<const RowRange> sources, RowRange result, LaneMask lanes);

class WideFunction {
 public:
  using Inputs = std::array<const u32*, 4>;  // null for an operand of no rows

  virtual ~WideFunction() = default;

  // `result` overlaps no input, and holds what the destination held.
  virtual void compute(const Inputs& values, u32* result, u32 lanes) const = 0;
  virtual void spread_undefined(const Inputs& values, const Inputs& shadows, u32* result,
                                u32 lanes) const = 0;
};

constexpr u32 kMostWideRows = 32;

// Says where the floats of a conversion come from, so that NaNs and infinities can be followed.
struct FloatRoutes {
  // Bits are counted through the rows of an operand.
  struct Route {
    u32 source;
    u32 from_bit, to_bit;
  };

  FloatCodes from, to;
  std::vector<Route> routes;
  RowRange scale;  // an f32, if there is one
};

struct WideOperands {
  RowRange result;
  std::array<RowRange, 4> sources;
  bool keeps_bits = false;            // of the result
  bool crosses_lanes = false;         // so it reads those outside EXEC too
  std::optional<FloatRoutes> floats;  // only with Needs::invalid_floats
};

// Writes the lanes in EXEC.
void compute_wide(Lowering& lowering, std::shared_ptr<const WideFunction> function,
                  const WideOperands& operands);

}  // namespace wavecheck::wave
