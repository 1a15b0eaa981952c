// What the addressing modes share: finding the memory that each lane's address falls into.
#pragma once

#include "model/wave/access/locate.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// Lane i is at base + (high[i] : low[i]).
struct LaneAddresses {
  u64 base;
  const u32* low;
  const u32* high;

  [[nodiscard]] u64 of(u32 lane) const { return base + (low[lane] | u64{high[lane]} << 32); }
};

using Form = Addresses::Form;

// One lane at a time, adding to what `located` holds. Right for any addresses.
void resolve_each(Wave& wave, const Step* step, Form form, LaneAddresses addresses, LaneMask lanes,
                  AccessShape shape);

// The whole wave at once, if all of `lanes` fall into the memory that the first one does.
// Otherwise it calls resolve_each. Lanes that are active but not in `lanes` will read zeros.
// `form` is global or scratch.
using Resolve = void(Wave&, const Step*, LaneAddresses, LaneMask lanes, AccessShape);
Resolve* resolver_for(Form form, const Lowering& lowering);

// Observers hear of a load or an atomic as soon as it is located, but of a store only with its
// data.
void emit_store_report(Lowering& lowering, Row source);

inline void forget_located(Located& located) {
  located.group_count = 0;
  located.whole = false;
  located.run = nullptr;
}

// Declares the access, and emits the step that locates it, between those that check its address
// and report it.
struct AddressParts {
  Addressing addressing;
  i64 offset;
  std::vector<Row> rows;
  std::vector<std::pair<Slot, u32>> scalars;  // first slot and count
};
void emit_locating_step(Lowering& lowering, const Step& step, const AddressParts& parts,
                        AccessKind kind);

}  // namespace wavecheck::wave
