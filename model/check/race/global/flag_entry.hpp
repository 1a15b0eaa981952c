#pragma once

#include "model/check/race/line_table.hpp"
#include "model/check/race/release.hpp"

namespace wavecheck::check::race {

// What the writers of a flag in these bytes have released.
struct FlagEntry {
  u64 bytes;
  FlagEntry* next;
  const Link* link;
};

// The new link is added to those of the flag's earlier writers and does not replace them: a reader
// on another thread may have seen an earlier value and not yet loaded its link.
inline void publish(Links& links, LineTable<FlagEntry>::Cursor& table, FlagEntry*& head, u64 bytes,
                    const Link* link) {
  u64 unused = bytes;
  for (FlagEntry* entry = head; entry != nullptr; entry = entry->next) {
    const u64 both = entry->bytes & bytes;
    if (both == 0) continue;
    unused &= ~both;
    const bool whole = both == entry->bytes;
    const Link* joined = links.append(link, entry->link, whole);
    if (whole) {
      entry->link = joined;
    } else {
      entry->bytes &= ~both;
      table.insert(head, {both, nullptr, joined});
    }
  }
  if (unused != 0) table.insert(head, {unused, nullptr, link});
}

}  // namespace wavecheck::check::race
