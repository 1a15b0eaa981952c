// Carries undefined bits, and the marks of made floats, between registers and memory.
#pragma once

#include "model/memory/memory_shadow.hpp"
#include "model/wave/access/transfer.hpp"
#include "model/wave/state/located.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// The shadow of the memory that starts at `data`, as a step sees it.
class ShadowView {
 public:
  ShadowView(Wave& wave, const Step* step, Space space, const memory::Allocation* allocation,
             const std::byte* data);
  ShadowView(Wave& wave, const Step* step, const LaneGroup& group)
      : ShadowView(wave, step, group.space, group.allocation, group.data) {}

  // Null if the memory is always defined.
  [[nodiscard]] memory::MemoryShadow* shadow() const { return shadow_; }
  [[nodiscard]] u64 start() const { return start_; }

  // Of at most eight bytes.
  [[nodiscard]] u64 undefined_bits(u64 offset, u32 bytes) const {
    const u64 bits = shadow_ != nullptr ? shadow_->undefined_bits(start_ + offset, bytes) : 0;
    return bits != 0 && notice_host_writes(offset, bytes)
               ? shadow_->undefined_bits(start_ + offset, bytes)
               : bits;
  }
  // Of those bits, which the step reads.
  memory::Origin origin(u64 offset, u64 undefined);
  // The lane writes at most eight bytes. Observers hear of it if the host can see them.
  void write(u32 lane, u64 offset, u32 bytes, u64 undefined, memory::Origin origin) const;

  // The marks of at most four bytes. Writing them is as for undefined bits.
  [[nodiscard]] Mark mark(u64 offset, u32 bytes) const;
  void write_mark(u32 lane, u64 offset, u32 bytes, Mark mark) const;
  // Says that the step stores so many bytes for each lane.
  void note_store(u32 bytes) const;

  void define(u64 offset, u64 bytes) const;
  void copy_from(ShadowView source, u64 bytes) const;

 private:
  [[nodiscard]] bool host_can_see() const;
  // False unless this is memory that the host may have written unseen.
  bool notice_host_writes(u64 offset, u64 bytes) const;

  Wave& wave_;
  const Step* step_;
  Space space_;
  const memory::Allocation* allocation_;
  memory::MemoryShadow* shadow_;
  u64 start_;
  memory::Origin unwritten_ = memory::kOwnMemory;
};

// The active lanes whose address has an undefined bit: in one of two rows, or in its scalar parts.
WAVECHECK_INLINE LaneMask undefined_addresses(const Wave& wave, Row first, Row second,
                                              u64 scalar_bits) {
  const LaneMask lanes = wave.shadow->tainted(first) | wave.shadow->tainted(second);
  return wave.exec() & (scalar_bits != 0 ? ~LaneMask{0} : lanes);
}
// Observers hear of these, if there are any.
void report_undefined_addresses(const Wave& wave, const Step* step, LaneMask lanes);

// These emit nothing unless definedness is tracked. They use what the step before has located.
void track_load(Lowering& lowering, Row dst, Element element);
void track_store(Lowering& lowering, Row source, Element element);
// For the step of a scalar load, once it has located.
void load_scalar_taints(Wave& wave, const Step* step, u32 dwords);

}  // namespace wavecheck::wave
