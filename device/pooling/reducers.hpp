// What becomes of the taps of a window. A reducer turns each into a State, combines states in any
// order, and gives the result of the last. Padding has the state of an empty window.
#pragma once

#include "device/pooling/arguments.hpp"
#include "device/tile/window.hpp"

namespace wavecheck::device {

template <class T, PoolConfig kConfig>
struct Ordering {
  static constexpr bool kMax = kConfig.op == PoolOp::max;
  static constexpr Wide<T> kWorst = kMax ? lowest<T>() : highest<T>();

  // A NaN beats every number, or else nothing beats less.
  WAVECHECK_DEVICE static bool beats(Wide<T> a, Wide<T> b) {
    return (kMax ? a > b : a < b) | (kConfig.propagate_nan & is_nan(a) & !is_nan(b));
  }
  WAVECHECK_DEVICE static bool counts(Wide<T> value, Place place) {
    return place.exists & (kConfig.propagate_nan | !is_nan(value));
  }
};

// The greatest or least value. -0 lies below +0, so that the order of the taps does not matter.
template <class T, PoolConfig kConfig>
struct Extreme : Ordering<T, kConfig> {
  using Order = Ordering<T, kConfig>;
  using State = Wide<T>;

  WAVECHECK_DEVICE static State empty() { return Order::kWorst; }
  WAVECHECK_DEVICE static State of(T tap, Place place) {
    return Order::counts(widen(tap), place) ? widen(tap) : empty();
  }
  WAVECHECK_DEVICE static State combine(State a, State b) {
    const auto x = bit_cast<Unsigned<sizeof a>>(a), y = bit_cast<Unsigned<sizeof b>>(b);
    const auto if_equal = bit_cast<State>(Order::kMax ? x & y : x | y);
    return a == b ? if_equal : Order::beats(b, a) ? b : a;
  }
  WAVECHECK_DEVICE static Wide<T> result(State state, unsigned /*taps*/) { return state; }
};

// The same with its offset in the input. Among equals, which -0 and +0 are here, the lowest offset
// wins. That need not be the first tap: the tensor's axes may lie in any order.
template <class T, PoolConfig kConfig>
struct IndexedExtreme : Ordering<T, kConfig> {
  using Order = Ordering<T, kConfig>;
  struct State {
    Wide<T> value;
    Unsigned<sizeof value> offset;
  };

  // The index -1 loses every tie.
  WAVECHECK_DEVICE static State empty() { return {Order::kWorst, ~0U}; }
  WAVECHECK_DEVICE static State of(T tap, Place place) {
    const State state{widen(tap), static_cast<unsigned>(place.offset)};
    return Order::counts(state.value, place) ? state : empty();
  }
  WAVECHECK_DEVICE static State combine(State a, State b) {
    const bool wins_tie = !Order::beats(a.value, b.value) & (b.offset < a.offset);
    return wins_tie || Order::beats(b.value, a.value) ? b : a;
  }
  WAVECHECK_DEVICE static Wide<T> result(State state, unsigned /*taps*/) { return state.value; }
};

// Integers are summed in a double, which is exact for the windows that the host accepts.
template <class T, PoolConfig kConfig>
struct Average {
  using Sum = Choose<Integer<T>, double, Wide<T>>;
  struct State {
    Sum sum;
    Unsigned<sizeof sum> count;
  };

  WAVECHECK_DEVICE static State empty() { return {}; }
  WAVECHECK_DEVICE static State of(T tap, Place place) {
    return {static_cast<Sum>(widen(tap)), place.exists};  // padding is loaded as zero
  }
  WAVECHECK_DEVICE static State combine(State a, State b) {
    return {a.sum + b.sum, a.count + b.count};
  }
  WAVECHECK_DEVICE static Sum result(State state, unsigned taps) {
    const unsigned divisor = kConfig.count_include_pad ? taps : static_cast<unsigned>(state.count);
    return state.sum / static_cast<Sum>(greater(divisor, 1U));
  }
};

template <class T, PoolConfig kConfig>
using Reducer =
    Choose<kConfig.op == PoolOp::avg, Average<T, kConfig>,
           Choose<kConfig.output_index, IndexedExtreme<T, kConfig>, Extreme<T, kConfig>>>;

}  // namespace wavecheck::device
