#include "model/hip/state/leaks.hpp"

#include <fmt/core.h>

#include <map>

#include "model/check/common/access.hpp"
#include "model/finding/text.hpp"
#include "model/hip/state/process_state.hpp"
#include "model/memory/mappings.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {
namespace {

struct Leak {
  const std::vector<u64>* path;
  const runtime::Allocation* first;
  u64 count = 0, bytes = 0;
};

std::string message_of(const Leak& leak) {
  const std::string size = finding::bytes_text(leak.bytes);
  if (leak.count == 1)
    return fmt::format("{}, which has {}, is never freed", leak.first->name, size);
  return fmt::format("{} and {} from here are never freed; they have {} in all", leak.first->name,
                     finding::counted(leak.count - 1, "more allocation"), size);
}

}  // namespace

std::vector<u64> place_of_allocation(ProcessState& hip) {
  const runtime::System& system = hip.device().system();
  return system.checking.selection.contains(finding::Kind::leak) ? system.sink.host_path()
                                                                 : std::vector<u64>();
}

void report_leaks(ProcessState& hip) {
  if (!hip.has_device()) return;
  runtime::System& system = hip.device().system();
  std::map<u64, Leak> in_order;
  for (const auto& [address, buffer] : hip.buffers)
    if (!buffer.allocated_at.empty())
      in_order[buffer.id] = {&buffer.allocated_at, system.memory.starting_at(address)};
  u64 last = in_order.empty() ? 0 : in_order.rbegin()->first;
  for (const auto& [handle, physical] : hip.virtual_memory.physical)
    if (!physical.allocated_at.empty())
      in_order[++last] = {&physical.allocated_at, &physical.backing->allocation()};

  // A loop that has been unrolled has several paths for one line.
  std::vector<Leak> leaks;
  std::map<std::string, std::size_t> by_place;
  for (const auto& [number, one] : in_order) {
    const auto [entry, is_new] =
        by_place.try_emplace(identity_of(system.locate(*one.path)), leaks.size());
    Leak& leak = is_new ? leaks.emplace_back(one) : leaks[entry->second];
    ++leak.count;
    leak.bytes += one.first->size;
  }
  for (const Leak& leak : leaks)
    system.sink.report_host(
        finding::Kind::leak, "",
        {.message = message_of(leak),
         .access = check::access_at(wave::AccessKind::write, wave::Space::global, leak.first,
                                    leak.first->address, leak.first->size),
         .earlier_path = *leak.path});
}

}  // namespace wavecheck::hip
