// The bank conflicts of a saved launch's first workgroup.
#include <algorithm>
#include <list>

#include "cli/show/arguments.hpp"
#include "cli/show/launch.hpp"
#include "cli/show/picture.hpp"
#include "cli/show/report.hpp"
#include "model/layout/lds/address_swizzle.hpp"
#include "model/trace/footprint.hpp"
#include "model/trace/source_text.hpp"

namespace wavecheck::cli::show {
namespace {

using layout::AddressSwizzle;
using layout::cost_of;
using layout::SeenAccess;

// The accesses of one kind and width on one source line.
struct LdsLine {
  std::string place, access;
  layout::BankModel model;
  std::vector<SeenAccess> accesses;
};

std::list<LdsLine> lines_of(const saved::Launch& launch, const LaunchRequest& request) {
  finding::Filter filter;
  for (const std::string& folder : request.libraries) filter.add_library(folder);
  const Target& target = target_named(launch.target);
  const u32 wave_size = launch.kernel_info().wave_size;
  std::list<LdsLine> lines;
  for (const trace::LdsUse& use : trace::lds_uses_of(launch, filter)) {
    const std::string place = trace::line_of(use.location);
    const std::string access = fmt::format("{}_b{}", use.writes ? "write" : "read", 8 * use.bytes);
    auto line = std::ranges::find_if(
        lines, [&](auto& each) { return each.place == place && each.access == access; });
    if (line == lines.end())
      line = lines.insert(
          line, {place, access,
                 bank_model(target, use.writes ? layout::Access::write : layout::Access::read,
                            use.bytes, wave_size)});
    for (const auto& [addresses, times] : use.patterns)
      line->accesses.push_back({&line->model, addresses, static_cast<std::int64_t>(times)});
  }
  if (lines.empty()) reject("the launch has no instruction that reads or writes LDS");
  return lines;
}

// The one with the most conflicts, among those on the line that the user has named.
const LdsLine& chosen_line(const std::list<LdsLine>& lines, const std::string& name) {
  const LdsLine* chosen = nullptr;
  for (const LdsLine& line : lines) {
    const bool fits = name.empty() || line.place == name || line.place.ends_with(':' + name) ||
                      line.place.ends_with('/' + name);
    if (fits && (chosen == nullptr ||
                 cost_of(line.accesses).conflicts > cost_of(chosen->accesses).conflicts))
      chosen = &line;
  }
  if (chosen == nullptr) reject("--line: no access to LDS comes from {}", name);
  return *chosen;
}

std::int64_t bank_of(const SeenAccess& access, std::int64_t address) {
  return address / layout::kBankBytes % access.model->banks;
}

// A row for each group of lanes that are served together, in the order of their lanes.
Panel banks_panel(const SeenAccess& access, const AddressSwizzle& swizzle,
                  const std::string& name) {
  const auto& groups = access.model->lane_groups;
  const layout::BankCost cost = cost_of({&access, 1}, swizzle);
  Panel panel{
      {name, cost.conflicts == 0 ? "no conflict" : fmt::format("{}-way conflict", cost.ways)},
      std::ssize(groups),
      std::ssize(groups[0])};
  for (std::int64_t row = 0; const std::vector<int>& group : groups) {
    for (std::int64_t column = 0; const int lane : group) {
      if (const std::int64_t address = access.addresses[static_cast<std::size_t>(lane)];
          address >= 0) {
        const std::int64_t bank = bank_of(access, swizzle(address));
        panel.boxes.push_back(
            {{row, column}, 1, 1, colour(bank, access.model->banks), std::to_string(bank)});
      }
      ++column;
    }
    ++row;
  }
  return panel;
}

void draw(const LdsLine& line, const SeenAccess& access,
          const std::optional<AddressSwizzle>& swizzle, const std::string& path) {
  Picture picture{fmt::format("LDS banks of a {} at {}", line.access, line.place),
                  "The lanes of a row are served together. Equal banks conflict, unless the "
                  "address is equal too.",
                  {banks_panel(access, {}, "as it ran")}};
  if (swizzle) picture.panels.push_back(banks_panel(access, *swizzle, "swizzled"));
  write_svg(picture, path);
}

Table lanes_table(const SeenAccess& access) {
  Table table{"groups", {"lanes", "banks", "cycles"}};
  for (const std::vector<int>& group : access.model->lane_groups) {
    Index lanes, banks;
    for (const int lane : group) {
      const std::int64_t address = access.addresses[static_cast<std::size_t>(lane)];
      if (address < 0) continue;
      lanes.push_back(lane);
      banks.push_back(bank_of(access, address));
    }
    if (!lanes.empty())
      table.add({lanes, banks, group_cycles(*access.model, group, access.addresses)});
  }
  return table;
}

}  // namespace

void show_lds(const saved::Launch& launch, const LaunchRequest& request, const Output& output) {
  const std::list<LdsLine> lines = lines_of(launch, request);
  const LdsLine& chosen = chosen_line(lines, request.line);
  const SeenAccess& worst = *std::ranges::max_element(
      chosen.accesses, {}, [](const SeenAccess& access) { return cost_of({&access, 1}).ways; });
  // A swizzle must suit every access, or the reads would miss what the writes have moved.
  std::vector<SeenAccess> all;
  for (const LdsLine& line : lines)
    all.insert(all.end(), line.accesses.begin(), line.accesses.end());
  const std::optional<AddressSwizzle> swizzle = search_address_swizzles(all);

  Report report(output);
  report.fact("target", launch.target);
  report.fact("conflicts", cost_of(all).conflicts);
  report.fact("swizzle", swizzle
                             ? Value(fmt::format("byte ^ (byte / {} % {} * {})", swizzle->row_bytes,
                                                 swizzle->phases, swizzle->vector_bytes))
                             : Value());
  if (swizzle) report.fact("conflicts_with_it", cost_of(all, *swizzle).conflicts);
  report.fact("banks_of", fmt::format("{} at {}", chosen.access, chosen.place));
  Table costs{"lines", {"line", "access", "cycles", "conflicts", "ways", "lane_groups"}};
  for (const LdsLine& line : lines) {
    const layout::BankCost cost = cost_of(line.accesses);
    costs.add({line.place, line.access, cost.cycles, cost.conflicts, cost.ways,
               line.model.assumed ? "assumed" : "published"});
  }
  report.table(std::move(costs));
  if (output.svg.empty())
    report.table(lanes_table(worst));
  else
    draw(chosen, worst, swizzle, output.svg);
  report.print();
}

}  // namespace wavecheck::cli::show
