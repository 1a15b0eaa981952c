#include "model/finding/finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace wavecheck::finding {
namespace {

using enum Kind;
constexpr std::array kKinds{out_of_bounds, use_after_free,    misaligned,   uninitialized,
                            lds_race,      global_race,       missing_wait, hazard,
                            hang,          barrier_divergence};

std::string identity_of(const Location& location) {
  const Frame& source = location.source;
  if (!source.file.empty()) return fmt::format("{}:{}:{}", source.file, source.line, source.column);
  return fmt::format("{} {}+{}", source.function, location.symbol, location.offset);
}

}  // namespace

std::span<const Kind> all_kinds() { return kKinds; }

std::string_view name_of(Kind kind) {
  switch (kind) {
    case out_of_bounds: return "out-of-bounds";
    case use_after_free: return "use-after-free";
    case misaligned: return "misaligned";
    case uninitialized: return "uninitialized";
    case lds_race: return "lds-race";
    case global_race: return "global-race";
    case missing_wait: return "missing-wait";
    case hazard: return "hazard";
    case hang: return "hang";
    case barrier_divergence: return "barrier-divergence";
  }
  throw std::logic_error("a kind of finding has no name");
}

Kind kind_named(std::string_view name) {
  for (const Kind kind : kKinds)
    if (name_of(kind) == name) return kind;
  std::string message = fmt::format("unknown kind of finding '{}'; the kinds are", name);
  for (const Kind kind : kKinds) message.append(" ").append(name_of(kind));
  throw std::invalid_argument(message);
}

bool is_warning(Kind kind) { return kind == barrier_divergence; }

std::string identity_of(const Finding& finding) {
  // Sorted, because a race is the same one whichever of its sides comes first.
  std::vector<std::string> places{identity_of(finding.location)};
  for (const Note& note : finding.notes) places.push_back(identity_of(note.location));
  std::ranges::sort(places);
  std::string identity(name_of(finding.kind));
  if (finding.suppressed) identity += " suppressed";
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
