#include <algorithm>
#include <numeric>

#include "cli/show/arguments.hpp"
#include "cli/show/picture.hpp"
#include "cli/show/report.hpp"
#include "model/layout/lds/conflicts.hpp"

namespace wavecheck::cli::show {
namespace {

using namespace layout;

struct Study {
  const Target& target;
  TileShape tile;
  std::vector<std::string> patterns;
  std::vector<TileAccess> accesses;  // the write, then the read
};

void add_access(Study& study, Access access, const SwizzleRequest& request,
                const CommonOptions& common) {
  const bool writes = access == Access::write;
  const bool transposes = writes ? request.transpose_write : request.transpose_read;
  const std::int64_t most_bytes = integer("--max-bytes", request.max_bytes);
  const std::string& source = writes ? request.write : request.read;
  const std::string_view kind = split(source, ":").front();
  about(writes ? "--write" : "--read", [&] {
    if (kind == "row-wise" || kind == "column-wise") {
      if (transposes) reject("{} has no axes to exchange", kind);
      const std::int64_t vector = kind == source
                                      ? std::gcd(128 / study.tile.element_bits, study.tile.columns)
                                      : parse_integer(source.substr(kind.size() + 1));
      study.accesses.push_back(
          {access,
           Walk{kind == "row-wise" ? Walk::Order::row_wise : Walk::Order::column_wise, vector},
           most_bytes});
      study.patterns.push_back(fmt::format("{}:{}", kind, vector));
    } else {
      const Distribution given = distribution_from(source, common);
      const bool is_pasted = source.find_first_of("<{") != std::string::npos;
      study.accesses.push_back({access, transposes ? transposed(given) : given, most_bytes});
      study.patterns.push_back((is_pasted ? "the given encoding" : source) +
                               (transposes ? ", transposed" : ""));
    }
    count_conflicts(study.target, LdsLayout(study.tile),
                    study.accesses.back());  // to name the option if it does not fit
  });
}

LdsLayout given_layout(const SwizzleRequest& request, const TileShape& tile) {
  XorSwizzle swizzle;
  Padding padding;
  if (!request.xor_swizzle.empty()) {
    const Index numbers = counted(integers("--xor", request.xor_swizzle), 3, 3, "--xor",
                                  "VECTOR,ROWS_PER_PHASE,PHASES");
    swizzle = {numbers[0], numbers[1], numbers[2]};
  }
  if (!request.pad.empty()) {
    const Index numbers =
        counted(integers("--pad", request.pad), 1, 2, "--pad", "ELEMENTS[,EVERY_ROWS]");
    padding = {numbers[0], numbers.size() == 2 ? numbers[1] : 1};
  }
  return LdsLayout(tile, swizzle, padding);
}

// As the options that would ask for it.
std::string name_of(const LdsLayout& layout) {
  const auto [vector, rows_per_phase, phases] = layout.swizzle();
  const auto [elements, every_rows] = layout.padding();
  std::string name;
  if (phases > 1) name += fmt::format(" --xor {},{},{}", vector, rows_per_phase, phases);
  if (elements > 0)
    name +=
        fmt::format(" --pad {}{}", elements, every_rows > 1 ? fmt::format(",{}", every_rows) : "");
  return name.empty() ? "plain" : name.substr(1);
}

// An element's offset, as C.
std::string formula(const LdsLayout& layout) {
  const auto [vector, rows_per_phase, phases] = layout.swizzle();
  const auto [elements, every_rows] = layout.padding();
  const std::int64_t columns = layout.shape().columns;
  const auto row_over = [](std::int64_t rows) {
    return rows == 1 ? "row" : fmt::format("row / {}", rows);
  };
  const bool stays_in_row = columns / vector % phases == 0;
  const auto swizzled = [&](std::string_view index) {
    return fmt::format("(({} / {}) ^ ({} % {})) * {} + col % {}", index, layout.swizzle().vector,
                       row_over(layout.swizzle().rows_per_phase), layout.swizzle().phases,
                       layout.swizzle().vector, layout.swizzle().vector);
  };
  std::string offset =
      stays_in_row ? fmt::format("row * {} + {}", columns, phases == 1 ? "col" : swizzled("col"))
                   : swizzled(fmt::format("(row * {} + col)", columns));
  if (elements == 0) return offset;
  return fmt::format(
      "{} + {} * {}", offset,
      stays_in_row ? row_over(every_rows) : fmt::format("({}) / {}", offset, every_rows * columns),
      elements);
}

std::string instruction_of(const TileAccess& access, const AccessCost& cost) {
  return fmt::format("{}_b{}", access.access == Access::write ? "write" : "read",
                     cost.model.bytes * 8);
}

Table costs_table(const Study& study, const std::vector<RatedLayout>& layouts) {
  Table table{
      "costs",
      {"layout", "bytes", "access", "instructions", "cycles", "conflicts", "ways", "lane_groups"}};
  for (const RatedLayout& rated : layouts)
    for (std::size_t i = 0; const AccessCost& cost : rated.costs)
      table.add({name_of(rated.layout), rated.layout.bytes(),
                 instruction_of(study.accesses[i++], cost), cost.instructions, cost.cycles,
                 cost.conflicts, cost.ways, cost.model.assumed ? "assumed" : "published"});
  return table;
}

// The banks as the read sees them, for vectors of the read's width.
struct BankMap {
  explicit BankMap(const RatedLayout& rated)
      : layout(rated.layout),
        read(rated.costs.back()),
        vector(std::min(
            layout.widest_vector(),
            std::max<std::int64_t>(
                std::max(read.model.bytes, kBankBytes) * 8 / layout.shape().element_bits, 1))) {}

  std::int64_t bank(std::int64_t row, std::int64_t column) const {
    return layout.byte_address(row, column) / kBankBytes % read.model.banks;
  }

  const LdsLayout& layout;
  const AccessCost& read;
  std::int64_t vector;
};

// Names the lanes that meet in the busiest bank of the worst group.
std::string worst_conflict(const LdsLayout& layout, const AccessCost& cost) {
  std::map<std::int64_t, std::map<std::int64_t, std::int64_t>> lane_by_dword_by_bank;
  for (const LaneAccess& each : cost.worst_group) {
    const std::int64_t dword = layout.byte_address(each.row, each.column) / kBankBytes;
    lane_by_dword_by_bank[dword % cost.model.banks].emplace(dword, each.lane);
  }
  const auto& [bank, lane_by_dword] = *std::ranges::max_element(
      lane_by_dword_by_bank, {}, [](const auto& entry) { return entry.second.size(); });
  Index lanes;
  for (const auto& entry : lane_by_dword) lanes.push_back(entry.second);
  std::ranges::sort(lanes);
  return fmt::format("lanes {} meet in bank {}", joined(lanes), bank);
}

Panel banks_panel(const Study& study, const RatedLayout& rated) {
  const BankMap map(rated);
  Panel panel{
      {name_of(rated.layout)}, study.tile.rows, study.tile.columns / map.vector, map.vector, false};
  require_drawable(panel.rows, panel.columns);
  for (std::size_t i = 0; const AccessCost& cost : rated.costs)
    panel.caption.push_back(
        fmt::format("{}: {}, {} cycles{}", instruction_of(study.accesses[i++], cost),
                    cost.conflicts == 0 ? "no conflict" : fmt::format("{}-way conflict", cost.ways),
                    cost.cycles, cost.model.assumed ? " (groups assumed)" : ""));
  for (std::int64_t row = 0; row < panel.rows; ++row) {
    for (std::int64_t cell = 0; cell < panel.columns; ++cell) {
      const std::int64_t bank = map.bank(row, cell * map.vector);
      panel.boxes.push_back(
          {{row, cell}, 1, 1, colour(bank, map.read.model.banks), std::to_string(bank)});
    }
  }
  for (const LaneAccess& each : map.read.worst_group)
    panel.boxes[static_cast<std::size_t>(each.row * panel.columns + each.column / map.vector)]
        .outlined = true;
  return panel;
}

void draw(const Study& study, const std::vector<RatedLayout>& layouts, std::string_view dtype,
          const std::string& path) {
  Picture picture{
      fmt::format("LDS banks of a {}x{} {} tile on {}", study.tile.rows, study.tile.columns, dtype,
                  study.target.name),
      "Outlined: what one group of lanes reads together. Equal colours among them conflict.",
      {},
      "first bank"};
  for (const RatedLayout& rated : layouts) picture.panels.push_back(banks_panel(study, rated));
  const BankModel& model = layouts.back().costs.back().model;
  for (std::int64_t bank = 0; bank < model.banks;
       bank += std::max<std::int64_t>(model.bytes / kBankBytes, 2))
    picture.legend.emplace_back(std::to_string(bank), colour(bank, model.banks));
  write_svg(picture, path);
}

Table banks_table(const BankMap& map) {
  Table table{"vectors", {"element", "offset", "bank"}};
  for (std::int64_t row = 0; row < map.layout.shape().rows; ++row)
    for (std::int64_t column = 0; column < map.layout.shape().columns; column += map.vector)
      table.add({Index{row, column}, map.layout.offset(row, column), map.bank(row, column)});
  return table;
}

// Without --arch, a matrix operand decides the target, as it does for `show matrix`.
CommonOptions with_target(CommonOptions common, const SwizzleRequest& request) {
  for (const std::string& source : {request.read, request.write})
    if (common.arch.empty() && names_instruction(source))
      common.arch = instruction_named(split(source, ":").front(), common).target.name;
  return common;
}

}  // namespace

bool show(const SwizzleRequest& request, const CommonOptions& given, const Output& output) {
  const CommonOptions common = with_target(given, request);
  const Index size = counted(shape("the tile", request.tile), 2, 2, "the tile", "ROWSxCOLUMNS");
  const number::Format& format = number::format_named(request.dtype);
  Study study{target_of(common), {size[0], size[1], format.bits}};
  const LdsLayout layout = given_layout(request, study.tile);
  require_fits(study.target, layout);
  add_access(study, Access::write, request, common);
  add_access(study, Access::read, request, common);

  const RatedLayout plain = rate(study.target, LdsLayout(study.tile), study.accesses);
  std::vector<RatedLayout> compared{plain};
  const auto compare = [&](const RatedLayout& rated) {
    if (name_of(rated.layout) != name_of(plain.layout)) compared.push_back(rated);
  };
  RatedLayout chosen = rate(study.target, layout, study.accesses);
  compare(chosen);
  if (request.search) {
    const LayoutSearch found = search_layouts(study.target, study.tile, study.accesses);
    compare(found.swizzled);
    compare(found.padded);
    chosen = found.best();
  }

  Report report(output);
  report.fact("target", std::string(study.target.name));
  report.fact("shape", size);
  report.fact("dtype", std::string(format.name));
  report.fact("write", study.patterns[0]);
  report.fact("read", study.patterns[1]);
  report.fact("layout", name_of(chosen.layout));
  report.json_fact("xor",
                   Index{chosen.layout.swizzle().vector, chosen.layout.swizzle().rows_per_phase,
                         chosen.layout.swizzle().phases});
  report.json_fact("pad",
                   Index{chosen.layout.padding().elements, chosen.layout.padding().every_rows});
  report.fact("offset", formula(chosen.layout));
  report.fact("conflict_free", chosen.is_conflict_free());
  for (std::size_t i = 0; i < chosen.costs.size(); ++i)
    if (chosen.costs[i].conflicts > 0)
      report.fact(i == 0 ? "worst_write" : "worst_read",
                  worst_conflict(chosen.layout, chosen.costs[i]));
  report.table(costs_table(study, compared));
  const BankMap map(chosen);
  if (output.json && output.all) report.table(banks_table(map));
  if (output.svg.empty())
    report.map({"first bank of each vector", size,
                [&](const Index& at) { return std::to_string(map.bank(at[0], at[1])); },
                map.vector});
  else
    draw(study, compared.size() == 1 ? compared : std::vector{plain, chosen}, format.name,
         output.svg);
  report.print();
  return !request.search || chosen.is_conflict_free();
}

}  // namespace wavecheck::cli::show
