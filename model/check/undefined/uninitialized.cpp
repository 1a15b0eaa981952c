#include "model/check/undefined/uninitialized.hpp"

#include <fmt/core.h>

#include "model/check/common/access.hpp"
#include "model/check/undefined/garbage.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using finding::Space;
using finding::Symptom;
using finding::with_commas;
using memory::History;
using wave::UndefinedUse;
using Source = History::Source;

std::optional<Space> space_of(Source source) {
  switch (source) {
    case Source::registers: return Space::registers;
    case Source::scratch: return Space::scratch;
    case Source::lds: return Space::lds;
    case Source::allocation: return Space::global;
    case Source::inactive_lane:
    case Source::forgotten: break;
  }
  return std::nullopt;
}

std::string source_text(const History& history) {
  if (history.source == Source::registers) return "a register that was never set";
  const std::string memory = history.source == Source::allocation ? history.allocation
                             : history.source == Source::lds      ? "the workgroup's LDS"
                             : history.source == Source::scratch  ? "the lane's scratch"
                                                                  : "memory or a register";
  return "bytes of " + memory + " that were never written";
}

// Findings are told apart by their notes, so one fault always gets the same ones.
Sink::Description description_of(const History& history, Symptom symptom, std::string message) {
  const std::optional<Space> space = space_of(history.source);
  Sink::Description description{
      .message = std::move(message),
      .symptom = symptom,
      .undefined = {{space, history.allocation, history.kernel_entry, history.read}}};
  if (history.read.empty()) return description;
  description.remarks.push_back(
      {.path = history.read,
       .message = fmt::format("they are read here, the first time at offset {}",
                              with_commas(history.offset)),
       .access = {{.space = space.value_or(Space::global),
                   .buffer = history.allocation,
                   .offset = static_cast<i64>(history.offset)}},
       .kernel_entry = history.read_kernel_entry});
  return description;
}

// The fault lies where the value is computed, however it then travels.
Sink::Description reaching_host(const History& history, const std::string& how,
                                Sink::Remark arrival) {
  Sink::Description description = description_of(
      history, Symptom::result,
      fmt::format("a value computed from {} reaches the host {}", source_text(history), how));
  description.earlier_path = history.computation;
  description.earlier_kernel_entry = history.kernel_entry;
  description.remarks.push_back(std::move(arrival));
  return description;
}

class UninitializedChecker : public wave::Observer {
 public:
  explicit UninitializedChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override { return {.definedness = true}; }

  void undefined_use(const wave::Site& site, const UndefinedUse& use) override {
    if (memory::is_from_inactive_lane(use.origin)) return;
    const u64 buffer = use.allocation != nullptr ? use.allocation->address : 0;
    setup_.sink.report({.kind = Kind::uninitialized,
                        .site = site,
                        .lanes = use.lanes,
                        .variety = variety_of({use.origin, static_cast<u64>(use.kind), buffer})},
                       [&] { return describe(site, use); });
  }

  // Reports what kernels computed from undefined values, if it goes where the host can read it.
  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) override {
    const std::optional copy = CopyToHost::of(setup_, source, destination);
    if (!copy) return;
    for (const auto& [origin, remark] : garbage_in(*copy))
      if (!memory::is_from_inactive_lane(origin))
        setup_.sink.report_host(Kind::uninitialized, source.call,
                                reaching_host(setup_.memory.origins().history(origin),
                                              "in " + copy->from.name, remark));
  }

 private:
  [[nodiscard]] Sink::Description describe(const wave::Site& site, const UndefinedUse& use) const {
    const History history = setup_.memory.origins().history(use.origin);
    if (use.kind == UndefinedUse::Kind::host)
      return reaching_host(history, "through " + use.allocation->name,
                           shared_store(site, *use.allocation, use.offset));
    if (use.kind == UndefinedUse::Kind::branch)
      return description_of(history, Symptom::branch,
                            "a branch depends on " + source_text(history));
    Sink::Description description =
        description_of(history, Symptom::address, "an address depends on " + source_text(history));
    const std::span inputs = site.operation.address_inputs();
    if (!inputs.empty())
      description.wrong_value = {&site.operation, site.path(), {inputs.begin(), inputs.end()}};
    return description;
  }

  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_uninitialized_checker(const CheckerSetup& setup) {
  return std::make_unique<UninitializedChecker>(setup);
}

}  // namespace wavecheck::check
