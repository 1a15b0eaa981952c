// Where values live in a wave: rows hold one dword for each lane, slots hold one dword.
#pragma once

#include "model/isa/instruction.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

using Row = u16;
constexpr Row kZeroRow = 0;                      // always zero
constexpr Row kLaneRow = 1;                      // always 0, 1, 2, ...
constexpr Row kStagingRows = 2;                  // four rows: results before EXEC is applied
constexpr Row kProbeRows = kStagingRows + 4;     // twelve rows for the definedness rules
constexpr Row kTemporaryRows = kProbeRows + 12;  // live within one instruction
constexpr Row kVgprRows = 128;
constexpr Row kAgprRows = kVgprRows + 256;  // a target with more VGPRs has no AGPRs
constexpr Row kRows = kVgprRows + 1024;

using Slot = u16;
using isa::scalar::kExec;
using isa::scalar::kM0;
using isa::scalar::kScc;
using isa::scalar::kVcc;
constexpr Slot kZeroSlots = isa::scalar::kCount;  // two slots, always zero
constexpr Slot kProbeSlots = kZeroSlots + 2;      // twelve slots for the definedness rules
constexpr Slot kTemporarySlots = kProbeSlots + 12;
constexpr Slot kSlots = kTemporarySlots + 16;

// The high words of the flat addresses that mean LDS and scratch. Code for gfx1250 tells scratch
// by the top six bits alone.
constexpr u32 kLdsAperture = 0x00010000;
constexpr u32 kScratchAperture = 0x40000000;

}  // namespace wavecheck::wave
