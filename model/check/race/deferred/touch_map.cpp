#include "model/check/race/deferred/touch_map.hpp"

#include <utility>

namespace wavecheck::check::race {

TouchMap::Page TouchMap::stand_in;

TouchMap::TouchMap(u64 address, u64 size)
    : start_(address - address % LoggedAccess::kWordBytes),
      pages_((size / (LoggedAccess::kWordBytes * kPageWords) + 2) * sizeof(Slot), 0,
             memory::Storage::Use::sparse) {}

// Returns what the slot then holds, which may be another thread's.
TouchMap::Page* TouchMap::add_page(Slot& slot, Memory& memory) {
  if (memory.spare_ == nullptr) memory.spare_ = memory.cursor_.make<Page>();
  Page* const rest = memory.spare_->next_spare;
  Page* present = nullptr;
  return slot.compare_exchange_strong(present, memory.spare_) ? std::exchange(memory.spare_, rest)
                                                              : present;
}

// The page is locked. A thread that waits for it will find that the slot has changed.
void TouchMap::take_back(Slot& slot, Page& page, Memory& memory) {
  slot.store(&stand_in, std::memory_order_release);
  page.written_words = 0;
  page.words.fill({});
  page.next_spare = std::exchange(memory.spare_, &page);
}

}  // namespace wavecheck::check::race
