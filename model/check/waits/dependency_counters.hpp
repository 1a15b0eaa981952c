// The dependencies of memory instructions that RDNA and gfx1250 leave to software, besides those on
// their results: when they have read their sources, and when they can no longer be replayed.
//
// The facts are those of LLVM's SIInsertWaitcnts, GCNHazardRecognizer and AMDGPUUsage.
#pragma once

#include <vector>

#include "model/check/waits/threat.hpp"

namespace wavecheck::check {

// Those that hold in any code.
void add_memory_threats(const Target& target, const wave::Operation& first,
                        std::vector<Threat>& threats);

// For code in which a wave may be in expert scheduling mode.
void add_expert_mode_threats(const wave::Operation& first, std::vector<Threat>& threats);

// For code that has an asynchronous arrival at a barrier in LDS.
void add_arrival_threats(const Target& target, const wave::Operation& first,
                         std::vector<Threat>& threats);
bool is_asynchronous_arrival(const wave::Operation& operation);

}  // namespace wavecheck::check
