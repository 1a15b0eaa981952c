#include "model/finding/printer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

constexpr std::size_t kMostPlaces = 3;
constexpr std::size_t kMostGroupLines = 20;

std::string buffer_of(const Finding& finding) {
  if (!finding.access) return {};
  return finding.access->space == Space::lds ? "LDS" : finding.access->buffer;
}

}  // namespace

std::string Printer::add(const Finding& finding) {
  if (finding.suppressed || !identities_.insert(identity_of(finding)).second) return {};
  Group& group = groups_[{finding.kind, finding.kernel, buffer_of(finding)}];
  if (std::size_t& of_kind = shown_[finding.kind];
      group.shown < kMostInGroup && of_kind < kMostOfKind) {
    ++group.shown;
    ++of_kind;
    return to_text(finding, colour_);
  }
  ++group.left_out;
  if (group.places.size() < kMostPlaces) {
    std::string place = place_of(finding.location);
    if (std::ranges::count(group.places, place) == 0) group.places.push_back(std::move(place));
  }
  return {};
}

std::string Printer::finish() const {
  std::string text;
  std::size_t lines = 0;
  std::size_t left_out = 0;
  for (const auto& [key, group] : groups_) {
    left_out += group.left_out;
    if (group.left_out == 0 || ++lines > kMostGroupLines) continue;
    const auto& [kind, kernel, buffer] = key;
    std::string line =
        fmt::format("wavecheck: note: {} more {} finding{} {}{}, at ", with_commas(group.left_out),
                    name_of(kind), group.left_out == 1 ? "" : "s",
                    kernel.empty() ? "on the host" : "in " + shorten_name(kernel),
                    buffer.empty() ? "" : ", in " + buffer);
    for (const std::string& place : group.places)
      line += (&place == group.places.data() ? "" : ", ") + place;
    if (group.places.size() == kMostPlaces && group.left_out > kMostPlaces) line += ", ...";
    text.append(printable(line)) += '\n';
  }
  if (left_out != 0)
    text += fmt::format(
        "wavecheck: note: --report FILE lists all findings, with the {} not shown here\n",
        with_commas(left_out));
  return text;
}

}  // namespace wavecheck::finding
