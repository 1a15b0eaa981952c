#pragma once

#include "model/memory/memory_shadow.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::wave {

inline const memory::Allocation& buffer_of(Rig& rig) {
  return *rig.memory().find(rig.buffer_address());
}

inline u32 undefined_in(const memory::Allocation& allocation, u64 dword) {
  return static_cast<u32>(allocation.shadow->undefined_bits(4 * dword, 4));
}

inline void set_undefined(const memory::Allocation& allocation, u64 dword, u32 bits) {
  allocation.shadow->set(4 * dword, 4, bits, memory::kUnwrittenRegister);
}

// The bits of lane 0 of v8 that the code leaves undefined. v50 is never written.
inline u32 undefined_in_v8(std::string_view target, const std::string& code) {
  Rig rig(target);
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  const char* const store = rig.lane_count() == 64 ? "global_store_dword" : "global_store_b32";
  rig.run(code + "\n v_lshlrev_b32 v41, 2, v40\n" + store + " v41, v8, s[42:43]");
  return undefined_in(buffer_of(rig), 0);
}

}  // namespace wavecheck::wave
