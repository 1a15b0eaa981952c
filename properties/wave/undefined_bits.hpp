#pragma once

#include "properties/wave/rig.hpp"

namespace wavecheck::wave {

// The bits of lane 0 of v8 that the code leaves undefined. v50 is never written.
inline u32 undefined_in_v8(std::string_view target, const std::string& code) {
  Rig rig(target);
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  const char* const store = rig.lane_count() == 64 ? "global_store_dword" : "global_store_b32";
  rig.run(code + "\n v_lshlrev_b32 v41, 2, v40\n" + store + " v41, v8, s[42:43]");
  return ~*reinterpret_cast<const u32*>(rig.memory().find(rig.buffer_address())->defined);
}

}  // namespace wavecheck::wave
