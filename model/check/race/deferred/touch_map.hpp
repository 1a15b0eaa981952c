// Says of each grain of bytes in one allocation what a launch has done to it, but not who did it.
// That is enough to tell that an access meets no other. Any thread may use it.
//
// A grain that has been written stays so. Once that holds for a whole page, the page is used again
// elsewhere, so a kernel that streams through its output needs only a few.
#pragma once

#include <algorithm>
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
  // transcribed. The second update also catches a write that another thread has made meanwhile.
  WAVECHECK_INLINE bool read(const LoggedAccess& access, OwnAccesses& own, Memory& memory) {
    const Found found = update<Change::read>(access, memory);
    if ((!found.written && !found.read_by_one) || own.guess(access) != nullptr ||
        own.cover(access.copy()))
      return true;
    return !found.written && !update_runs<Change::share>(access.copy(), memory).written;
  }
  // Changes only the bytes that are untouched.
  WAVECHECK_INLINE Found write(const LoggedAccess& access, Memory& memory) {
    return update<Change::write>(access, memory);
  }
  // For a wave that has read all these bytes. Changes only those that are read_by_one.
  WAVECHECK_INLINE Found overwrite(const LoggedAccess& access, Memory& memory) {
    return update<Change::overwrite>(access, memory);
  }

 private:
  static constexpr u64 kPageWords = 32, kPageGrains = 64 * kPageWords;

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

  // None changes a grain that is written.
  enum class Change { read, share, write, overwrite };
  // A bit is set in each if a grain was in that state.
  struct Met {
    u64 by_one = 0, by_several = 0, written = 0;

    [[nodiscard]] Found found() const { return {by_one != 0, by_several != 0, written != 0}; }
  };

  template <Change What>
  WAVECHECK_INLINE Found update(const LoggedAccess& access, Memory& memory) {
    const u64 first = grain_at(access.address), last = grain_at(access.address + access.count - 1);
    if (access.runs() != nullptr || first / kPageGrains != last / kPageGrains) [[unlikely]]
      return update_runs<What>(access.copy(), memory);
    Met met;
    update_in_page<What>(first, last, memory, met);
    return met.found();
  }

  template <Change What>
  [[gnu::noinline]] Found update_runs(const LoggedAccess& access, Memory& memory) {
    Met met;
    access.for_each_run([&](u64 begin, u64 end) WAVECHECK_INLINE_LAMBDA {
      const u64 last = grain_at(end - 1);
      for (u64 first = grain_at(begin); first <= last; first = (first | (kPageGrains - 1)) + 1)
        update_in_page<What>(first, std::min(first | (kPageGrains - 1), last), memory, met);
    });
    return met.found();
  }

  template <Change What>
  WAVECHECK_INLINE void update_in_page(u64 first, u64 last, Memory& memory, Met& met) {
    Slot& slot = reinterpret_cast<Slot*>(pages_.data())[first / kPageGrains];
    Page* const page = lock_page_in(slot, memory);
    if (page == nullptr) {
      met.written = 1;
      return;
    }
    u32 written_words = page->written_words;
    const auto change = [&](u64 index, u64 bits) WAVECHECK_INLINE_LAMBDA {
      Word word = page->words[index];
      const u64 by_one = bits & word.read & ~word.more;
      met.by_one |= by_one;
      met.by_several |= bits & word.read & word.more;
      met.written |= bits & word.written();
      if constexpr (What == Change::read) word.read |= bits & ~word.more;
      if constexpr (What == Change::share) word.more |= bits & word.read;
      if constexpr (What == Change::write) word.more |= bits & ~word.read;
      if constexpr (What == Change::overwrite) word = {word.read & ~by_one, word.more | by_one};
      page->words[index] = word;
      if (What >= Change::write && word.written() == ~u64{0}) written_words |= 1U << index;
    };
    const u64 last_index = last / 64 % kPageWords;
    u64 bits = ~u64{0} << first % 64;
    for (u64 index = first / 64 % kPageWords; index != last_index; ++index, bits = ~u64{0})
      change(index, bits);
    change(last_index, bits & ~u64{0} >> (63 - last % 64));
    if constexpr (What >= Change::write) {
      page->written_words = written_words;
      if (written_words == ~0U) [[unlikely]]
        take_back(slot, *page, memory);
    }
    page->unlock();
  }

  // Null if all of it is written.
  WAVECHECK_INLINE static Page* lock_page_in(Slot& slot, Memory& memory) {
    Page* page = slot.load(std::memory_order_acquire);
    if (page == nullptr) [[unlikely]]
      page = add_page(slot, memory);
    if (page == &stand_in) return nullptr;
    page->lock();
    if (slot.load(std::memory_order_relaxed) == page) [[likely]]
      return page;
    page->unlock();  // another thread has filled it meanwhile
    return nullptr;
  }
  static Page* add_page(Slot& slot, Memory& memory);
  static void take_back(Slot& slot, Page& page, Memory& memory);

  [[nodiscard]] u64 grain_at(u64 address) const {
    return (address - start_) / LoggedAccess::kGrain;
  }

  u64 start_;              // the address of its first word
  memory::Storage pages_;  // a Slot for each
};

}  // namespace wavecheck::check::race
