// Says of each grain of bytes in one allocation what a launch has done to it, but not who did it.
// That is enough to tell that an access meets no other. Any thread may use it.
//
// A grain that has been written stays so. Once that holds for a whole page, the page is used again
// elsewhere, so a kernel that streams through its output needs only a few.
#pragma once

#include <array>
#include <atomic>

#include "model/check/race/arena.hpp"
#include "model/check/race/deferred/own_accesses.hpp"
#include "model/check/race/spin_lock.hpp"

namespace wavecheck::check::race {

class TouchMap {
  struct Page;

 public:
  // The states that an access has found its bytes in, unless they were untouched.
  struct Found {
    bool read_by_one = false;  // these two count waves
    bool read_by_several = false;
    bool written = false;

    [[nodiscard]] bool anything() const { return read_by_one || read_by_several || written; }
  };

  // One thread's supply of pages.
  class Memory {
   public:
    explicit Memory(Arena& arena) : cursor_(arena) {}

    // As Arena::Cursor::catch_up.
    void catch_up() {
      if (cursor_.catch_up()) spare_ = nullptr;
    }

   private:
    friend class TouchMap;

    Arena::Cursor cursor_;
    Page* spare_ = nullptr;
  };

  TouchMap(u64 address, u64 size);

  // Returns false if another wave has written any of its bytes. `own` has its workgroup's earlier
  // accesses.
  //
  // The map does not say which wave has read or written a grain. But if this wave has touched it
  // before, it was this one: another would have made it read_by_several, or had the ledger
  // transcribed.
  WAVECHECK_INLINE bool read(const LoggedAccess& access, OwnAccesses& own, Memory& memory) {
    const Found found =
        update<false>(access, memory, [](Word& word, u64 bits) { word.read |= bits & ~word.more; });
    if ((!found.written && !found.read_by_one) || own.guess(access) != nullptr ||
        own.cover(access.copy()))
      return true;
    return !found.written && share(access.copy(), memory);
  }
  // Changes only the bytes that are untouched.
  WAVECHECK_INLINE Found write(const LoggedAccess& access, Memory& memory) {
    return update<true>(access, memory,
                        [](Word& word, u64 bits) { word.more |= bits & ~word.read; });
  }
  // For a wave that has read all these bytes. Changes only those that are read_by_one.
  WAVECHECK_INLINE Found overwrite(const LoggedAccess& access, Memory& memory) {
    return update<true>(access, memory, [](Word& word, u64 bits) {
      const u64 by_one = bits & word.read & ~word.more;
      word.read &= ~by_one;
      word.more |= by_one;
    });
  }

 private:
  static constexpr u32 kPageWords = 32;

  // Each grain has a bit in both masks:
  //
  //   read  more
  //    0     0    untouched
  //    1     0    read_by_one
  //    1     1    read_by_several
  //    0     1    written
  struct Word {
    u64 read = 0, more = 0;

    [[nodiscard]] u64 written() const { return more & ~read; }
  };
  struct Page : SpinLock {
    u32 written_words = 0;  // a bit for each in which all grains are
    Page* next_spare = nullptr;
    std::array<Word, kPageWords> words{};
  };
  using Slot = std::atomic<Page*>;

  // In a slot, it stands for a page in which all is written. Only its address counts.
  static Page stand_in;

  // Null if all of it is written.
  WAVECHECK_INLINE static Page* lock_page_in(Slot& slot, Memory& memory) {
    Page* page = slot.load(std::memory_order_acquire);
    if (page == nullptr) page = add_page(slot, memory);
    if (page == &stand_in) return nullptr;
    page->lock();
    if (slot.load(std::memory_order_relaxed) == page) [[likely]]
      return page;
    page->unlock();  // another thread has filled it meanwhile
    return nullptr;
  }
  WAVECHECK_INLINE static void unlock(Page* page, Slot* slot, Memory& memory) {
    if (page == nullptr) return;
    if (page->written_words == ~0U) take_back(*slot, *page, memory);
    page->unlock();
  }
  static Page* add_page(Slot& slot, Memory& memory);
  static void take_back(Slot& slot, Page& page, Memory& memory);

  // `change` must leave written grains alone.
  template <bool Writes, class Change>
  WAVECHECK_INLINE Found update(const LoggedAccess& access, Memory& memory, Change change) {
    u64 by_one = 0, by_several = 0, written = 0;
    Slot* const slots = reinterpret_cast<Slot*>(pages_.data());
    const u64 first_word = first_word_;
    Slot* held = nullptr;
    Page* page = nullptr;
    access.for_each_word([&](u64 number, u64 bits) WAVECHECK_INLINE_LAMBDA {
      const u64 index = number - first_word;
      if (Slot* const slot = slots + index / kPageWords; slot != held) {
        unlock(page, held, memory);
        held = slot;
        page = lock_page_in(*slot, memory);
      }
      if (page == nullptr) {
        written |= bits;
        return;
      }
      Word& word = page->words[index % kPageWords];
      by_one |= bits & word.read & ~word.more;
      by_several |= bits & word.read & word.more;
      written |= bits & word.written();
      change(word, bits);
      if (Writes && word.written() == ~u64{0}) page->written_words |= 1U << index % kPageWords;
    });
    unlock(page, held, memory);
    return {by_one != 0, by_several != 0, written != 0};
  }
  // Makes its bytes read_by_several. Returns false if another thread has written any meanwhile.
  bool share(const LoggedAccess& read, Memory& memory);

  u64 first_word_;
  memory::Storage pages_;  // a Slot for each
};

}  // namespace wavecheck::check::race
