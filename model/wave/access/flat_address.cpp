#include "model/wave/access/flat_address.hpp"

#include "model/wave/alu/lane_function.hpp"
#include "model/wave/alu/rows.hpp"

namespace wavecheck::wave {
namespace {

constexpr Function kScaled = lane_function(
    [](i32 index, Constants bytes) {
      const i64 offset = i64{index} * static_cast<i32>(bytes.first);
      return Words{static_cast<u32>(offset), static_cast<u32>(offset >> 32)};
    },
    carry());

// Leaves the aperture itself where a lane names its own scratch. Another's is then nowhere.
constexpr Function kWithoutLane = lane_function([](u32 high, u32 lane) {
  return (high ^ kScratchAperture) >> 26 == 0 ? high ^ lane << 20 : high;
});

}  // namespace

Addresses flat_addresses(Lowering& lowering, Addresses::Form form, std::size_t index, u32 bytes) {
  using Form = Addresses::Form;
  Addresses addresses{.form = form, .offset = lowering.number("offset")};
  const isa::Operand& last = lowering.operand(lowering.operand_count() - 1);
  if (last.kind == isa::Operand::Kind::scalar)
    addresses.scalar = lowering.read_slots(last, form == Form::scratch ? 1 : 2);
  const isa::Operand& vector = lowering.operand(index);
  if (vector.text == "off") return addresses;

  addresses.low = lowering.read_rows(vector, vector.count);
  const bool scales = lowering.flag("scale_offset");
  if (vector.count == 2) {
    addresses.high = addresses.low + 1;
    if (form == Form::flat && lowering.target().lane_in_scratch_address())
      addresses.high = compute(lowering, kWithoutLane, {addresses.high, kLaneRow});
  } else if (scales || (form != Form::scratch && lowering.target().signed_lane_offsets())) {
    addresses.low = compute(lowering, kScaled, {addresses.low}, {scales ? bytes : 1});
    addresses.high = addresses.low + 1;
  }
  return addresses;
}

}  // namespace wavecheck::wave
