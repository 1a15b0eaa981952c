// Because this module hears of bindings, the loader allocates a table for its own. It does so with
// the program's calloc, before the program has been initialised, which crashes ThreadSanitizer's.
// So until then the loader gets this module's calloc. That table is never freed.
#include <bit>
#include <cstdlib>
#include <cstring>

#include "model/hip/redirect/redirect.hpp"

namespace wavecheck::redirect {

using Calloc = void* (*)(size_t, size_t);

[[gnu::used]] Calloc current_calloc asm("wavecheck_current_calloc") = std::calloc;

namespace {

Calloc programs_calloc = nullptr;
bool is_loaded = false;

// A jump, since LeakSanitizer knows the loader's blocks by the address that calloc returns to.
[[gnu::naked]] void loaders_calloc() { asm("jmp *wavecheck_current_calloc(%rip)"); }

}  // namespace

uintptr_t stand_in_for_early_calloc(const char* name, uintptr_t function) {
  if (is_loaded || std::strcmp(name, "calloc") != 0) return function;
  programs_calloc = std::bit_cast<Calloc>(function);
  return std::bit_cast<uintptr_t>(&loaders_calloc);
}

void note_program_is_loaded() {
  is_loaded = true;
  if (programs_calloc != nullptr) current_calloc = programs_calloc;
}

}  // namespace wavecheck::redirect
