#include "model/check/common/sink.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace wavecheck::check {
namespace {

using finding::Finding;

bool is_hosts(const std::vector<u64>& path) { return path.empty() || path[0] == Sink::kHost; }

// Each such access is reported, with just the lanes that it spoils. That is not so for a race.
bool is_stray(finding::Kind kind) {
  return kind == finding::Kind::out_of_bounds || kind == finding::Kind::use_after_free;
}

// Puts the host's frames around a stack that is all a library's.
void continue_stack(finding::Location& location, const finding::Location& launch) {
  if (!location.source.in_library) return;
  std::vector<finding::Frame>& inner = location.callees;
  inner.push_back(std::exchange(location.source, launch.source));
  inner.insert(inner.end(), location.callers.begin(), location.callers.end());
  inner.insert(inner.end(), launch.callees.begin(), launch.callees.end());
  location.callers = launch.callers;
}

}  // namespace

Sink::Sink(Locate locate, Listener on_new_finding, finding::Filter filter, TraceHost trace_host)
    : locate_(std::move(locate)),
      on_new_finding_(std::move(on_new_finding)),
      filter_(std::move(filter)),
      trace_host_(std::move(trace_host)) {}

void Sink::begin_launch(std::string_view kernel) {
  const std::scoped_lock lock(mutex_);
  kernel_ = kernel;
  launch_has_ended_ = false;
  consequences_.begin_launch();
}

void Sink::end_launch() {
  const std::scoped_lock lock(mutex_);
  launch_has_ended_ = true;
  release_held();
}

void Sink::release_held() {
  std::vector<Held> all = std::exchange(held_, {});
  for (const bool yielding : {false, true})
    for (Held& held : all)
      if (held.yields_to_others == yielding) release(held);
}

void Sink::release(Held& held) {
  Fate& fate = held.fate->second;
  if (consequences_.loads_wrong_value(held.load)) {
    fate = {Fate::State::consequence};
    return;
  }
  const bool is_of_this_launch = locate_at_launch(held);
  if (held.yields_to_others && is_reported_otherwise(held.finding))
    fate = {Fate::State::consequence};
  else
    fate = {Fate::State::kept, add(std::move(held.finding)), fate.wrong_lanes};
  if (is_of_this_launch) by_key_.erase(held.fate);  // the next one may come from another line
}

bool Sink::is_reported_otherwise(const Finding& finding) const {
  Finding certain = finding;
  certain.symptom = finding::Symptom::none;
  const auto known = by_identity_.find(identity_of(certain));
  return known != by_identity_.end() && findings_[known->second].message != finding.message;
}

// Returns false, and changes nothing, unless the host's stack is the only one with a user's frame.
bool Sink::locate_at_launch(Held& held) {
  Finding& finding = held.finding;
  if (finding.suppressed || !finding.location.source.in_library) return false;
  const finding::Location launch = locate({});
  if (launch.source.file.empty() || launch.source.in_library) return false;
  continue_stack(finding.location, launch);
  for (const std::size_t note : held.notes_of_launch)
    continue_stack(finding.notes[note].location, launch);
  filter_.apply(finding);
  return true;
}

void Sink::forget_code_addresses() {
  const std::scoped_lock lock(mutex_);
  by_key_.clear();
  locations_.clear();
  consequences_ = {};
}

bool Sink::report(const Fault& fault, const std::function<Description()>& describe) {
  const std::span<const u64> calls = fault.site.calls;
  const std::scoped_lock lock(mutex_);
  key_ = {static_cast<u64>(fault.kind), fault.site.operation.address, fault.other_address,
          fault.variety, std::bit_cast<u64>(kernel_.data())};
  for (const u64 call : calls.first(std::min(calls.size(), wave::Site::kMostCalls)))
    key_.push_back(call);
  auto [entry, is_new] = by_key_.try_emplace(key_);
  Fate& fate = entry->second;
  // An access that went astray for an earlier fault may now do so in lanes which that has spared.
  is_new = is_new || (fate.state == Fate::State::wrong_address &&
                      !consequences_.has_wrong_address(fault.site.path(), fault.lanes));
  if (is_new) add_new(entry, fault, describe());
  if (fate.wrong_lanes != nullptr) *fate.wrong_lanes |= fault.lanes;
  if (fate.state == Fate::State::consequence || fate.state == Fate::State::wrong_address)
    return true;
  Finding& finding =
      fate.state == Fate::State::held ? held_[fate.position].finding : findings_[fate.position];
  if (!is_new) finding.count += static_cast<u64>(std::max(std::popcount(fault.lanes), 1));
  const bool is_seen = !finding.suppressed;
  if (launch_has_ended_) release_held();  // a hang is reported after its launch
  return is_seen;
}

void Sink::add_new(Fates::iterator entry, const Fault& fault, Description description) {
  Fate& fate = entry->second;
  const std::vector<u64> path = fault.site.path();
  fate = {Fate::State::consequence};
  if (is_consequence(description)) return;
  fate = {Fate::State::wrong_address};
  if (description.access && !description.undefined &&
      consequences_.has_wrong_address(path, fault.lanes))
    return;
  if (fault.other_address != 0) {
    Remark other{path, std::move(description.note)};
    other.path[0] = fault.other_address;
    description.remarks.insert(description.remarks.begin(), std::move(other));
  }
  Finding finding = finding_of(fault.kind, path, {}, description);
  finding.count = static_cast<u64>(std::max(std::popcount(fault.lanes), 1));
  if (description.earlier_path.empty()) {
    const auto [workgroup, wave] = fault.site.wave;
    const auto lane = static_cast<u32>(fault.lanes == 0 ? 0 : std::countr_zero(fault.lanes));
    finding.lane = finding::Lane{{workgroup.x, workgroup.y, workgroup.z}, wave, lane};
  }
  filter_.apply(finding);
  // Only an error that the user sees may stand for others, so that no run passes for it.
  if (!finding.suppressed && severity_of(finding) == finding::Severity::error) {
    if (description.wrong_value)
      fate.wrong_lanes = &consequences_.add(*description.wrong_value, is_stray(fault.kind));
    if (fault.kind == finding::Kind::missing_wait && fault.other_address != 0)
      consequences_.add_missing_wait(identity_of(finding.notes[0].location));
  }
  Held held{.load = description.undefined ? description.undefined->load : std::vector<u64>(),
            .fate = entry,
            .yields_to_others = description.yields_to_others};
  if (held.load.empty() && !held.yields_to_others &&
      (finding.suppressed || !finding.location.source.in_library)) {
    fate = {Fate::State::kept, add(std::move(finding)), fate.wrong_lanes};
    return;
  }
  held.finding = std::move(finding);
  for (std::size_t i = 0; i < description.remarks.size(); ++i)
    if (description.remarks[i].kernel_entry == 0) held.notes_of_launch.push_back(i);
  fate = {Fate::State::held, held_.size(), fate.wrong_lanes};
  held_.push_back(std::move(held));
}

void Sink::report_host(finding::Kind kind, std::string_view call, const Description& description,
                       std::string_view error) {
  const std::scoped_lock lock(mutex_);
  if (is_consequence(description)) return;
  Finding finding = finding_of(kind, {}, call, description);
  finding.error = error;
  if (!finding.call.empty() && !finding.location.symbol.empty()) {
    finding.location.instruction = call;
    finding.message = fmt::format("{}: {}", call, finding.message);
  }
  filter_.apply(finding);
  add(std::move(finding));
}

finding::Location Sink::location_of(const std::vector<u64>& path) {
  const std::scoped_lock lock(mutex_);
  return locate(path);
}

std::vector<u64> Sink::host_path() const {
  std::vector<u64> path = trace_host_ ? trace_host_() : std::vector<u64>();
  path.insert(path.begin(), kHost);
  return path;
}

bool Sink::is_consequence(const Description& description) {
  if (const std::optional<Undefined>& value = description.undefined)
    return consequences_.loads_wrong_value(value->load) ||
           consequences_.has_wrong_address(value->load);
  if (description.access && consequences_.has_wrong_address(description.earlier_path)) return true;
  return std::ranges::any_of(description.remarks, [&](const Remark& other) {
    return (other.access && consequences_.has_wrong_address(other.path)) ||
           (other.lacks_wait && consequences_.lacks_wait(identity_of(locate(other.path))));
  });
}

finding::Location Sink::locate(const std::vector<u64>& path, std::string_view call) {
  if (is_hosts(path)) {
    finding::Location location = locate_(path);
    if (location.symbol.empty()) location.source.function = call;
    return location;
  }
  const auto [entry, is_new] = locations_.try_emplace(path);
  if (is_new) entry->second = locate_(path);
  return entry->second;
}

std::string Sink::kernel_at(u64 entry) {
  return entry == 0 ? std::string(kernel_) : locate({entry}).symbol;
}

Finding Sink::finding_of(finding::Kind kind, const std::vector<u64>& path, std::string_view call,
                         const Description& description) {
  const std::vector<u64>& place =
      description.earlier_path.empty() ? path : description.earlier_path;
  Finding finding{.kind = kind,
                  .message = description.message,
                  .location = locate(place, call),
                  .kernel = is_hosts(place) ? "" : kernel_at(description.earlier_kernel_entry),
                  .access = description.access,
                  .call = std::string(is_hosts(place) ? call : ""),
                  .symptom = description.symptom};
  if (const std::optional<Undefined>& value = description.undefined)
    finding.undefined = {value->space, value->buffer, kernel_at(value->kernel_entry)};
  for (const Remark& remark : description.remarks)
    finding.notes.push_back({.location = locate(remark.path, remark.call),
                             .message = remark.message,
                             .access = remark.access,
                             .kernel = is_hosts(remark.path) ? "" : kernel_at(remark.kernel_entry),
                             .lane = remark.lane,
                             .call = remark.call});
  if (!name_part) return finding;
  if (finding.access) name_part(place, *finding.access, finding.message);
  for (std::size_t i = 0; i < finding.notes.size() && !finding.access; ++i)
    if (finding::Note& note = finding.notes[i]; note.access)
      name_part(description.remarks[i].path, *note.access, note.message);
  return finding;
}

std::vector<Sink::Crowd*> Sink::crowds_of(const Finding& finding) {
  const auto crowd_at = [&](const finding::Location& location) {
    return &by_place_[fmt::format("{} {} {} {} {}", name_of(finding.kind),
                                  name_of(severity_of(finding)), finding.error,
                                  finding.suppressed_by, identity_of(location))];
  };
  std::vector<Crowd*> crowds{crowd_at(finding.location)};
  for (const finding::Note& note : finding.notes) crowds.push_back(crowd_at(note.location));
  return crowds;
}

std::size_t Sink::add(Finding finding) {
  const auto [entry, is_new] = by_identity_.emplace(identity_of(finding), findings_.size());
  std::size_t& position = entry->second;
  if (is_new) {
    const std::vector<Crowd*> crowds = crowds_of(finding);
    const auto is_full = [](const Crowd* crowd) { return crowd->findings >= kMostAtOnePlace; };
    if (std::ranges::all_of(crowds, is_full))
      position = crowds[0]->latest;
    else
      for (Crowd* crowd : crowds) *crowd = {crowd->findings + 1, position};
  }
  if (position < findings_.size()) {
    findings_[position].count += finding.count;
  } else {
    findings_.push_back(std::move(finding));
    if (on_new_finding_) on_new_finding_(findings_.back());
  }
  return position;
}

std::vector<Finding> Sink::findings() const {
  const std::scoped_lock lock(mutex_);
  return findings_;
}

std::vector<Finding> Sink::take_findings() {
  const std::scoped_lock lock(mutex_);
  by_identity_.clear();
  by_place_.clear();
  by_key_.clear();
  consequences_ = {};
  return std::exchange(findings_, {});
}

}  // namespace wavecheck::check
