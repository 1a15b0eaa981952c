#include "model/layout/tile/distribution.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

std::size_t at(std::int64_t position) { return static_cast<std::size_t>(position); }

const Index& radices(const Encoding& encoding, std::int64_t major) {
  return major == 0 ? encoding.r : encoding.h[at(major - 1)];
}

std::string name_of(Digit digit) {
  const std::string owner = digit.major == 0 ? "R" : fmt::format("axis {}", digit.major - 1);
  return fmt::format("digit ({},{}) of {}", digit.major, digit.minor, owner);
}

void require_exists(const Encoding& encoding, Digit digit, const std::string& supplier) {
  if (digit.major < 0 || digit.major > std::ssize(encoding.h))
    reject("{} supplies digit ({},{}), but the majors go from 0 to {}", supplier, digit.major,
           digit.minor, encoding.h.size());
  const std::int64_t count = std::ssize(radices(encoding, digit.major));
  if (digit.minor < 0 || digit.minor >= count)
    reject("{} supplies {}, which has {} digit{}", supplier, name_of(digit), count,
           count == 1 ? "" : "s");
}

void validate(const Encoding& encoding) {
  std::int64_t digits = std::ssize(encoding.r);
  for (const Index& axis : encoding.h) digits += std::ssize(axis);
  require_within(digits, 0, Distribution::kMostDigits, "the number of digits");
  require_within(std::ssize(encoding.h), 0, Distribution::kMostAxes, "the number of axes");
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> suppliers;
  const auto supply = [&](Digit digit, const std::string& supplier) {
    require_exists(encoding, digit, supplier);
    const auto [first, is_new] = suppliers.try_emplace({digit.major, digit.minor}, supplier);
    if (!is_new)
      reject("{} is supplied twice, by {} and by {}", name_of(digit), first->second, supplier);
  };
  for (std::size_t i = 0; i < encoding.p.size(); ++i)
    for (const Digit digit : encoding.p[i]) supply(digit, fmt::format("P{}", i));
  for (std::size_t i = 0; i < encoding.y.size(); ++i) {
    supply(encoding.y[i], fmt::format("Y{}", i));
    if (encoding.y[i].major == 0)
      reject("Y{} supplies {}, but only a P can replicate", i, name_of(encoding.y[i]));
  }
  for (std::int64_t major = 0; major <= std::ssize(encoding.h); ++major) {
    for (Digit digit{major, 0}; const std::int64_t radix : radices(encoding, major)) {
      require_positive(radix, "the radix of " + name_of(digit));
      if (radix > 1 && !suppliers.contains({digit.major, digit.minor}))
        reject("{} has radix {}, but no P or Y supplies it", name_of(digit), radix);
      ++digit.minor;
    }
  }
}

std::vector<Digit> thread_digits(const Encoding& encoding) {
  std::vector<Digit> digits;
  for (const std::vector<Digit>& p : encoding.p) digits.insert(digits.end(), p.begin(), p.end());
  return digits;
}

Index radices_of(const Encoding& encoding, const std::vector<Digit>& digits) {
  Index result;
  for (const Digit digit : digits)
    result.push_back(radices(encoding, digit.major)[at(digit.minor)]);
  return result;
}

// What one unit of a digit adds to its axis.
std::int64_t weight(const Encoding& encoding, Digit digit) {
  return product(std::span(radices(encoding, digit.major)).subspan(at(digit.minor + 1)));
}

// For each number written in `digits`, what it adds to the axis of `major`.
Index contributions(const Encoding& encoding, const std::vector<Digit>& digits,
                    std::int64_t major) {
  Index table{0};
  for (const Digit digit : digits) {
    const std::int64_t radix = radices(encoding, digit.major)[at(digit.minor)];
    if (radix == 1) continue;
    const std::int64_t step = digit.major == major ? weight(encoding, digit) : 0;
    Index longer;
    for (const std::int64_t base : table)
      for (std::int64_t value = 0; value < radix; ++value) longer.push_back(base + value * step);
    table = std::move(longer);
  }
  return table;
}

// Every number written in `digits` that agrees with `element`, in rising order.
Index numbers_matching(const Encoding& encoding, const std::vector<Digit>& digits,
                       const Index& element) {
  Index numbers{0};
  for (const Digit digit : digits) {
    const std::int64_t radix = radices(encoding, digit.major)[at(digit.minor)];
    const bool is_free = digit.major == 0;
    const std::int64_t first =
        is_free ? 0 : element[at(digit.major - 1)] / weight(encoding, digit) % radix;
    Index longer;
    for (const std::int64_t number : numbers)
      for (std::int64_t value = first; value < (is_free ? radix : first + 1); ++value)
        longer.push_back(number * radix + value);
    numbers = std::move(longer);
  }
  return numbers;
}

}  // namespace

Distribution::Distribution(Encoding encoding) : encoding_(std::move(encoding)) {
  validate(encoding_);
  const std::vector<Digit> of_thread = thread_digits(encoding_);
  threads_ = product(radices_of(encoding_, of_thread));
  slots_ = product(radices_of(encoding_, encoding_.y));
  require_within(threads_, 1, kMostThreads, "the number of threads");
  require_within(slots_, 1, kMostSlots, "the number of elements in a thread");
  if (!encoding_.p.empty()) lanes_ = product(radices_of(encoding_, encoding_.p.back()));
  for (std::int64_t major = 1; major <= std::ssize(encoding_.h); ++major) {
    lengths_.push_back(product(radices(encoding_, major)));
    thread_part_.push_back(contributions(encoding_, of_thread, major));
    slot_part_.push_back(contributions(encoding_, encoding_.y, major));
  }
}

std::int64_t Distribution::radix(Digit digit) const {
  require_exists(encoding_, digit, "the caller");
  return radices(encoding_, digit.major)[at(digit.minor)];
}

Index Distribution::y_of(std::int64_t slot) const {
  require_within(slot, 0, slots_ - 1, "the slot");
  return digits_of(slot, radices_of(encoding_, encoding_.y));
}

Index Distribution::element(Holder holder) const {
  require_within(holder.thread, 0, threads_ - 1, "the thread");
  require_within(holder.slot, 0, slots_ - 1, "the slot");
  Index result(lengths_.size());
  for (std::size_t axis = 0; axis < result.size(); ++axis) result[axis] = coordinate(holder, axis);
  return result;
}

std::vector<Holder> Distribution::holders(const Index& element) const {
  require_inside(element, lengths_);
  const std::int64_t slot = numbers_matching(encoding_, encoding_.y, element).front();
  std::vector<Holder> result;
  for (const std::int64_t thread : numbers_matching(encoding_, thread_digits(encoding_), element))
    result.push_back({thread, slot});
  return result;
}

Distribution embed(const Distribution& outer, const Distribution& inner) {
  Encoding both = outer.encoding();
  const Encoding& added = inner.encoding();
  if (both.h.size() != added.h.size())
    reject("cannot embed a tile of rank {} in one of rank {}", added.h.size(), both.h.size());
  const auto append = [&](std::vector<Digit>& list, const std::vector<Digit>& digits) {
    for (const Digit digit : digits)
      list.push_back(
          {digit.major, digit.minor + std::ssize(radices(outer.encoding(), digit.major))});
  };
  both.r.insert(both.r.end(), added.r.begin(), added.r.end());
  for (std::size_t axis = 0; axis < both.h.size(); ++axis)
    both.h[axis].insert(both.h[axis].end(), added.h[axis].begin(), added.h[axis].end());
  for (const std::vector<Digit>& p : added.p) append(both.p.emplace_back(), p);
  append(both.y, added.y);
  return Distribution(std::move(both));
}

Distribution reduce(const Distribution& distribution, const Index& axes) {
  const Encoding& whole = distribution.encoding();
  for (const std::int64_t axis : axes)
    require_within(axis, 0, std::ssize(whole.h) - 1, "the axis to reduce");

  Encoding rest{whole.r, {}, whole.p, whole.y};
  const auto rename = [&](Digit from, Digit to) {
    for (std::size_t i = 0; i < whole.p.size(); ++i)
      for (std::size_t j = 0; j < whole.p[i].size(); ++j)
        if (whole.p[i][j] == from) rest.p[i][j] = to;
    for (std::size_t i = 0; i < whole.y.size(); ++i)
      if (whole.y[i] == from) rest.y[i] = to;
  };
  constexpr Digit kDropped{-1, 0};
  const std::vector<Digit> of_thread = thread_digits(whole);
  for (std::int64_t major = 1; major <= std::ssize(whole.h); ++major) {
    const bool kept = std::ranges::count(axes, major - 1) == 0;
    if (kept) rest.h.push_back(radices(whole, major));
    for (Digit digit{major, 0}; digit.minor < std::ssize(radices(whole, major)); ++digit.minor) {
      if (kept) {
        rename(digit, {std::ssize(rest.h), digit.minor});
      } else if (std::ranges::count(of_thread, digit) != 0) {
        rename(digit, {0, std::ssize(rest.r)});
        rest.r.push_back(distribution.radix(digit));
      } else {
        rename(digit, kDropped);
      }
    }
  }
  std::erase(rest.y, kDropped);
  return Distribution(std::move(rest));
}

Distribution transposed(const Distribution& distribution) {
  Encoding encoding = distribution.encoding();
  if (encoding.h.size() != 2) reject("cannot transpose a tile of rank {}", encoding.h.size());
  std::swap(encoding.h[0], encoding.h[1]);
  const auto exchange = [](std::vector<Digit>& digits) {
    for (Digit& digit : digits)
      if (digit.major != 0) digit.major = 3 - digit.major;
  };
  std::ranges::for_each(encoding.p, exchange);
  exchange(encoding.y);
  return Distribution(std::move(encoding));
}

bool equivalent(const Distribution& a, const Distribution& b) {
  if (a.lengths() != b.lengths() || a.threads() != b.threads() || a.lanes() != b.lanes() ||
      a.slots() != b.slots())
    return false;
  // A coordinate is a thread's part plus a slot's part, so it is enough to compare every thread at
  // slot 0, and every slot of thread 0.
  for (std::size_t axis = 0; axis < a.lengths().size(); ++axis) {
    for (std::int64_t thread = 0; thread < a.threads(); ++thread)
      if (a.coordinate({thread, 0}, axis) != b.coordinate({thread, 0}, axis)) return false;
    for (std::int64_t slot = 0; slot < a.slots(); ++slot)
      if (a.coordinate({0, slot}, axis) != b.coordinate({0, slot}, axis)) return false;
  }
  return true;
}

}  // namespace wavecheck::layout
