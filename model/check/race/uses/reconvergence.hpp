// Whether EXEC has every lane that has run since some instruction, at one place in the code. Only
// then does a write to a vector register leave nothing of what those lanes had in it.
//
//     global_load_dword v1, ...          all lanes are on
//     s_and_saveexec_b64 s[0:1], vcc     an `if` turns some off, and s[0:1] has them
//     v_mov_b32 v1, 0                    they keep the loaded value
//     s_or_b64 exec, exec, s[0:1]        all are on again
//     v_mov_b32 v1, 0                    the loaded value is gone
//
// It follows the mask that closes the outermost open `if` or loop. If it loses that mask, as when
// the compiler spills it or makes another mask of it, some lanes count as off from then on.
#pragma once

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

inline constexpr wave::RegisterRange kExec{isa::Operand::Kind::scalar, isa::scalar::kExec, 2};

class Reconvergence {
 public:
  [[nodiscard]] bool has_all_lanes() const { return has_all_lanes_; }

  void follow(const wave::Operation& operation);
  void join(const Reconvergence& other);
  bool operator==(const Reconvergence&) const = default;

 private:
  bool has_all_lanes_ = true;
  // Holds the lanes that are off. While all are on: the latest copy of EXEC. Empty if unknown.
  wave::RegisterRange saved_{};
  bool is_copy_ = false;  // it also holds the lanes that are on
};

}  // namespace wavecheck::check::race
