// Shadow memory: a list of entries for each line of 64 bytes of global memory that a kernel has
// touched. An entry has a mask of the bytes that it covers.
#pragma once

#include <array>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "model/check/race/arena.hpp"
#include "model/check/race/spin_lock.hpp"
#include "model/memory/address_space.hpp"

namespace wavecheck::check::race {

constexpr u64 kLineBytes = 64;
constexpr u64 kPageLines = 64;

// The mask of `count` bytes from `first` on, as far as they are in its line.
constexpr u64 bytes_in_line(u64 first, u64 count) {
  return (count >= kLineBytes ? ~u64{0} : (u64{1} << count) - 1) << first % kLineBytes;
}

// Calls visit(line, bytes) for each line of the range.
template <class Visit>
void for_each_line_in(u64 begin, u64 end, Visit visit) {
  for (u64 at = begin; at < end; at += kLineBytes - at % kLineBytes)
    visit(at / kLineBytes, bytes_in_line(at, end - at));
}

template <class Entry>
class LineTable {
 public:
  struct Page : SpinLock {
    // A line is settled once three workgroups have read all of it: further plain reads would add
    // nothing, and skip it without the lock. settled[0] has a bit for each such line, and
    // settled[1] the same for atomics. Both hold only in the launch of this number.
    std::atomic<u32> launch{0};
    std::array<std::atomic<u64>, 2> settled{};
    std::array<Entry*, kPageLines> lines{};
  };
  using Slot = std::atomic<Page*>;

  // One thread's access to the table, with its own memory and cache.
  class Cursor {
   public:
    explicit Cursor(LineTable& table) : table_(table), memory_(table.arena_) {}

    // Must come before the first use in each launch, and again after it was suspended.
    void catch_up() {
      if (memory_.catch_up()) {
        spare_ = nullptr;
        spare_pages_.clear();
      }
      recent_.fill({});
    }

    // One for each page of the allocation.
    Slot* slots_of(const memory::Allocation& allocation) {
      auto& [known, slots] = recent_[(allocation.address >> 12) % recent_.size()];
      if (std::exchange(known, &allocation) != &allocation) slots = table_.slots_of(allocation);
      return slots;
    }

    Page& page_in(Slot& slot) {
      Page* page = slot.load(std::memory_order_acquire);
      if (page != nullptr) return *page;
      Page* made = spare_pages_.empty() ? memory_.make<Page>() : spare_pages_.back();
      if (!spare_pages_.empty()) spare_pages_.pop_back();
      return slot.compare_exchange_strong(page, made) ? *made : *page;
    }
    // Takes back a page whose lines are all empty.
    void release(Slot& slot) {
      Page* page = slot.exchange(nullptr);
      if (page == nullptr) return;
      page->launch = 0;
      spare_pages_.push_back(page);
    }

    // Puts an entry in front of `head`.
    void insert(Entry*& head, const Entry& entry) {
      Entry* place =
          spare_ != nullptr ? std::exchange(spare_, spare_->next) : memory_.make<Entry>();
      *place = entry;
      place->next = std::exchange(head, place);
    }
    // Makes an entry that several lines may share. It is never removed.
    Entry* make(const Entry& entry) { return memory_.make<Entry>(entry); }
    void remove(Entry*& head) {
      Entry* entry = std::exchange(head, head->next);
      entry->next = std::exchange(spare_, entry);
    }

   private:
    LineTable& table_;
    Arena::Cursor memory_;
    Entry* spare_ = nullptr;
    std::vector<Page*> spare_pages_;
    std::array<std::pair<const memory::Allocation*, Slot*>, 13> recent_{};
  };

  // The rest are for between launches.

  // Null if nothing of the allocation has been touched.
  [[nodiscard]] const Slot* find(const memory::Allocation& allocation) const {
    const auto found = slots_.find(allocation.address);
    return found == slots_.end() ? nullptr : reinterpret_cast<Slot*>(found->second->data());
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_page([&](const Slot&, const Page& page) {
      for (const Entry* entry : page.lines)
        for (; entry != nullptr; entry = entry->next) visit(*entry);
    });
  }
  void forget(u64 allocation_address) { slots_.erase(allocation_address); }
  void clear() {
    slots_.clear();
    arena_.clear();
  }

  [[nodiscard]] std::size_t bytes_taken() const { return arena_.bytes_taken(); }
  // Forgotten allocations leave their pages and entries behind, as do shared entries that have been
  // replaced. If that is most of the memory, this moves the rest and gives it back.
  template <class IsShared>
  void compact(IsShared is_shared) {
    std::size_t live = 0;
    for_each_page([&](const Slot&, const Page&) { live += sizeof(Page); });
    const Entry* latest = nullptr;
    for_each([&](const Entry& entry) {
      if (std::exchange(latest, &entry) != &entry) live += sizeof(Entry);
    });
    if (2 * live > bytes_taken()) return;

    const auto old_memory = arena_.give_up();
    Arena::Cursor memory(arena_);
    for_each_page([&](Slot& slot, const Page& page) {
      Page* const moved = memory.make<Page>();
      for (std::size_t line = 0; line < kPageLines; ++line) {
        Entry** link = &moved->lines[line];
        Entry* entry = page.lines[line];
        for (; entry != nullptr && !is_shared(*entry); entry = entry->next, link = &(*link)->next)
          *link = memory.make<Entry>(*entry);
        // A shared entry is the last of its lists, so its old `next` can lead to its copy.
        if (entry != nullptr && entry->next == nullptr) entry->next = memory.make<Entry>(*entry);
        *link = entry != nullptr ? entry->next : nullptr;
      }
      slot.store(moved, std::memory_order_relaxed);
    });
  }

 private:
  struct Slots : memory::Storage {
    explicit Slots(u64 pages) : Storage(pages * sizeof(Slot), 0, Use::sparse), count(pages) {}

    u64 count;
  };

  template <class Visit>
  void for_each_page(const Visit& visit) const {
    for (const auto& [address, slots] : slots_)
      for (Slot& slot : std::span(reinterpret_cast<Slot*>(slots->data()), slots->count))
        if (const Page* page = slot.load(std::memory_order_relaxed)) visit(slot, *page);
  }

  Slot* slots_of(const memory::Allocation& allocation) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Slots>& slots = slots_[allocation.address];
    if (!slots) slots = std::make_unique<Slots>(allocation.size / (kLineBytes * kPageLines) + 1);
    return reinterpret_cast<Slot*>(slots->data());
  }

  std::mutex mutex_;
  std::map<u64, std::unique_ptr<Slots>> slots_;  // by the allocation's address
  Arena arena_;
};

}  // namespace wavecheck::check::race
