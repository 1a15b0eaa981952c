#include "model/check/undefined/uninitialized.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "model/finding/text.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using finding::with_commas;
using memory::History;
using memory::Origin;
using wave::UndefinedUse;

std::string source_text(const History& history) {
  if (history.memory.empty()) return "a register that was never set";
  return "bytes of " + history.memory + " that were never written";
}

// Findings are told apart by their notes, so one fault always gets the same ones.
std::vector<Sink::Remark> remarks_on_read(const History& history) {
  if (history.read.empty()) return {};
  return {{history.read, fmt::format("they are read here, the first time at offset {}",
                                     with_commas(history.offset))}};
}

std::string place_text(const memory::Allocation& allocation, u64 offset) {
  return fmt::format("offset {} of {}", with_commas(offset), allocation.name);
}

// The fault lies where the value is computed, however it then travels.
Sink::PastFault reaching_host(const History& history, const std::string& how,
                              Sink::Remark arrival) {
  Sink::PastFault fault{.kind = Kind::uninitialized,
                        .path = history.computation.empty() ? arrival.path : history.computation,
                        .kernel_entry = history.kernel_entry,
                        .message = fmt::format("a value computed from {} reaches the host {}",
                                               source_text(history), how),
                        .remarks = remarks_on_read(history)};
  fault.remarks.push_back(std::move(arrival));
  return fault;
}

class UninitializedChecker : public wave::Observer {
 public:
  explicit UninitializedChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override { return {.definedness = true}; }

  void launch_begins(const wave::PreparedLaunch& launch) override {
    entry_ = launch.entry;
    if (finding::matches("rocprim::*detail", setup_.sink.kernel())) rocprim_entries_.insert(entry_);
  }

  void undefined_use(const wave::Site& site, const UndefinedUse& use) override {
    const auto history = [&] { return setup_.memory.origins().history(use.origin); };
    if (!rocprim_entries_.empty() && is_unset_item_of_rocprim(history())) return;
    const Sink::Fault fault{
        .kind = Kind::uninitialized, .site = site, .lanes = use.lanes, .variety = use.origin};
    if (use.kind == UndefinedUse::Kind::host)
      return setup_.sink.report_past(fault, [&] {
        return reaching_host(
            history(), "through " + use.allocation->name,
            {site.path(), "it is stored here, at " + place_text(*use.allocation, use.offset)});
      });
    setup_.sink.report(fault, [&] {
      const History known = history();
      return Sink::Description{
          .message = fmt::format("{} depends on {}",
                                 use.kind == UndefinedUse::Kind::branch ? "a branch" : "an address",
                                 source_text(known)),
          .remarks = remarks_on_read(known)};
    });
  }

 private:
  // rocPRIM leaves the items past the end of a partial tile unset, and lets them choose what does
  // not matter: its radix sort adds zero to the counters of their digits.
  [[nodiscard]] bool is_unset_item_of_rocprim(const History& history) const {
    const bool local = history.memory.empty() || history.memory == "the lane's scratch";
    return local &&
           rocprim_entries_.contains(history.kernel_entry != 0 ? history.kernel_entry : entry_);
  }

  CheckerSetup setup_;
  u64 entry_ = 0;
  std::set<u64> rocprim_entries_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_uninitialized_checker(const CheckerSetup& setup) {
  return std::make_unique<UninitializedChecker>(setup);
}

void check_copy_to_host(const CheckerSetup& setup, u64 destination, u64 source, u64 bytes,
                        std::string_view call) {
  const memory::Allocation* from = setup.memory.find(source);
  const memory::Allocation* to = setup.memory.find(destination);
  if (from == nullptr || from->shadow == nullptr || (to != nullptr && to->shadow != nullptr))
    return;

  struct Bytes {
    u64 first;
    u64 count = 0;
  };
  std::map<Origin, Bytes> found;
  const u64 end = source - from->address + bytes;
  for (u64 at = end - bytes; (at = from->shadow->find_computed(at, end)) != end; ++at)
    ++found.try_emplace(from->shadow->origin(at, 1), at).first->second.count;
  for (const auto& [origin, its] : found)
    setup.sink.report_past(
        reaching_host(setup.memory.origins().history(origin), "in " + from->name,
                      {{},
                       fmt::format("{} copies {} of it, the first from {}", call,
                                   finding::bytes_text(its.count), place_text(*from, its.first))}),
        call);
}

}  // namespace wavecheck::check
