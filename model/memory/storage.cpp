#include "model/memory/storage.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "model/memory/poison.hpp"

namespace wavecheck::memory {
namespace {

constexpr u64 kCacheLine = 64;
constexpr u64 kPage = 4096;
constexpr u64 kHugePage = u64{2} << 20;
constexpr u64 kLargestOnHeap = u64{64} << 10;
// Storage up to this size is taken to be used densely: it gets huge pages, which spare it most page
// faults. Larger storage gets them only where the host fills it.
constexpr u64 kLargestDense = u64{256} << 20;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

std::byte* align_up(std::byte* pointer, u64 alignment) {
  return pointer + (-reinterpret_cast<u64>(pointer) & (alignment - 1));
}

std::byte* align_down(std::byte* pointer, u64 alignment) {
  return pointer - (reinterpret_cast<u64>(pointer) & (alignment - 1));
}

// Replaces whole pages by untouched ones, which read as zeros.
bool map_anew(std::byte* first, u64 bytes) {
  return mmap(first, bytes, PROT_READ | PROT_WRITE, kAnonymous | MAP_FIXED, -1, 0) != MAP_FAILED;
}

}  // namespace

Storage::Storage(u64 size, u64 guard, Use use) {
  if (guard == 0 && size <= kLargestOnHeap) {
    block_ = static_cast<std::byte*>(std::calloc(size + 2 * kCacheLine, 1));
    if (block_ == nullptr) throw std::bad_alloc();
    data_ = align_up(block_, kCacheLine);
    return;
  }
  // Guards are as accessible as the data: Linux then merges neighbouring mappings, of which a
  // process may have only 65,530. Kernels are kept out of them by the allocation table.
  const u64 alignment = size >= kHugePage ? kHugePage : kPage;
  mapped_bytes_ = size + 2 * guard + 2 * alignment;
  void* mapping = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, kAnonymous, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  block_ = static_cast<std::byte*>(mapping);
  data_ = align_up(block_ + guard, alignment);
  if (size > kLargestDense || (use == Use::sparse && size >= kHugePage))
    madvise(block_, mapped_bytes_, MADV_NOHUGEPAGE);
  else
    will_write(data_, size);
}

Storage::~Storage() {
  if (mapped_bytes_ == 0)
    std::free(block_);
  else
    munmap(block_, mapped_bytes_);
}

void Storage::poison(u64 size) {
  poison_ = std::make_unique<Poison>(data_, size, mapped_bytes_ != 0);
}

bool Storage::is_file_mapping() const { return poison_ && poison_->is_mapped(); }

void Storage::will_write(std::byte* first, u64 bytes) const {
  if (bytes < kHugePage) return;
  std::byte* const begin = align_up(first, kHugePage);
  std::byte* const end = align_down(first + bytes, kHugePage);
  if (begin >= end) return;
  if (is_file_mapping()) map_anew(begin, static_cast<u64>(end - begin));
  madvise(begin, static_cast<u64>(end - begin), MADV_HUGEPAGE);
}

void Storage::zero(std::byte* first, u64 bytes) const {
  if (bytes > kLargestDense) return give_back(first, bytes);
  if (is_file_mapping()) will_write(first, bytes);
  std::memset(first, 0, bytes);
}

void Storage::give_back(std::byte* first, u64 bytes) const {
  if (bytes > kLargestOnHeap) {
    std::byte* const begin = align_up(first, kPage);
    std::byte* const end = align_down(first + bytes, kPage);
    const auto length = static_cast<u64>(end - begin);
    if (is_file_mapping() ? map_anew(begin, length) : madvise(begin, length, MADV_DONTNEED) == 0) {
      std::memset(first, 0, static_cast<u64>(begin - first));
      std::memset(end, 0, static_cast<u64>(first + bytes - end));
      return;
    }
  }
  std::memset(first, 0, bytes);
}

void Storage::discard() const {
  // Mapping over it also frees the page tables, which MADV_DONTNEED keeps.
  if (!map_anew(block_, mapped_bytes_)) madvise(block_, mapped_bytes_, MADV_DONTNEED);
}

}  // namespace wavecheck::memory
