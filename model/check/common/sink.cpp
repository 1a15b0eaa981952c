#include "model/check/common/sink.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wavecheck::check {

using finding::Finding;

Sink::Sink(Locate locate, Listener on_new_finding, finding::Filter filter)
    : locate_(std::move(locate)),
      on_new_finding_(std::move(on_new_finding)),
      filter_(std::move(filter)) {}

void Sink::forget_code_addresses() {
  const std::scoped_lock lock(mutex_);
  by_addresses_.clear();
}

finding::Location Sink::locate(std::span<const u64> path, std::string_view call) const {
  finding::Location location = locate_(path);
  if (path.empty() && location.symbol.empty()) location.source.function = call;
  return location;
}

void Sink::count_or_add(const Fault& fault, const std::function<Finding()>& make) {
  const auto count = static_cast<u64>(std::max(std::popcount(fault.lanes), 1));
  const std::tuple key(fault.kind, fault.site.path(), fault.other_address, fault.variety);
  const std::scoped_lock lock(mutex_);
  if (const auto known = by_addresses_.find(key); known != by_addresses_.end()) {
    findings_[known->second].count += count;
    return;
  }
  Finding finding = make();
  finding.count = count;
  by_addresses_.emplace(key, add(std::move(finding)));
}

void Sink::report(const Fault& fault, const std::function<Description()>& describe) {
  const auto make = [&] {
    Description description = describe();
    const auto [workgroup, wave] = fault.site.wave;
    const auto lane = static_cast<u32>(fault.lanes == 0 ? 0 : std::countr_zero(fault.lanes));
    if (fault.other_address != 0)
      description.remarks.insert(description.remarks.begin(),
                                 {{fault.other_address}, std::move(description.note)});
    Finding finding = finding_of({.kind = fault.kind,
                                  .path = fault.site.path(),
                                  .message = std::move(description.message),
                                  .remarks = std::move(description.remarks)});
    finding.kernel = kernel_;
    finding.lane = finding::Lane{{workgroup.x, workgroup.y, workgroup.z}, wave, lane};
    return finding;
  };
  count_or_add(fault, std::cref(make));
}

Finding Sink::finding_of(PastFault fault, std::string_view call) const {
  Finding finding{.kind = fault.kind,
                  .message = std::move(fault.message),
                  .location = locate(fault.path, call)};
  if (fault.kernel_entry != 0) finding.kernel = locate({&fault.kernel_entry, 1}).symbol;
  for (Remark& remark : fault.remarks)
    finding.notes.push_back({locate(remark.path, call), std::move(remark.message)});
  return finding;
}

void Sink::report_past(const Fault& now, const std::function<PastFault()>& describe) {
  count_or_add(now, [&] { return finding_of(describe()); });
}

void Sink::report_past(PastFault fault, std::string_view call) {
  const std::scoped_lock lock(mutex_);
  add(finding_of(std::move(fault), call));
}

void Sink::report_host(Finding finding) {
  const std::scoped_lock lock(mutex_);
  finding.location = locate({}, finding.call);
  if (finding::Location& location = finding.location; !location.symbol.empty()) {
    location.instruction = finding.call;
    finding.message = location.instruction + ": " + finding.message;
  }
  add(std::move(finding));
}

std::size_t Sink::add(Finding finding) {
  filter_.apply(finding);
  const auto [entry, is_new] = by_identity_.emplace(identity_of(finding), findings_.size());
  if (is_new) {
    findings_.push_back(std::move(finding));
    if (on_new_finding_) on_new_finding_(findings_.back());
  } else {
    findings_[entry->second].count += finding.count;
  }
  return entry->second;
}

std::vector<Finding> Sink::findings() const {
  const std::scoped_lock lock(mutex_);
  return findings_;
}

std::vector<Finding> Sink::take_findings() {
  const std::scoped_lock lock(mutex_);
  by_identity_.clear();
  by_addresses_.clear();
  return std::exchange(findings_, {});
}

}  // namespace wavecheck::check
