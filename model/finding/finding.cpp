#include "model/finding/finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace wavecheck::finding {

std::string_view name_of(AccessKind kind) {
  return kAccessKindNames.at(static_cast<std::size_t>(kind));
}

std::string_view name_of(Space space) { return kSpaceNames.at(static_cast<std::size_t>(space)); }

std::string_view name_of(Symptom symptom) {
  return kSymptomNames.at(static_cast<std::size_t>(symptom));
}

Severity severity_of(const Finding& finding) {
  const bool is_uncertain =
      finding.symptom == Symptom::some_paths || finding.symptom == Symptom::precaution ||
      finding.symptom == Symptom::disputed || finding.symptom == Symptom::use_unknown;
  return is_uncertain ? Severity::warning : info_of(finding.kind).severity;
}

std::string identity_of(const Location& location) {
  const Frame& source = location.source;
  // A call site counts once, so that recursion gives one finding at whatever depth it fails.
  std::vector<std::string> sites;
  const auto add = [&](const Frame& frame) {
    std::string site = frame.file.empty()
                           ? frame.function + '\n'
                           : fmt::format("{}:{}:{}\n", frame.file, frame.line, frame.column);
    if (std::ranges::find(sites, site) == sites.end()) sites.push_back(std::move(site));
  };
  add(source);
  for (const Frame& caller : location.callers)
    if (source.in_library || !caller.in_library) add(caller);
  std::string identity =
      source.file.empty() ? fmt::format("{}+{} ", location.symbol, location.offset) : "";
  for (const std::string& site : sites) identity += site;
  return identity;
}

std::string identity_of(const Finding& finding) {
  // Sorted, because a race is the same one whichever of its sides comes first.
  std::vector<std::string> places{identity_of(finding.location)};
  for (const Note& note : finding.notes) places.push_back(identity_of(note.location));
  std::ranges::sort(places);
  std::string identity = fmt::format("{} {}", name_of(finding.kind), finding.error);
  if (finding.symptom == Symptom::some_paths)
    identity += " on some paths";
  else if (severity_of(finding) != info_of(finding.kind).severity)
    identity += " in doubt";
  if (finding.suppressed) identity += " suppressed by " + finding.suppressed_by;
  for (const std::string& place : places) identity.append(1, '\0').append(place);
  return identity;
}

std::vector<Finding> merge_duplicates(std::span<const Finding> findings) {
  std::vector<Finding> merged;
  std::map<std::string, std::size_t> positions;
  for (const Finding& finding : findings) {
    const auto [position, is_new] = positions.emplace(identity_of(finding), merged.size());
    if (is_new)
      merged.push_back(finding);
    else
      merged[position->second].count += finding.count;
  }
  return merged;
}

}  // namespace wavecheck::finding
