// The copies and fills that may still race with later work.
#pragma once

#include <array>
#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/check/common/work_order.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

using wave::AccessKind;

// One side of a copy or a fill. The rows of a 2D or 3D one come one by one, and are gathered here.
struct Transfer {
  u64 address;
  u64 bytes;  // from the first to the last
  AccessKind kind;
  std::shared_ptr<const Mark> mark;
  std::string call;
  std::vector<u64> path;  // of that call, as Sink::host_path

  u64 width = bytes;
  u64 rows = 1;  // of all slices
  u64 pitch = bytes;
  u64 rows_in_slice = ~u64{0}, slice_pitch = ~u64{0};  // until there is a second slice

  // False unless the row continues the pattern.
  bool add_row(const Transfer& row);
  // Its first byte in this range, if it has one there.
  [[nodiscard]] std::optional<u64> first_byte_in(u64 start, u64 count) const;
  // Whether it has every byte that the other has.
  [[nodiscard]] bool covers(const Transfer& other) const;

 private:
  [[nodiscard]] u64 row_at(u64 index) const {
    return address + index / rows_in_slice * slice_pitch + index % rows_in_slice * pitch;
  }
};

// Finds transfers by their addresses. One that covers an earlier one of its stream takes its place,
// since all that races with the earlier one races with it too.
class Transfers {
 public:
  // Returns true to end the search.
  using Visit = std::function<bool(const Transfer&)>;

  // Returns false, and changes nothing, unless it continues a 2D or 3D transfer in this allocation.
  bool add_row(const Transfer& row, const memory::Allocation& allocation);
  void add(Transfer transfer);
  // The one that was added last, if it is still open for more rows.
  [[nodiscard]] const Transfer* latest() const { return open_.empty() ? nullptr : &open_.back(); }
  // No more rows will come. Only transfers that have been closed are found.
  void close();

  // Visits those that conflict with such an access, and returns whether `visit` ended the search.
  // Any thread may call it.
  bool find(AccessKind kind, u64 address, u64 bytes, const Visit& visit) const;

  void forget(const memory::Allocation& allocation);
  void clear() { *this = {}; }

 private:
  struct Key {
    bool writes;
    int size_class;  // its bytes are fewer than two to this power
    u64 address;
    StreamId stream = 0;

    auto operator<=>(const Key&) const = default;
  };

  void insert(Transfer transfer);
  template <class Action>
  bool for_each_class(bool with_reads, const Action& action) const;

  std::vector<Transfer> open_;
  std::multimap<Key, Transfer> closed_;
  std::array<u64, 2> size_classes_{};  // a bit for each that is in use: of reads, and of writes
};

}  // namespace wavecheck::check::race
