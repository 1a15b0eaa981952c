// What the signal handlers need to know of x86-64 and of Linux's calling conventions.
#pragma once

#include <ucontext.h>

#include <array>
#include <functional>

#include "model/number/integers.hpp"

namespace wavecheck::hip {

using SystemCallArguments = std::array<u64, 6>;

// Unlike the C library, it touches no memory of the program's, not even errno.
inline i64 system_call(i64 number, const SystemCallArguments& arguments = {}) {
  const u64* const words = arguments.data();
  asm volatile("mov 24(%4), %%r10; mov 32(%4), %%r8; mov 40(%4), %%r9; syscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words)
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return number;
}

inline u64 register_of(const ucontext_t& context, int name) {
  return static_cast<u64>(context.uc_mcontext.gregs[name]);
}

// The instruction that has faulted.
struct MemoryInstruction {
  // The processor tells no address above 2^47. A string instruction has two; 0 stands for none.
  std::array<u64, 2> addresses{};
  bool is_atomic = false;
};

MemoryInstruction decode_faulting_instruction(const ucontext_t& context);

// A signal stack may be too small for more than a little work. Other signals must be blocked.
void call_on_interrupted_stack(const ucontext_t& context, const std::function<void()>& body);

}  // namespace wavecheck::hip
