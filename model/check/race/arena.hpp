// A bump allocator, for many small objects that are all freed at once.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/memory/storage.hpp"

namespace wavecheck::check::race {

class Arena {
 public:
  static constexpr std::size_t kBlockBytes = 8192;

  // One thread's allocator. It takes whole blocks from the arena.
  class Cursor {
   public:
    explicit Cursor(Arena& arena) : arena_(arena) {}

    // Must come before the first use after the arena was cleared. Says whether it had been.
    bool catch_up() {
      if (era_ == arena_.era_) return false;
      era_ = arena_.era_;
      left_ = 0;
      return true;
    }

    // At most kBlockBytes, and a multiple of 8.
    void* take(std::size_t bytes) {
      if (left_ < bytes) {
        next_ = arena_.take_block();
        left_ = kBlockBytes;
      }
      left_ -= bytes;
      next_ += bytes;
      return next_ - bytes;
    }

    template <class T, class... Arguments>
    T* make(Arguments... arguments) {
      static_assert(std::is_trivially_destructible_v<T> && sizeof(T) % 8 == 0);
      return new (take(sizeof(T))) T{arguments...};
    }

    template <class T>
    std::span<const T> copy(std::span<const T> objects) {
      static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % 8 == 0);
      T* const copies = static_cast<T*>(take(objects.size_bytes()));
      std::uninitialized_copy(objects.begin(), objects.end(), copies);
      return {copies, objects.size()};
    }

   private:
    Arena& arena_;
    u64 era_ = 0;
    std::byte* next_ = nullptr;
    std::size_t left_ = 0;
  };

  [[nodiscard]] std::size_t bytes_taken() const {
    return blocks_taken_.load(std::memory_order_relaxed) * kBlockBytes;
  }

  // Frees all objects, and keeps the memory. No thread may be using the arena.
  void clear() {
    blocks_taken_ = 0;
    ++era_;
  }
  // As `clear`, but the caller gets the memory, in which the objects still are.
  std::vector<std::unique_ptr<memory::Storage>> give_up() {
    clear();
    return std::exchange(chunks_, {});
  }

 private:
  // One huge page. The first chunk has small ones, since most launches use little of it.
  static constexpr std::size_t kBlocksInChunk = 256;

  std::byte* take_block() {
    const std::scoped_lock lock(mutex_);
    const std::size_t index = blocks_taken_++;
    if (index / kBlocksInChunk == chunks_.size())
      chunks_.push_back(std::make_unique<memory::Storage>(
          kBlocksInChunk * kBlockBytes, 0,
          chunks_.empty() ? memory::Storage::Use::sparse : memory::Storage::Use::dense));
    return chunks_[index / kBlocksInChunk]->data() + index % kBlocksInChunk * kBlockBytes;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<memory::Storage>> chunks_;
  std::atomic<std::size_t> blocks_taken_ = 0;
  u64 era_ = 0;
};

}  // namespace wavecheck::check::race
