// How long a launch runs before it gives way to other work, and how it stands then.
#pragma once

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

// The limits count rounds in which no workgroup could start or end; in a round each resident
// workgroup runs until it yields. They count no time, so a launch is always suspended at the same
// point. A launch whose waves repeat their states is suspended as soon as that is certain.
struct Pace {
  bool may_suspend = true;
  u64 quiet_rounds = 0;         // in a row, in which every poll found what it had found before
  u64 polling_rounds = 0;       // in which a wave read memory in the way that a poll does
  u64 host_polling_rounds = 0;  // the same, if the host can write that memory
  bool varies_order = true;     // as the seed says; otherwise no random number is used up
};

namespace pace {

// For a launch that has the system to itself.
constexpr Pace kToTheEnd{.may_suspend = false};
// Long enough that a kernel whose workgroups wait only for each other is seldom suspended.
constexpr Pace kFirst{.quiet_rounds = 64, .polling_rounds = 4096, .host_polling_rounds = 64};
// To see whether what a launch waits for has come.
constexpr Pace kBrief{.quiet_rounds = 2, .polling_rounds = 32, .host_polling_rounds = 32};
// The same at a moment that depends on timing, and so must not change the rest of the schedule.
constexpr Pace kProbe{
    .quiet_rounds = 2, .polling_rounds = 32, .host_polling_rounds = 32, .varies_order = false};
// Long enough to prove that it is stuck.
constexpr Pace kPatient{
    .quiet_rounds = 4096, .polling_rounds = 16384, .host_polling_rounds = 16384};

}  // namespace pace

struct Standing {
  enum class State {
    ended,
    paused,  // from outside: see PreparedLaunch::must_pause
    waiting,
  };

  State state = State::ended;
  // The rest are about one that is waiting.
  bool is_stuck = false;     // only a write by somebody else can make it go on
  bool awaits_host = false;  // it reads memory that the host, or another process, can write
  bool has_moved = false;    // it has done more than to poll, and so may have written something
};

}  // namespace wavecheck::wave
