// A tensor descriptor: a chain of transforms from a visible coordinate down to an element offset.
//
// Each transform replaces some axes by new ones, in the place of the first, and returns a new
// descriptor. The windows of a 1-D convolution with 3 taps, stride 2 and one element of padding are
//
//   Descriptor::packed({9}).pad(0, 1, 1).embed(0, {5, 3}, {2, 1})
//
// where (0, 0) is invalid, as it falls in the padding, and (2, 1) has offset 2 * 2 + 1 - 1 = 4.
// As in Composable Kernel, only a pad makes a coordinate invalid: running past any other length is
// computed faithfully, and find_overrun() is there to find it.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "model/layout/base/arithmetic.hpp"

namespace wavecheck::layout {

enum class PadTest { on, off };

// Transforms throw std::invalid_argument for a missing axis, a length that is not positive, or
// arithmetic that could overflow 64 bits at some coordinate.
class Descriptor {
 public:
  static constexpr std::int64_t kMostDimensions = 1024;  // visible and hidden axes together

  static Descriptor strided(const Index& lengths, const Index& strides);
  static Descriptor packed(const Index& lengths);

  Descriptor pass_through(std::int64_t axis) const { return pad(axis, 0, 0, PadTest::off); }
  Descriptor pad(std::int64_t axis, std::int64_t left, std::int64_t right,
                 PadTest test = PadTest::on) const;
  Descriptor left_pad(std::int64_t axis, std::int64_t left, PadTest test = PadTest::on) const;
  Descriptor right_pad(std::int64_t axis, std::int64_t right, PadTest test = PadTest::on) const;
  Descriptor embed(std::int64_t axis, const Index& lengths, const Index& coefficients) const;
  Descriptor unmerge(std::int64_t axis, const Index& lengths) const;
  Descriptor merge(const Index& axes) const;  // the last listed changes fastest
  Descriptor replicate(std::int64_t position, const Index& lengths) const;
  Descriptor insert(std::int64_t position, std::int64_t length) const {
    return replicate(position, {length});
  }
  Descriptor freeze(std::int64_t axis, std::int64_t index) const;
  Descriptor slice(std::int64_t axis, std::int64_t begin, std::int64_t end) const;
  Descriptor offset(std::int64_t axis, std::int64_t length, std::int64_t amount) const;
  Descriptor modulo(std::int64_t axis, std::int64_t length) const;  // wraps at the axis's length
  // `axis` is XORed with `by` modulo its own length. Both stay where they are.
  Descriptor xor_with(std::int64_t by, std::int64_t axis) const;
  Descriptor permute(const Index& order) const;  // new axis i is old axis order[i]

  Index lengths() const;
  std::int64_t span() const { return lengths_.front(); }  // elements of the underlying buffer

  // Nothing if the coordinate is invalid. Throws if it is outside lengths().
  std::optional<std::int64_t> offset_of(const Index& coordinate) const;
  bool is_valid(const Index& coordinate) const { return offset_of(coordinate).has_value(); }

  // These three first try a proof from the transforms, which takes no time at any size, and then
  // look for a counterexample in up to kMostSearched coordinates, at both ends of every axis. They
  // throw Unsupported if that decides nothing.
  static constexpr std::int64_t kMostSearched = 1 << 21;

  // Two valid coordinates with one offset; nothing if the descriptor is injective.
  std::optional<std::pair<Index, Index>> find_collision() const;
  // A valid coordinate that runs past some length on its way down.
  std::optional<Index> find_overrun() const;
  // The largest power of two V, up to `most`, that divides the axis and for which every aligned run
  // of V along it is either all invalid, or all valid with consecutive offsets from a multiple of
  // V.
  std::int64_t widest_vector(std::int64_t axis, std::int64_t most = 16) const;

 private:
  // Dimension 0 is the offset. A step computes its lower dimensions from its upper ones.
  struct Step {
    enum class Kind { affine, merge, modulo, exclusive_or, replicate } kind;
    std::vector<std::size_t> lower, upper;
    Index coefficients;  // affine: lower = constant + sum(coefficient * upper)
    std::int64_t constant = 0;
    bool tests_left = false, tests_right = false;
  };
  struct Range {
    std::int64_t least, most;
  };
  class Analysis;

  Descriptor() = default;
  std::size_t dimension(std::int64_t axis) const;
  std::int64_t length(std::int64_t axis) const { return lengths_[dimension(axis)]; }
  Descriptor with(Step step, const Index& axes, const Index& upper_lengths,
                  std::int64_t position) const;
  Descriptor padded(std::int64_t axis, std::int64_t left, std::int64_t right, bool tests_left,
                    bool tests_right) const;
  bool evaluate(const Index& coordinate, Index& values) const;
  std::vector<Range> ranges() const;  // bounds on each dimension, over the valid coordinates

  Index lengths_;  // of every dimension
  std::vector<std::size_t> visible_;
  std::vector<Step> steps_;  // the one next to the visible axes comes first
};

}  // namespace wavecheck::layout
