// The parts of an allocation that have bounds of their own.
#pragma once

#include <map>
#include <set>
#include <string>

#include "model/memory/address_space.hpp"

namespace wavecheck::memory {

struct Part {
  u64 address = 0;
  u64 size = 0;
  std::string name;
  bool is_released = false;  // it is kept until its addresses are used again

  // Of a mapping.
  u64 readers = 0, writers = 0;  // a bit for each GPU
  // If it has had another mapping at the same time. Checkers then see accesses as its own.
  const Allocation* backing = nullptr;

  [[nodiscard]] u64 end() const { return address + size; }
  [[nodiscard]] bool holds(u64 first, u64 bytes) const {
    return first - address <= size && bytes <= size - (first - address);
  }
};

// Parts do not overlap. Like the table of allocations, they do not change while a wave runs.
class Parts {
 public:
  enum class Kind {
    variables,  // of a module; what lies between them may be data that has no symbol
    blocks,     // of a pool
    mappings,   // of reserved addresses; an access may run from one into the next
  };

  explicit Parts(Kind of_kind) : kind(of_kind) {}

  // Replaces the parts that it overlaps.
  void add(Part part);
  // False unless a live part starts here.
  bool release(u64 address);

  // The live or released part that holds this byte, or null.
  [[nodiscard]] const Part* find(u64 address) const;
  [[nodiscard]] Part* find(u64 address);
  // The same, if it is live.
  [[nodiscard]] const Part* find_live(u64 address) const;
  // The part that an access at this address most likely meant: the one that holds it, or else the
  // last one before it, unless the next one is much nearer. Null if there are no parts.
  [[nodiscard]] const Part* nearest(u64 address) const;
  [[nodiscard]] bool has_live_parts() const { return live_count_ != 0; }

  // Live and released, by address.
  [[nodiscard]] const std::map<u64, Part>& all() const { return parts_; }

  // Whether the bounds of the parts allow one access to all of this range.
  [[nodiscard]] bool admit(u64 address, u64 bytes) const;

  // Calls `visit(part, first, bytes)` for each piece of the range that is in a live part.
  template <class Visit>
  void for_each_in(u64 address, u64 bytes, Visit visit) const {
    const u64 end = address + bytes;
    for (auto at = first_ending_after(address); at != parts_.end() && at->first < end; ++at) {
      const Part& part = at->second;
      const u64 first = std::max(address, part.address);
      if (!part.is_released) visit(part, first, std::min(end, part.end()) - first);
    }
  }

  const Kind kind;
  bool has_aliases = false;  // a part may have a backing
  // Work up to this number was still to be done when the parts last changed, and is not checked.
  u64 unchecked_work = 0;

 private:
  using Table = std::map<u64, Part>;

  [[nodiscard]] Table::const_iterator first_ending_after(u64 address) const;

  Table parts_;
  std::multiset<u64> empty_parts_;  // another part may start at the same address
  std::size_t live_count_ = 0;
};

}  // namespace wavecheck::memory
