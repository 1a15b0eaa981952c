#include "model/check/sink.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wavecheck::check {

using finding::Finding;

Sink::Sink(Locate locate, Listener on_new_finding)
    : locate_(std::move(locate)), on_new_finding_(std::move(on_new_finding)) {}

void Sink::forget_code_addresses() {
  const std::scoped_lock lock(mutex_);
  by_addresses_.clear();
}

void Sink::report(const Fault& fault, const std::function<Description()>& describe) {
  const auto count = static_cast<wave::u64>(std::max(std::popcount(fault.lanes), 1));
  const std::vector<wave::u64> path = fault.site.path();
  const std::tuple key(fault.kind, path, fault.other_address);
  const std::scoped_lock lock(mutex_);
  if (const auto known = by_addresses_.find(key); known != by_addresses_.end()) {
    findings_[known->second].count += count;
    return;
  }

  Description description = describe();
  const wave::WaveId& wave = fault.site.wave;
  const auto lane = static_cast<wave::u32>(fault.lanes == 0 ? 0 : std::countr_zero(fault.lanes));
  Finding finding{
      .kind = fault.kind,
      .message = std::move(description.message),
      .location = locate_(path),
      .kernel = std::string(kernel_),
      .lane =
          finding::Lane{{wave.workgroup.x, wave.workgroup.y, wave.workgroup.z}, wave.wave, lane},
      .count = count};
  if (fault.other_address != 0)
    finding.notes.push_back({locate_({&fault.other_address, 1}), std::move(description.note)});
  by_addresses_.emplace(key, add(std::move(finding)));
}

void Sink::report_host(finding::Kind kind, std::string_view call, std::string message) {
  const std::scoped_lock lock(mutex_);
  add({.kind = kind,
       .message = std::move(message),
       .location = {.source = {.function = std::string(call)}}});
}

std::size_t Sink::add(Finding finding) {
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
