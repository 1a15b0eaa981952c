#include "model/check/undefined/inactive_lane.hpp"

#include <fmt/core.h>

#include <bit>

#include "model/check/common/access.hpp"
#include "model/check/undefined/garbage.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using finding::Symptom;
using wave::LaneMask;
using wave::UndefinedUse;

// The fault lies at the instruction that took the value, and `use` says where that went.
Sink::Description description_of(const memory::History& history, Symptom symptom,
                                 const std::string& effect, Sink::Remark use) {
  const std::string lane =
      history.read.empty() ? "a lane that" : fmt::format("lane {}, which", history.offset);
  return {.message = fmt::format("a value taken from {} is off{} {}", lane,
                                 history.read.empty() ? "" : ",", effect),
          .remarks = {std::move(use)},
          .symptom = symptom,
          .earlier_path = history.read,
          .earlier_kernel_entry = history.read_kernel_entry};
}

class MatrixFollower : public wave::InstructionObserver {
 public:
  explicit MatrixFollower(Sink& sink) : sink_(sink) {}

  // With no lane on, the compiler has only left out the branch around a short block.
  void instruction(const wave::Site& site, const wave::Note&, LaneMask exec) override {
    const int on = std::popcount(exec), all = site.operation.wave_size;
    if (on == all || on == 0) return;
    sink_.report({.kind = Kind::inactive_lane, .site = site, .lanes = exec}, [&] {
      return Sink::Description{
          .message =
              fmt::format("{} runs with {} of {} lanes on, but takes its operands from all of them",
                          site.operation.instruction.mnemonic, on, all)};
    });
  }

 private:
  Sink& sink_;
};

class InactiveLaneChecker : public wave::Observer {
 public:
  explicit InactiveLaneChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override {
    return {.definedness = true, .inactive_lanes = true};
  }

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    if (operation.effects.unit != wave::Unit::matrix) return nullptr;
    auto note = std::make_unique<wave::Note>();
    note->before = true;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<MatrixFollower>(setup_.sink);
  }

  void undefined_use(const wave::Site& site, const UndefinedUse& use) override {
    if (!memory::is_from_inactive_lane(use.origin)) return;
    setup_.sink.report({.kind = Kind::inactive_lane,
                        .site = site,
                        .lanes = use.lanes,
                        .variety = variety_of({use.origin, static_cast<u64>(use.kind)})},
                       [&] { return describe(site, use); });
  }

  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) override {
    const std::optional copy = CopyToHost::of(setup_, source, destination);
    if (!copy) return;
    for (const auto& [origin, remark] : garbage_in(*copy))
      if (memory::is_from_inactive_lane(origin))
        setup_.sink.report_host(
            Kind::inactive_lane, source.call,
            description_of(setup_.memory.origins().history(origin), Symptom::result,
                           "affects a result that reaches the host in " + copy->from.name, remark));
  }

 private:
  [[nodiscard]] Sink::Description describe(const wave::Site& site, const UndefinedUse& use) const {
    const memory::History history = setup_.memory.origins().history(use.origin);
    if (use.kind == UndefinedUse::Kind::host)
      return description_of(
          history, Symptom::result,
          "affects a result that reaches the host through " + use.allocation->name,
          shared_store(site, *use.allocation, use.offset));
    if (use.kind == UndefinedUse::Kind::branch)
      return description_of(history, Symptom::branch, "decides a branch",
                            {site.path(), "the branch is here"});
    return description_of(history, Symptom::address, "is part of an address",
                          {site.path(), "the address is used here"});
  }

  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_inactive_lane_checker(const CheckerSetup& setup) {
  return std::make_unique<InactiveLaneChecker>(setup);
}

}  // namespace wavecheck::check
