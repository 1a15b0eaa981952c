#include "model/layout/grid/grid.hpp"

#include <algorithm>

#include "cli/show/arguments.hpp"
#include "cli/show/picture.hpp"
#include "cli/show/report.hpp"

namespace wavecheck::cli::show {
namespace {

using namespace layout;

// A user's remap: assignments in C or Triton's Python that set pid_m and pid_n, or change pid.
class RemapProgram {
 public:
  RemapProgram(std::string_view text, Definitions constants) : constants_(std::move(constants)) {
    for (const char* input : {"pid", "num_pid_m", "num_pid_n"})
      slots_.emplace(input, slots_.size());
    std::vector<std::string_view> statements;
    for (const std::string_view line : split(text, "\n")) {
      for (const std::string_view statement : split(line.substr(0, line.find('#')), ";")) {
        if (statement.starts_with("//")) break;
        if (!statement.empty()) statements.push_back(statement);
      }
    }
    for (const std::string_view statement : statements) add(statement, statements.size() == 1);
    if (slots_.contains("pid_m") != slots_.contains("pid_n"))
      reject("set both pid_m and pid_n, or neither");
    if (!slots_.contains("pid_m") && std::ranges::count(statements_, 0, &Statement::slot) == 0)
      reject("set pid_m and pid_n, or change pid");
  }

  Tile operator()(std::int64_t workgroup, Grid grid) const {
    Index values{workgroup, grid.rows, grid.columns};
    values.resize(slots_.size());
    const Expression::Lookup lookup = [&](const std::string& name) {
      const auto slot = slots_.find(name);
      return slot != slots_.end() ? values[slot->second] : constants_.at(name);
    };
    try {
      for (const Statement& statement : statements_)
        values[statement.slot] = statement.value.evaluate(lookup);
    } catch (const std::invalid_argument& error) {
      reject("--remap: for pid {} of a {}x{} grid, {}", workgroup, grid.rows, grid.columns,
             error.what());
    }
    if (slots_.contains("pid_m")) return {lookup("pid_m"), lookup("pid_n")};
    return {values[0] / grid.columns, values[0] % grid.columns};
  }

 private:
  struct Statement {
    std::size_t slot;
    Expression value;
  };

  void add(std::string_view statement, bool is_alone) {
    // Words before the name are its type. A bare expression is the new pid.
    const std::size_t equals = statement.find('=');
    const std::string_view left = trimmed(statement.substr(0, equals));
    const bool assigns =
        equals != std::string_view::npos && !statement.substr(equals).starts_with("==") &&
        std::ranges::all_of(left, [](char c) { return is_word_character(c) || c == ' '; });
    // Among others, it may be the rest of the statement on the line above.
    if (!assigns && !is_alone)
      reject("'{:.60}' is not NAME = VALUE; write each assignment on one line", statement);
    const std::string name(assigns ? split(left, " ").back() : "pid");
    if (name == "num_pid_m" || name == "num_pid_n")
      reject("leave out the line that sets {}: the grid gives it", name);
    const Expression value(assigns ? statement.substr(equals + 1) : statement);
    for (const std::string& used : value.names())
      if (!slots_.contains(used) && !constants_.contains(used))
        reject(
            "{} has no value: the inputs are pid, num_pid_m and num_pid_n, and a constant needs -D "
            "NAME=VALUE",
            used);
    if (const auto constant = constants_.find(name);
        constant != constants_.end() && !slots_.contains(name))
      statements_.insert(statements_.begin(),
                         {slots_.size(), Expression(std::to_string(constant->second))});
    statements_.push_back({slots_.emplace(name, slots_.size()).first->second, value});
  }

  Definitions constants_;
  std::map<std::string, std::size_t> slots_;
  std::vector<Statement> statements_;
};

AnyRemap remap_of(const GridRequest& request, const CommonOptions& common, RemapOptions options) {
  if (request.remap.empty())
    return [options, built_for = Grid{1, 1}, remap = GridRemap({1, 1}, options)](
               std::int64_t workgroup, Grid grid) mutable {
      if (grid != std::exchange(built_for, grid)) remap = GridRemap(grid, options);
      return remap(workgroup);
    };
  Definitions constants = definitions_of(common);
  constants.insert(
      {{"wgm", options.wgm}, {"num_xcds", options.chiplets}, {"chunk", options.chunk}});
  return about("--remap", [&] { return RemapProgram(request.remap, constants); });
}

Index index_of(Tile tile) { return {tile.row, tile.column}; }

bool can_list(Grid grid) { return tile_count(grid) <= kMostTableRows; }

// The workgroups that take each tile.
class Visits {
 public:
  Visits(const AnyRemap& remap, Grid grid) : grid_(grid) {
    if (!can_list(grid))
      reject("a grid of more than {} tiles is too large to list or draw", kMostTableRows);
    workgroups_.resize(static_cast<std::size_t>(tile_count(grid)));
    for (std::int64_t workgroup = 0; workgroup < tile_count(grid); ++workgroup)
      if (const Tile tile = remap(workgroup, grid); contains(tile))
        workgroups_[position(tile)].push_back(workgroup);
  }

  bool contains(Tile tile) const {
    return tile.row >= 0 && tile.row < grid_.rows && tile.column >= 0 &&
           tile.column < grid_.columns;
  }
  const Index& operator[](Tile tile) const { return workgroups_[position(tile)]; }

  std::string label(Tile tile) const {
    const Index& all = (*this)[tile];
    if (all.empty()) return "none";
    return all.size() > 2 ? fmt::format("{}+..", all.front()) : joined(all, "+");
  }

 private:
  std::size_t position(Tile tile) const {
    return static_cast<std::size_t>(tile.row * grid_.columns + tile.column);
  }

  Grid grid_;
  std::vector<Index> workgroups_;
};

void draw(const AnyRemap& remap, Grid grid, std::int64_t chiplets, const std::string& caption,
          const std::string& path) {
  const Visits visits(remap, grid);
  const std::int64_t count = tile_count(grid);
  Panel panel{{caption}, grid.rows, grid.columns};
  for (std::int64_t rank = 0; rank < count; ++rank) {
    const Tile tile{rank / grid.columns, rank % grid.columns};
    const Index& workgroups = visits[tile];
    const std::string fill =
        workgroups.empty()
            ? "#ffffff"
            : colour(workgroups[0] % chiplets, chiplets,
                     static_cast<double>(workgroups[0]) / static_cast<double>(count));
    panel.boxes.push_back(
        {{tile.row, tile.column}, 1, 1, fill, visits.label(tile), workgroups.size() != 1});
  }
  for (std::int64_t workgroup = 0; workgroup < count; workgroup += chiplets)
    if (const Tile tile = remap(workgroup, grid); visits.contains(tile))
      panel.path.push_back({tile.row, tile.column});

  Picture picture{fmt::format("Workgroups of a {}x{} grid", grid.rows, grid.columns),
                  "Later workgroups are darker. The line follows chiplet 0 from tile to tile.",
                  {std::move(panel)},
                  "chiplet"};
  for (std::int64_t chiplet = 0; chiplet < chiplets; chiplet += (chiplets + 15) / 16)
    picture.legend.emplace_back(std::to_string(chiplet), colour(chiplet, chiplets));
  write_svg(picture, path);
}

void describe(Report& report, const RemapFault& fault) {
  report.fact("failing_grid", Index{fault.grid.rows, fault.grid.columns});
  report.fact(fault.earlier_workgroup ? "hit_twice" : "hit_outside", index_of(fault.hit));
  report.fact("by_workgroups", fault.earlier_workgroup
                                   ? Index{*fault.earlier_workgroup, fault.workgroup}
                                   : Index{fault.workgroup});
  report.fact("missed", index_of(fault.missed));
}

Index workgroups_asked(const GridRequest& request, const AnyRemap& remap, Grid grid,
                       RemapOptions options) {
  if (!request.workgroup.empty()) {
    const std::int64_t workgroup = integer("--workgroup", request.workgroup);
    require_within(workgroup, 0, tile_count(grid) - 1, "--workgroup");
    return {workgroup};
  }
  const Index tile = integers("--tile", request.tile);
  require_inside(tile, {grid.rows, grid.columns});
  if (request.remap.empty()) return {GridRemap(grid, options).inverse({tile[0], tile[1]})};
  return Visits(remap, grid)[{tile[0], tile[1]}];
}

}  // namespace

bool show(const GridRequest& request, const CommonOptions& common, const Output& output) {
  const Index size = counted(shape("the grid", request.grid), 2, 2, "the grid", "ROWSxCOLUMNS");
  Grid grid{size[0], size[1]};
  const RemapOptions options{integer("--wgm", request.wgm),
                             request.chiplets.empty() ? target_of(common).chiplets
                                                      : integer("--chiplets", request.chiplets),
                             integer("--chunk", request.chunk)};
  require_within(options.chiplets, 1, INT32_MAX, "the number of chiplets");
  const AnyRemap remap = remap_of(request, common, options);

  Report report(output);
  report.fact(request.check ? "grids_up_to" : "grid", size);
  report.fact("chiplets", options.chiplets);
  if (request.remap.empty()) {
    report.fact("wgm", options.wgm);
    report.fact("chunk", options.chunk);
  }
  Table table{"workgroups", {"workgroup", "chiplet", "tile"}};
  const auto add = [&](std::int64_t workgroup) {
    table.add({workgroup, workgroup % options.chiplets, index_of(remap(workgroup, grid))});
  };
  const bool one_answer = !request.workgroup.empty() || !request.tile.empty();
  std::optional<RemapFault> fault;
  if (one_answer) {
    std::ranges::for_each(workgroups_asked(request, remap, grid, options), add);
    report.table(table);
  } else {
    fault = request.check ? find_smallest_fault(remap, grid) : find_fault(remap, grid);
    report.fact("bijection", !fault);
    if (fault) {
      describe(report, *fault);
      grid = fault->grid;
    }
  }

  if (!output.svg.empty()) {
    draw(remap, grid, options.chiplets,
         request.remap.empty() ? fmt::format("wgm {}, chunk {}", options.wgm, options.chunk)
                               : "the given remap",
         output.svg);
  } else if (!one_answer && (fault || !request.check) && (can_list(grid) || output.all)) {
    const Visits visits(remap, grid);
    report.map({"workgroup of each tile", {grid.rows, grid.columns}, [&](const Index& at) {
                  return visits.label({at[0], at[1]});
                }});
    if (output.json) {
      for (std::int64_t workgroup = 0; workgroup < tile_count(grid); ++workgroup) add(workgroup);
      report.table(table);
    }
  }
  report.print();
  return !fault;
}

}  // namespace wavecheck::cli::show
