#include "model/check/race/deferred/touch_map.hpp"

namespace wavecheck::check::race {

TouchMap::TouchMap(u64 address, u64 size)
    : first_word_(address / LoggedAccess::kWordBytes),
      pages_((size / (LoggedAccess::kWordBytes * kPageWords) + 2) * sizeof(std::atomic<Page*>), 0,
             memory::Storage::Use::sparse) {}

inline TouchMap::Page& TouchMap::page_at(u64 index, Arena::Cursor& memory) {
  std::atomic<Page*>& slot = reinterpret_cast<std::atomic<Page*>*>(pages_.data())[index];
  Page* page = slot.load(std::memory_order_acquire);
  if (page != nullptr) [[likely]]
    return *page;
  Page* made = memory.make<Page>();
  return slot.compare_exchange_strong(page, made) ? *made : *page;
}

template <class Change>
TouchMap::Found TouchMap::update(const LoggedAccess& access, Arena::Cursor& memory, Change change) {
  u64 by_one = 0, by_several = 0, written = 0;
  Page* page = nullptr;
  u64 page_index = ~u64{0};
  access.for_each_word([&](u64 number, u64 bits) WAVECHECK_INLINE_LAMBDA {
    const u64 index = number - first_word_;
    if (index / kPageWords != page_index) {
      if (page != nullptr) page->unlock();
      page_index = index / kPageWords;
      page = &page_at(page_index, memory);
      page->lock();
    }
    Word& word = page->words[index % kPageWords];
    by_one |= bits & word.read & ~word.more;
    by_several |= bits & word.read & word.more;
    written |= bits & ~word.read & word.more;
    change(word, bits);
  });
  if (page != nullptr) page->unlock();
  return {by_one != 0, by_several != 0, written != 0};
}

// The map does not say which wave has read or written a grain. But if this wave has touched it
// before, it was this one: another would have made it read_by_several, or had the ledger
// transcribed. The second update also catches a write that another thread has made since the first.
bool TouchMap::read(const LoggedAccess& access, OwnAccesses& own, Arena::Cursor& memory) {
  const Found found =
      update(access, memory, [](Word& word, u64 bits) { word.read |= bits & ~word.more; });
  if ((!found.written && !found.read_by_one) || own.cover(access)) return true;
  const auto share = [](Word& word, u64 bits) { word.more |= bits & word.read; };
  return !found.written && !update(access, memory, share).written;
}

TouchMap::Found TouchMap::write(const LoggedAccess& access, Arena::Cursor& memory) {
  return update(access, memory, [](Word& word, u64 bits) { word.more |= bits & ~word.read; });
}

TouchMap::Found TouchMap::overwrite(const LoggedAccess& access, Arena::Cursor& memory) {
  return update(access, memory, [](Word& word, u64 bits) {
    const u64 by_one = bits & word.read & ~word.more;
    word.read &= ~by_one;
    word.more |= by_one;
  });
}

}  // namespace wavecheck::check::race
