#include "model/check/race/streams/transfers.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace wavecheck::check::race {

bool Transfer::add_row(const Transfer& row) {
  if (row.mark != mark || row.kind != kind || row.width != width || row.address < address + bytes ||
      row.call != call)
    return false;
  if (rows == 1) {
    pitch = row.address - address;
  } else if (row.address != row_at(rows)) {
    if (rows > rows_in_slice) return false;
    rows_in_slice = rows;
    slice_pitch = row.address - address;
  }
  ++rows;
  bytes = row.address + width - address;
  return true;
}

std::optional<u64> Transfer::first_byte_in(u64 start, u64 count) const {
  if (start + count <= address || address + bytes <= start) return std::nullopt;
  if (start <= address) return address;
  const u64 offset = start - address;
  u64 row = offset / slice_pitch * rows_in_slice +
            std::min(offset % slice_pitch / pitch, rows_in_slice - 1);
  if (row_at(row) + width <= start) ++row;
  if (row_at(row) >= start + count) return std::nullopt;
  return std::max(start, row_at(row));
}

bool Transfer::covers(const Transfer& other) const {
  const auto shape = [](const Transfer& each) {
    return std::tuple(each.address, each.bytes, each.width, each.pitch, each.rows_in_slice,
                      each.slice_pitch);
  };
  if (rows != 1) return shape(*this) == shape(other);
  return address <= other.address && other.address + other.bytes <= address + bytes;
}

bool Transfers::add_row(const Transfer& row, const memory::Allocation& allocation) {
  return std::ranges::any_of(open_, [&](Transfer& open) {
    return allocation.holds(open.address, 1) && open.add_row(row);
  });
}

void Transfers::add(Transfer transfer) {
  // The rows of a copy's source and destination come alternately.
  constexpr std::size_t kMostOpen = 2;
  if (open_.size() == kMostOpen) {
    insert(std::move(open_.front()));
    open_.erase(open_.begin());
  }
  open_.push_back(std::move(transfer));
}

void Transfers::close() {
  for (Transfer& transfer : open_) insert(std::move(transfer));
  open_.clear();
}

void Transfers::insert(Transfer transfer) {
  const Key key{transfer.kind != AccessKind::read, static_cast<int>(std::bit_width(transfer.bytes)),
                transfer.address, transfer.mark->work.stream};
  for (auto [at, end] = closed_.equal_range(key); at != end;)
    at = transfer.covers(at->second) ? closed_.erase(at) : std::next(at);
  size_classes_[key.writes ? 1 : 0] |= u64{1} << key.size_class;
  closed_.emplace(key, std::move(transfer));
}

template <class Action>
bool Transfers::for_each_class(bool with_reads, const Action& action) const {
  for (const bool writes : {true, false})
    for (u64 left = writes || with_reads ? size_classes_[writes ? 1 : 0] : 0; left != 0;
         left &= left - 1)
      if (action(writes, std::countr_zero(left))) return true;
  return false;
}

bool Transfers::find(AccessKind kind, u64 address, u64 bytes, const Visit& visit) const {
  return for_each_class(kind != AccessKind::read, [&](bool writes, int size_class) {
    const u64 lowest = address - std::min(address, u64{1} << size_class);
    const Key end{writes, size_class, address + bytes};
    for (auto at = closed_.lower_bound({writes, size_class, lowest});
         at != closed_.end() && at->first < end; ++at)
      if (at->second.first_byte_in(address, bytes) && visit(at->second)) return true;
    return false;
  });
}

void Transfers::forget(const memory::Allocation& allocation) {
  close();
  for_each_class(true, [&](bool writes, int size_class) {
    closed_.erase(closed_.lower_bound({writes, size_class, allocation.address}),
                  closed_.lower_bound({writes, size_class, allocation.address + allocation.size}));
    return false;
  });
}

}  // namespace wavecheck::check::race
