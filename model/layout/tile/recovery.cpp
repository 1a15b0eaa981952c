#include "model/layout/tile/recovery.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace wavecheck::layout {
namespace {

using std::int64_t;
using std::size_t;

// Coordinates by the value of a counter; empty where nothing was seen.
using Sequence = std::vector<Index>;

struct SeenDigit {
  int64_t radix;
  size_t axis = 0;
  int64_t step = 0;  // 0 if it tells copies apart
  Digit digit{};
};

bool has_lowest_digit(const Sequence& sequence, const SeenDigit& digit) {
  const auto radix = static_cast<size_t>(digit.radix);
  for (size_t i = 0; i < sequence.size(); ++i) {
    if (sequence[i].empty() && digit.step != 0 && i < radix) return false;
    if (sequence[i].empty()) continue;
    Index expected = sequence[i - i % radix];
    if (expected.empty()) return false;
    expected[digit.axis] += static_cast<int64_t>(i % radix) * digit.step;
    if (expected != sequence[i]) return false;
  }
  return true;
}

// Appends the counter's digits, from the most significant. False if it has none such.
bool split_into_digits(const Sequence& sequence, std::vector<SeenDigit>& digits) {
  if (sequence[0].empty()) return false;
  if (sequence.size() == 1) return true;
  SeenDigit lowest{std::ssize(sequence)};
  for (size_t axis = 0; axis < sequence[1].size(); ++axis)
    if (const int64_t step = sequence[1][axis] - sequence[0][axis]; step != 0)
      lowest = {lowest.radix, axis, step};
  while (lowest.radix > 1 &&
         (std::ssize(sequence) % lowest.radix != 0 || !has_lowest_digit(sequence, lowest)))
    --lowest.radix;
  if (lowest.radix == 1 || lowest.step < 0) return false;
  Sequence higher;
  for (size_t i = 0; i < sequence.size(); i += static_cast<size_t>(lowest.radix))
    higher.push_back(sequence[i]);
  if (!split_into_digits(higher, digits)) return false;
  digits.push_back(lowest);
  return true;
}

// Gives each digit its place in R or H. False unless those of each axis count through all of it.
bool place_digits(const std::vector<SeenDigit*>& digits, const Index& lengths, Encoding& encoding) {
  encoding.h.resize(lengths.size());
  std::multimap<int64_t, SeenDigit*, std::greater<>> by_step;
  for (SeenDigit* each : digits) by_step.emplace(each->step, each);
  Index left = lengths;
  for (const auto& [step, each] : by_step) {
    Index& radices = each->step == 0 ? encoding.r : encoding.h[each->axis];
    each->digit = {each->step == 0 ? 0 : static_cast<int64_t>(each->axis) + 1, std::ssize(radices)};
    radices.push_back(each->radix);
    if (each->step == 0) continue;
    if (left[each->axis] != each->step * each->radix) return false;
    left[each->axis] = each->step;
  }
  return std::ranges::all_of(left, [](int64_t length) { return length == 1; });
}

std::vector<Digit> places_of(const std::vector<SeenDigit>& digits) {
  std::vector<Digit> places;
  places.reserve(digits.size());
  for (const SeenDigit& each : digits) places.push_back(each.digit);
  return places;
}

}  // namespace

std::optional<Distribution> recover_distribution(const SeenTile& seen) {
  const auto lanes = static_cast<size_t>(seen.lanes);
  const size_t axes = seen.lengths.size();
  Sequence firsts(static_cast<size_t>(seen.waves) * lanes);
  std::vector<std::set<int64_t>> own(axes);  // the coordinates of thread 0's elements
  Index element(axes);
  for (const std::vector<int64_t>& threads : seen.threads) {
    for (const int64_t thread : threads) {
      if (Index& first = firsts.at(static_cast<size_t>(thread)); first.empty()) first = element;
      for (size_t axis = 0; thread == 0 && axis < axes; ++axis) own[axis].insert(element[axis]);
    }
    advance(element, seen.lengths);
  }

  Sequence of_waves;
  for (size_t i = 0; i < firsts.size(); i += lanes) of_waves.push_back(firsts[i]);
  firsts.resize(lanes);
  std::vector<SeenDigit> wave, lane, slot;
  if (!split_into_digits(of_waves, wave) || !split_into_digits(firsts, lane)) return std::nullopt;
  int64_t slots = 1;
  for (size_t axis = 0; axis < axes; ++axis) {
    Sequence along;
    for (const int64_t coordinate : own[axis]) along.emplace_back(axes)[axis] = coordinate;
    if (!split_into_digits(along, slot)) return std::nullopt;
    slots *= std::ssize(along);
    // An encoding has a digit for each axis, and one for the wave.
    if (seen.lengths[axis] == 1) slot.push_back({1, axis, 1});
  }
  if (wave.empty()) wave.push_back({1});

  std::vector<SeenDigit*> all;
  for (std::vector<SeenDigit>* digits : {&wave, &lane, &slot})
    for (SeenDigit& each : *digits) all.push_back(&each);
  Encoding encoding;
  if (slots > Distribution::kMostSlots || !place_digits(all, seen.lengths, encoding))
    return std::nullopt;
  encoding.p = {places_of(wave), places_of(lane)};
  encoding.y = places_of(slot);
  Distribution distribution(std::move(encoding));
  if (first_misfit(seen, distribution)) return std::nullopt;
  return distribution;
}

std::optional<Misfit> first_misfit(const SeenTile& seen, const Distribution& distribution) {
  Index element(seen.lengths.size());
  for (const std::vector<int64_t>& threads : seen.threads) {
    if (threads.empty()) return Misfit{element};
    const std::vector<Holder> holders = distribution.holders(element);
    for (const int64_t thread : threads)
      if (!std::ranges::binary_search(holders, thread, {}, &Holder::thread))
        return Misfit{element, thread};
    advance(element, seen.lengths);
  }
  return std::nullopt;
}

}  // namespace wavecheck::layout
