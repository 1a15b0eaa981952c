#include "model/memory/host_writes.hpp"

#include <algorithm>
#include <cstring>

#include "model/memory/memory_shadow.hpp"

namespace wavecheck::memory {
namespace {

// A NaN in fp64, fp32, fp16 and bf16, and unlike any that programs write.
constexpr u32 kPattern = 0x7ff9'7fa5;
constexpr u64 kWord = sizeof kPattern, kPage = 4096;
// Among more words than this, random data may hold the pattern now and then.
constexpr u64 kMostWordsWithoutChance = 1 << 14;

// The storage is readable past the end.
bool holds_pattern(const Allocation& allocation, u64 offset) {
  return std::memcmp(allocation.data + offset, &kPattern, kWord) == 0;
}

// Whether the word is the only one of its page with the pattern, in memory that is large enough for
// that to be chance.
bool is_chance(const Allocation& allocation, u64 word) {
  if (allocation.size <= kMostWordsWithoutChance * kWord) return false;
  const u64 page = word / kPage * kPage, bytes = std::min(kPage, allocation.size - page);
  for (u64 at = word + kWord; at < page + bytes; at += kWord)
    if (holds_pattern(allocation, at)) return false;
  for (u64 at = word; at > page; at -= kWord)
    if (holds_pattern(allocation, at - kWord)) return false;
  return true;
}

// Returns the end of what it has looked at: the word, or the run of written words that it begins.
u64 notice_from(const Allocation& allocation, u64 word) {
  const u64 page_end = std::min(word / kPage * kPage + kPage, allocation.size);
  u64 end = word;
  while (end < page_end && !holds_pattern(allocation, end)) end += kWord;
  if (end == word && is_chance(allocation, word)) end += kWord;
  if (end != word) {
    allocation.shadow->define(word, std::min(end, page_end) - word);
    return end;
  }
  // The last of some bytes that were written may equal the pattern's first.
  if (word != 0 && !holds_pattern(allocation, word - kWord)) allocation.shadow->define(word, 1);
  return word + kWord;
}

}  // namespace

void fill_with_pattern(const Allocation& allocation) {
  for (u64 at = 0; at < allocation.size; at += kWord)
    std::memcpy(allocation.data + at, &kPattern, kWord);
}

void notice_host_writes(const Allocation& allocation, u64 offset, u64 bytes) {
  if (allocation.shadow == nullptr || !allocation.is_on_host()) return;
  const u64 end = std::min(offset + bytes, allocation.size);
  while (offset < end && (offset = allocation.shadow->find_undefined(offset, end)) < end)
    offset = notice_from(allocation, offset / kWord * kWord);
}

}  // namespace wavecheck::memory
