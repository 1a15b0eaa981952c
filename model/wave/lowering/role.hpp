#pragma once

#include <array>

#include "model/wave/lowering/function.hpp"
#include "model/wave/state/registers.hpp"

namespace wavecheck::wave {

// What a step does to registers, if it does nothing else. See shortcut.hpp.
struct Role {
  enum class Kind : u8 {
    other,
    tracks,     // definedness
    scalar,     // slots to slots
    lanes,      // rows to rows, each lane by itself
    broadcast,  // slots to rows
    expand,     // a lane mask to a row
    pack,       // a row to a lane mask
    permute,    // a row to a row, across lanes by a fixed pattern
    narrow,     // takes lanes out of EXEC, until a scalar step of the instruction restores it
    branch,     // on a slot; it is the instruction's last step
  };

  Kind kind = Kind::other;
  std::array<Type, 4> sources{};
  Type result = Type::none;
  bool carries = false;
  Op op{};
  // Its function, if the NaNs and infinities that this may make are looked for. The step before it
  // is then the one that tracks it.
  const Function* watched = nullptr;

  static Role of(Kind kind, const Function& function) {
    return {kind, function.sources, function.result, function.carries, function.op};
  }

  [[nodiscard]] bool reads_rows() const {
    return kind == Kind::lanes || kind == Kind::pack || kind == Kind::permute;
  }
  [[nodiscard]] bool writes_slots() const { return kind == Kind::scalar || kind == Kind::pack; }
  [[nodiscard]] bool writes_exec(const Step& step) const {
    return writes_slots() && step.dst < kExec + 2 && kExec < step.dst + dwords_of(result);
  }
};

}  // namespace wavecheck::wave
