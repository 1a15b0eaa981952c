#include "model/memory/made_floats.hpp"

#include <algorithm>

namespace wavecheck::memory {

std::atomic_ref<MadeFloats::Page*> MadeFloats::entry_of(u64 offset) const {
  return std::atomic_ref(reinterpret_cast<Page**>(directory_->data())[offset / kPageBytes]);
}

MadeFloat MadeFloats::at(u64 offset) const {
  const Page* page = any() ? entry_of(offset).load() : nullptr;
  return page != nullptr ? (*page)[offset % kPageBytes] : MadeFloat{};
}

u64 MadeFloats::find(u64 offset, u64 end) const {
  while (any() && offset < end) {
    const u64 stop = std::min(end, (offset / kPageBytes + 1) * kPageBytes);
    if (const Page* page = entry_of(offset).load())
      for (; offset < stop; ++offset)
        if ((*page)[offset % kPageBytes]) return offset;
    offset = stop;
  }
  return end;
}

void MadeFloats::set(u64 offset, MadeFloat made) {
  if (!any() || entry_of(offset).load() == nullptr) {
    const std::scoped_lock lock(mutex_);
    if (!directory_)
      directory_ = std::make_unique<Storage>((size_ / kPageBytes + 1) * sizeof(Page*), 0,
                                             Storage::Use::sparse);
    if (entry_of(offset).load() == nullptr)
      entry_of(offset).store(pages_.emplace_back(std::make_unique<Page>()).get());
    any_.store(true, std::memory_order_release);
  }
  (*entry_of(offset).load())[offset % kPageBytes] = made;
}

void MadeFloats::clear(u64 offset, u64 bytes) {
  const u64 end = offset + bytes;
  for (; (offset = find(offset, end)) != end; ++offset) set(offset, {});
}

void MadeFloats::reset() {
  if (!any()) return;
  any_ = false;
  directory_.reset();
  pages_.clear();
}

}  // namespace wavecheck::memory
