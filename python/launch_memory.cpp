#include "python/launch_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "model/memory/memory_shadow.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::python {
namespace {

using Bytes = std::vector<std::byte>;

// So much of a tensor of 64-bit elements is searched for pointers.
constexpr u64 kLargestTableBytes = 512 << 10;

u64 word_at(const std::byte* place) {
  u64 word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

bool covers(const Footprint& footprint, const memory::Allocation& allocation) {
  return !footprint.has_gaps() && footprint.end() - footprint.begin() == allocation.size;
}

}  // namespace

std::string element_text(const std::vector<Operand>& operands, const finding::Access& access) {
  const Operand* nearest = nullptr;
  u64 least = ~u64{0}, address = 0;
  for (const Operand& operand : operands) {
    if (access.space != finding::Space::global || operand.buffer != access.buffer) continue;
    address = operand.buffer_address + static_cast<u64>(access.offset);
    const Footprint footprint(operand.view);
    // A byte in no view most likely overran the one that begins last before it.
    const u64 distance = footprint.run_from(address) != 0 ? 0
                         : address >= footprint.begin()   ? address - footprint.begin() + 1
                                                          : ~u64{0} - 1;
    if (distance >= least) continue;
    least = distance;
    nearest = &operand;
  }
  if (nearest == nullptr) return {};
  return fmt::format("{0}{1}, where {0} has the shape {2}", nearest->name,
                     nearest->view.index_text(address), nearest->view.shape_text());
}

LaunchMemory::LaunchMemory(runtime::Device& device, const Json& request)
    : device_(device), request_(request), kernel_(request.at("kernel")) {
  for (const Json& array : request.at("lent")) lend(array);
  for (const Json& argument : request.at("arguments")) {
    if (!argument.contains("view")) continue;
    TensorView view = view_of(argument.at("view"));
    view.address = address_of(argument);
    if (const memory::Allocation* allocation = device.find(Footprint(view).begin()))
      operands_.push_back({argument.at("name"), view, allocation->name, allocation->address});
  }
  name_storages();
}

LaunchMemory::~LaunchMemory() {
  for (const u64 address : lent_) device_.discard(address);
  for (const u64 address : renamed_) {
    const auto first = std::ranges::find(operands_, address, &Operand::buffer_address);
    device_.rename(address, kernel_ + "'s " + first->name);
  }
}

void LaunchMemory::lend(const Json& array) {
  const std::span<std::byte> bytes = host_bytes(array);
  if (array.at("is_shared")) {
    device_.register_host_memory(bytes.data(), bytes.size(), array.at("name"),
                                 array.at("writable"));
    return lent_.push_back(array.at("address"));
  }
  const memory::Allocation& allocation = device_.adopt(bytes, array.at("name"), false);
  lent_.push_back(allocation.address);
  if (allocation.shadow == nullptr) return;
  for (const Json& range : array.at("defined"))
    allocation.shadow->define_for_host(range.at(0), range.at(1));
}

void LaunchMemory::name_storages() {
  std::map<u64, std::string> names;
  std::set<u64> covered;
  for (const Operand& operand : operands_) {
    if (std::ranges::count(lent_, operand.buffer_address) != 0) continue;
    std::string& name = names[operand.buffer_address];
    name += (name.empty() ? "" : " and ") + operand.name;
    if (covers(Footprint(operand.view), *device_.find(operand.buffer_address)))
      covered.insert(operand.buffer_address);
  }
  for (const auto& [address, name] : names) {
    device_.rename(address, covered.contains(address) ? name : "the storage of " + name);
    renamed_.push_back(address);
  }
  for (Operand& operand : operands_) operand.buffer = device_.find(operand.buffer_address)->name;
}

u64 LaunchMemory::address_of(const Json& argument) const {
  const u64 base = argument.contains("lent") ? lent_.at(argument.at("lent")) : 0;
  return base + argument.at("address").get<u64>();
}

Bytes LaunchMemory::packed_for(const runtime::Kernel& kernel) const {
  const Json& arguments = request_.at("arguments");
  const std::vector<isa::Argument>& places = kernel.info.arguments;
  const auto fits = [](const isa::Argument& place, const Json& argument) {
    return place.size == argument.at("bytes").size();
  };
  if (!std::equal(places.begin(), places.end(), arguments.begin(), arguments.end(), fits))
    throw Unsupported("the way in which this Triton passes the arguments of " +
                      kernel.display_name);

  Bytes packed(kernel.info.explicit_bytes());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Json& argument = arguments[i];
    std::byte* const place = &packed[places[i].offset];
    std::memcpy(place, argument.at("bytes").get<Bytes>().data(), places[i].size);
    if (!argument.contains("address")) continue;
    std::byte* const pointer = place + argument.at("pointer_at").get<std::size_t>();
    const u64 address = word_at(pointer) + address_of(argument);
    std::memcpy(pointer, &address, sizeof address);
  }
  return packed;
}

// Whether the kernel gets a pointer without a view: as an argument, or in a table.
bool LaunchMemory::is_pointed_into(const memory::Allocation& allocation) const {
  const auto is_inside = [&](u64 address) { return allocation.holds(address, 1); };
  for (const Json& argument : request_.at("arguments")) {
    if (argument.contains("view")) continue;
    const auto bytes = argument.at("bytes").get<Bytes>();
    if (argument.contains("address")
            ? is_inside(address_of(argument))
            : bytes.size() == sizeof(u64) && is_inside(word_at(bytes.data())))
      return true;
  }
  return std::ranges::any_of(operands_, [&](const Operand& table) {
    if (table.view.item_bytes != sizeof(u64)) return false;
    const Footprint footprint(table.view);
    const std::byte* data =
        device_.find(table.buffer_address)->data + (footprint.begin() - table.buffer_address);
    const u64 bytes = std::min(footprint.end() - footprint.begin(), kLargestTableBytes);
    for (u64 offset = 0; offset + sizeof(u64) <= bytes; offset += sizeof(u64))
      if (is_inside(word_at(data + offset))) return true;
    return false;
  });
}

ViewChecker::Writable LaunchMemory::writable() const {
  ViewChecker::Writable views;
  for (const Operand& operand : operands_) views[operand.buffer_address].emplace_back(operand.view);
  std::erase_if(views, [&](const auto& entry) {
    const memory::Allocation& allocation = *device_.find(entry.first);
    const auto is_whole = [&](const Footprint& view) { return covers(view, allocation); };
    return allocation.kind == memory::MemoryKind::registered ||
           std::ranges::any_of(entry.second, is_whole) || is_pointed_into(allocation);
  });
  return views;
}

}  // namespace wavecheck::python
