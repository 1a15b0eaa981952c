// The rules that keep the lists of the history of global memory short.
#pragma once

#include "model/check/race/line_table.hpp"
#include "model/check/race/streams/past_launch.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

constexpr u64 kWholeLine = ~u64{0};

// Accesses of such a style do not race with each other: see LineTable::Page::settled.
inline bool may_settle(Style style) {
  return style.is_plain(AccessKind::read) ||
         (style.kind == AccessKind::atomic && style.declared >= Scope::device && !style.rounds);
}

// Whether an access can stand for an earlier one that it comes after: all that races with the
// earlier one then races with it too.
WAVECHECK_INLINE bool replaces(Style style, Style other) {
  return style.is_like(other) || (style.is_plain(AccessKind::write) && !style.rewrites);
}

// The same for an access of an earlier launch. Between launches, values excuse no race.
inline bool replaces_in_other_launch(Style style, Style other) {
  return style.is_like(other) || style.is_plain(AccessKind::write);
}

// For whom it matters that a store has replaced an access of its own workgroup. Whoever has no
// order with the store has none with that access either, unless a barrier or a flag lies between
// the two.
WAVECHECK_INLINE Absorbed absorbed_level(const WorkgroupOrder& order, const Stamp& store,
                                         const Stamp& other) {
  if (other.wave == store.wave && !order.may_have_released(other)) return Absorbed::for_all;
  return order.has_released_globally() ? Absorbed::nothing : Absorbed::for_other_workgroups;
}

inline bool have_same_lanes(const Stamp& a, const Stamp& b) {
  return a.has_lanes == b.has_lanes && a.first_element == b.first_element;
}

// Takes these bytes from an entry. Returns whether `link` leads to another one now.
inline bool remove_bytes(LineTable<AccessEntry>::Cursor& table, AccessEntry*& link, u64 bytes) {
  if (link->stamp.style.generation != 0) {
    Stamp own = link->stamp;
    own.style.generation = 0;
    link = nullptr;  // an entry of several lines is the last
    if (bytes != kWholeLine) table.insert(link, {~bytes, nullptr, own});
    return true;
  }
  link->bytes &= ~bytes;
  if (link->bytes != 0) return false;
  table.remove(link);
  return true;
}

}  // namespace wavecheck::check::race
