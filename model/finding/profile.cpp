#include "model/finding/profile.hpp"

#include <fmt/core.h>

#include <sstream>
#include <stdexcept>

#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

// Rounded down, so that 100% means all.
std::string share_text(const Traffic& traffic) {
  return traffic.moved == 0 ? "" : fmt::format("{}%", 100 * traffic.used / traffic.moved);
}

std::string row(const Counts& counts, std::string_view place) {
  const auto in_lds = [&](std::uint64_t count) {
    return counts.lds_cycles == 0 ? "" : with_commas(count);
  };
  const auto bytes = [](const Traffic& traffic) {
    return traffic.moved == 0 ? "" : with_commas(traffic.moved);
  };
  return fmt::format("{:>14} {:>12} {:>12} {:>15} {:>5} {:>15} {:>5}  {}\n",
                     with_commas(counts.instructions), in_lds(counts.lds_cycles),
                     in_lds(counts.lds_conflicts), bytes(counts.loaded), share_text(counts.loaded),
                     bytes(counts.stored), share_text(counts.stored), place);
}

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  instructions += other.instructions;
  lds_cycles += other.lds_cycles;
  lds_conflicts += other.lds_conflicts;
  loaded = {loaded.used + other.loaded.used, loaded.moved + other.loaded.moved};
  stored = {stored.used + other.stored.used, stored.moved + other.stored.moved};
  return *this;
}

Counts total_of(const Profile& profile) {
  Counts total;
  for (const auto& [line, counts] : profile) total += counts;
  return total;
}

std::string to_text(const Profile& profile) {
  std::string text = fmt::format("{:>14} {:>12} {:>12} {:>15} {:>5} {:>15} {:>5}  {}\n",
                                 "instructions", "LDS cycles", "conflicts", "bytes fetched", "used",
                                 "bytes stored", "used", "line");
  bool has_lines = false;
  for (const auto& [line, counts] : profile) {
    has_lines = has_lines || line.line != 0;
    text += row(counts, printable(line.line == 0
                                      ? shorten_name(display_path(line.file))
                                      : fmt::format("{}:{}", display_path(line.file), line.line)));
  }
  text += row(total_of(profile), "total");
  if (!has_lines) text += "wavecheck: note: compile with -g to see the lines of the source\n";
  return text;
}

std::string to_record(const SourceLine& line, const Counts& counts) {
  return fmt::format("{} {} {} {} {} {} {} {}:{}", counts.instructions, counts.lds_cycles,
                     counts.lds_conflicts, counts.loaded.used, counts.loaded.moved,
                     counts.stored.used, counts.stored.moved, line.line, printable(line.file));
}

void add_record(Profile& profile, std::string_view record) {
  std::istringstream fields{std::string(record)};
  SourceLine line;
  Counts counts;
  fields >> counts.instructions >> counts.lds_cycles >> counts.lds_conflicts >>
      counts.loaded.used >> counts.loaded.moved >> counts.stored.used >> counts.stored.moved >>
      line.line;
  if (fields.get() != ':')
    throw std::invalid_argument(fmt::format("'{}' is no row of a profile", printable(record)));
  std::getline(fields, line.file);
  profile[line] += counts;
}

}  // namespace wavecheck::finding
