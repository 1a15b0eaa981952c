// Stands in for the C library's functions that move data between a file and the caller's buffer.
#include "model/hip/redirect/transfers.hpp"

#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "model/hip/redirect/redirect.hpp"

namespace wavecheck::redirect {
namespace {

// They all take at most six integers or pointers, and return one.
using Word = std::uint64_t;
using Function = long (*)(Word, Word, Word, Word, Word, Word);

struct Signature {
  const char* name;
  long like;
  // The places of the arguments. With an element's size, the count and the result are in elements.
  std::size_t buffer = 1, count = 2, element_bytes = 0;
};

constexpr std::array kSignatures{
    Signature{"read", SYS_read},
    Signature{"pread", SYS_read},
    Signature{"pread64", SYS_read},
    Signature{"recv", SYS_read},
    Signature{"recvfrom", SYS_read},
    Signature{"__read_chk", SYS_read},
    Signature{"__pread_chk", SYS_read},
    Signature{"__pread64_chk", SYS_read},
    Signature{"readv", SYS_readv},
    Signature{"fread", SYS_read, 0, 2, 1},
    Signature{"__fread_chk", SYS_read, 0, 3, 2},
    Signature{"write", SYS_write},
    Signature{"pwrite", SYS_write},
    Signature{"pwrite64", SYS_write},
    Signature{"send", SYS_write},
    Signature{"sendto", SYS_write},
    Signature{"writev", SYS_writev},
    Signature{"fwrite", SYS_write, 0, 2, 1},
};

constinit std::array<std::atomic<Function>, kSignatures.size()> originals{};
constinit std::atomic<TransferHook> hook = nullptr;

struct Call {
  Function function;
  std::array<Word, 6> words;
  Word element_bytes = 1;
  long result = 0;
};

long perform(void* context) {
  Call& call = *static_cast<Call*>(context);
  const auto [first, second, third, fourth, fifth, sixth] = call.words;
  call.result = call.function(first, second, third, fourth, fifth, sixth);
  return static_cast<long>(static_cast<Word>(call.result) * call.element_bytes);
}

template <std::size_t kIndex>
long stand_in(Word first, Word second, Word third, Word fourth, Word fifth, Word sixth) {
  constexpr Signature kOwn = kSignatures[kIndex];
  const Function original = originals[kIndex];
  const TransferHook watch = hook;
  if (watch == nullptr) return original(first, second, third, fourth, fifth, sixth);

  Call call{original, {first, second, third, fourth, fifth, sixth}};
  if (kOwn.element_bytes != 0) call.element_bytes = call.words[kOwn.element_bytes];
  Word count = call.words[kOwn.count] * call.element_bytes;
  if (kOwn.like == SYS_readv || kOwn.like == SYS_writev) count = static_cast<unsigned>(count);
  watch({kOwn.like, call.words[kOwn.buffer], count, __builtin_return_address(0), perform, &call});
  return call.result;
}

constexpr auto kStandIns = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<Function, sizeof...(kIndex)>{stand_in<kIndex>...};
}(std::make_index_sequence<kSignatures.size()>());

}  // namespace

void note_transfer_hook(const char* name, uintptr_t function) {
  if (std::strcmp(name, kTransferHook) == 0) hook = std::bit_cast<TransferHook>(function);
}

uintptr_t stand_in_for_transfer(const char* name, uintptr_t function) {
  for (std::size_t i = 0; i < kSignatures.size(); ++i) {
    if (name[0] != kSignatures[i].name[0] || std::strcmp(name, kSignatures[i].name) != 0) continue;
    originals[i] = std::bit_cast<Function>(function);
    return std::bit_cast<uintptr_t>(kStandIns[i]);
  }
  return function;
}

}  // namespace wavecheck::redirect
