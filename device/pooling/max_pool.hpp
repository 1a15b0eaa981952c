// 2D max pooling over NHWC. A thread owns kChannels adjacent channels of one output pixel.
//
// The index is the winner's element offset in the input; the lowest offset wins a tie. A NaN either
// beats every number or is skipped. A window with nothing in it gives lowest() and kNoIndex.
#pragma once

#include "device/platform.hpp"
#include "device/pooling/arguments.hpp"
#include "device/vector.hpp"

namespace wavecheck::device {

constexpr int kNoIndex = -1;

// Offsets need not rise in the order of the taps: H may be the faster axis.
template <bool kPropagateNan, class T>
WAVECHECK_DEVICE bool beats(T value, long long offset, T best, long long best_offset) {
  const bool earlier = best_offset == kNoIndex || offset < best_offset;
  if (is_nan(value)) return kPropagateNan && (earlier || !is_nan(best));
  return value > best || (value == best && earlier);
}

WAVECHECK_DEVICE int tap_position(const PoolAxis& axis, int output_position, int tap) {
  return output_position * axis.stride + tap * axis.dilation - axis.pad_left;
}

// Returns `rest` modulo `length`, and leaves the quotient in it.
WAVECHECK_DEVICE int take_coordinate(unsigned& rest, unsigned length) {
  const unsigned coordinate = rest % length;
  rest /= length;
  return static_cast<int>(coordinate);
}

template <class T, int kThreads, int kChannels, bool kOutputIndex, bool kPropagateNan>
WAVECHECK_DEVICE void max_pool(const PoolArguments& a) {
  unsigned rest = workgroup_id() * kThreads + thread_id();
  const int c = take_coordinate(rest, (a.channels + kChannels - 1) / kChannels) * kChannels;
  const int out_w = take_coordinate(rest, a.w.output_length);
  const int out_h = take_coordinate(rest, a.h.output_length);
  const unsigned n = rest;
  if (n >= a.batch) return;
  const int channels_left = static_cast<int>(a.channels) - c;

  using Values = Vector<T, kChannels>;
  auto best = Values::filled_with(lowest<T>());
  auto winner = Vector<long long, kChannels>::filled_with(kNoIndex);
  for (int y = 0; y < a.h.window; ++y) {
    const int h = tap_position(a.h, out_h, y);
    if (h < 0 || h >= a.h.input_length) continue;
    for (int x = 0; x < a.w.window; ++x) {
      const int w = tap_position(a.w, out_w, x);
      if (w < 0 || w >= a.w.input_length) continue;
      const long long offset =
          n * a.input_strides.n + h * a.input_strides.h + w * a.input_strides.w + c;
      const Values tap = Values::load(static_cast<const T*>(a.input) + offset, channels_left);
#pragma unroll
      for (int i = 0; i < kChannels; ++i) {
        if (beats<kPropagateNan>(tap.elements[i], offset + i, best.elements[i],
                                 winner.elements[i])) {
          best.elements[i] = tap.elements[i];
          winner.elements[i] = offset + i;
        }
      }
    }
  }

  const long long destination =
      n * a.output_strides.n + out_h * a.output_strides.h + out_w * a.output_strides.w + c;
  best.store(static_cast<T*>(a.output) + destination, channels_left);
  if constexpr (kOutputIndex) {
    Vector<int, kChannels> index;
#pragma unroll
    for (int i = 0; i < kChannels; ++i) index.elements[i] = static_cast<int>(winner.elements[i]);
    index.store(a.index + destination, channels_left);
  }
}

}  // namespace wavecheck::device
