#include "model/memory/poison.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <new>
#include <vector>

namespace wavecheck::memory {
namespace {

constexpr int kSetBits = 0xff;
// Written memory keeps its huge pages, which mapped memory cannot have.
constexpr u64 kLargestWritten = u64{64} << 20;
constexpr u64 kMostWritten = u64{256} << 20;
constexpr u64 kFileBytes = u64{32} << 20;
constexpr u64 kMostMappings = 20'000;  // Linux allows a process 65,530

std::atomic<u64> all_written_bytes;
std::atomic<u64> all_mappings;

bool take(std::atomic<u64>& used, u64 amount, u64 budget) {
  if (used.fetch_add(amount) + amount <= budget) return true;
  used -= amount;
  return false;
}

// Stays open for the life of the process. Throws std::bad_alloc.
int file_of_set_bits() {
  static const int file = [] {
    const std::vector<char> piece(std::size_t{1} << 16, static_cast<char>(kSetBits));
    const int created = memfd_create("wavecheck-unwritten", MFD_CLOEXEC);
    for (u64 done = 0; done < kFileBytes; done += piece.size())
      if (write(created, piece.data(), piece.size()) != std::ssize(piece)) {
        close(created);
        throw std::bad_alloc();
      }
    return created;
  }();
  return file;
}

}  // namespace

Poison::Poison(std::byte* data, u64 size, bool has_own_pages) {
  const u64 mappings = (size + kFileBytes - 1) / kFileBytes;
  if (!has_own_pages) {
    std::memset(data, kSetBits, size);
  } else if (size <= kLargestWritten && take(all_written_bytes, size, kMostWritten)) {
    written_bytes_ = size;
    std::memset(data, kSetBits, size);
  } else if (const int file = file_of_set_bits(); take(all_mappings, mappings, kMostMappings)) {
    mappings_ = mappings;
    for (u64 done = 0; done < size; done += kFileBytes)
      if (mmap(data + done, std::min(kFileBytes, size - done), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED) {
        all_mappings -= mappings;
        throw std::bad_alloc();
      }
  }
}

Poison::~Poison() {
  all_written_bytes -= written_bytes_;
  all_mappings -= mappings_;
}

}  // namespace wavecheck::memory
