// gfx1250's Tensor Data Mover. Its instructions act once for the wave, whatever EXEC is.
#include <algorithm>
#include <optional>
#include <stdexcept>

#include "model/target/unsupported.hpp"
#include "model/wave/access/declare.hpp"
#include "model/wave/access/tensor_transfer.hpp"
#include "model/wave/interface/cluster.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

using layout::kTdmGroupStarts;
using layout::TdmDirection;
using layout::TdmTransfer;
using Words = std::array<u32, layout::kTdmWords>;

constexpr std::size_t kGroups = kTdmGroupStarts.size() - 1;

u32 dwords_of_group(std::size_t group) {
  return static_cast<u32>(kTdmGroupStarts[group + 1] - kTdmGroupStarts[group]);
}

// From the registers or their shadow. The step's sources are the groups; an absent one is zeros.
Words descriptor_in(const std::array<u32, kSlots>& slots, const Step* step) {
  Words words{};
  for (std::size_t group = 0; group < kGroups; ++group)
    if (step->src[group] != kZeroSlots)
      std::copy_n(&slots[step->src[group]], dwords_of_group(group), &words[kTdmGroupStarts[group]]);
  return words;
}

// Without what lies beyond the tile's rank; nothing if the descriptor is refused.
std::optional<TdmTransfer> meaning_of(const Words& words) {
  try {
    TdmTransfer transfer = decode(layout::TdmDescriptor(words));
    for (std::size_t d = transfer.rank(); d < TdmTransfer::kMostRank; ++d)
      transfer.tensor[d] = transfer.strides[d] = 0;
    return transfer;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

// Compilers leave registers unwritten where a field is unused, so only those bits count that
// change the transfer.
const Step* check_descriptor(Wave& wave, const Step* step) {
  const Words undefined = descriptor_in(wave.shadow->slots, step);
  if (undefined == Words{}) return step + 1;
  Words cleared = descriptor_in(wave.slots, step);
  Words filled = cleared;
  for (std::size_t i = 0; i < undefined.size(); ++i) {
    cleared[i] &= ~undefined[i];
    filled[i] |= undefined[i];
  }
  if (meaning_of(cleared) != meaning_of(filled))
    report_undefined(wave, step, {UndefinedUse::Kind::address, 1});
  return step + 1;
}

// Each workgroup of a multicast gets the tile by its own instruction, as from an ordinary load.
void check_multicast(const Wave& wave, u64 mask) {
  const PreparedLaunch& launch = *wave.worker->launch;
  if (mask > 1 && !has_clusters(launch))
    throw std::invalid_argument("it asks for a multicast, but the launch has no clusters");
  if (!multicast_serves(launch, wave.id.workgroup, mask))
    throw std::invalid_argument(kMulticastWithoutSelf);
}

template <TdmDirection Direction>
const Step* move_tensor(Wave& wave, const Step* step) {
  // Far beyond any LDS. A stray descriptor could otherwise keep the host busy for hours.
  constexpr u64 kMostBytes = u64{16} << 20;
  try {
    const TdmTransfer transfer = decode(layout::TdmDescriptor(descriptor_in(wave.slots, step)));
    if (Direction == TdmDirection::load) check_multicast(wave, transfer.workgroup_mask);
    if (lds_end(transfer, Direction) > transfer.lds_address + kMostBytes)
      not_modelled("a tile that spans more than 16 MiB of LDS");
    transfer_tensor(wave, step, transfer, Direction);
  } catch (const std::invalid_argument& refusal) {
    stop_wave(wave, step, WaveStopped::Cause::unsupported,
              std::string("the descriptor is invalid: ") + refusal.what());
  } catch (const Unsupported& gap) {
    stop_wave(wave, step, WaveStopped::Cause::unsupported, gap.what());
  }
  return step + 1;
}

template <TdmDirection Direction>
void lower_tensor(Lowering& lowering) {
  constexpr bool kLoads = Direction == TdmDirection::load;
  declare_access(lowering, kLoads ? Addressing::tensor : Addressing::lds, AccessKind::read);
  declare_access(lowering, kLoads ? Addressing::lds : Addressing::tensor, AccessKind::write);
  declare_queue(lowering, WaitQueue::tensor);
  std::array<Slot, kGroups> groups{kZeroSlots, kZeroSlots, kZeroSlots, kZeroSlots};
  for (std::size_t group = 0; group < std::min(kGroups, lowering.operand_count()); ++group)
    if (const isa::Operand& operand = lowering.operand(group); operand.text != "null")
      groups[group] = lowering.read_slots(operand, dwords_of_group(group));
  lowering.may_stop_at("a tensor descriptor is invalid, or spans over 16 MiB of LDS");
  lowering.track({.run = check_descriptor, .src = groups});
  lowering.emit({.run = move_tensor<Direction>, .src = groups});
}

}  // namespace

void add_tensor_memory(InstructionSet& set) {
  set.add("tensor_load_to_lds", lower_tensor<TdmDirection::load>);
  set.add("tensor_store_from_lds", lower_tensor<TdmDirection::store>);
}

}  // namespace wavecheck::wave
