#pragma once

#include "model/check/race/deferred/access_log.hpp"

namespace wavecheck::check::race {

// Adds the ledger's accesses to the lines, which no other thread may be using for its allocation.
// Entries that are there already must be of launches that are ordered before or after the ledger's.
// `goes_on` says that its launch has not ended.
void transcribe(const Ledger& ledger, LineTable<AccessEntry>::Cursor& lines, bool goes_on);

}  // namespace wavecheck::check::race
