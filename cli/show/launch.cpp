#include "cli/show/launch.hpp"

#include <algorithm>
#include <set>

#include "cli/show/arguments.hpp"
#include "cli/show/report.hpp"
#include "cli/show/tile_views.hpp"
#include "model/layout/tile/encoding_text.hpp"
#include "model/layout/tile/recovery.hpp"
#include "model/saved/launch_file.hpp"
#include "model/saved/pointers.hpp"
#include "model/trace/footprint.hpp"
#include "model/trace/inquiry.hpp"
#include "model/trace/value_text.hpp"

namespace wavecheck::cli::show {
namespace {

using trace::Tile;
using trace::Toucher;

constexpr std::int64_t kMostElements = 1 << 20;

// The element size of a buffer that is only read cannot be seen.
u32 element_bytes_of(const saved::Launch& launch, const LaunchRequest& request, u64 address) {
  if (!request.dtype.empty()) return trace::bytes_of(trace::element_format_named(request.dtype));
  return request.reads ? 4 : trace::Inquiry(launch, {.address = address, .most_values = 1}).bytes();
}

// What the user leaves out is taken from the first workgroup that touches the buffer.
Tile tile_of(const saved::Launch& launch, const saved::Anchor& anchor,
             const LaunchRequest& request) {
  const std::map<u64, u64> runs =
      trace::first_workgroups_bytes(launch, *anchor.buffer, request.reads);
  if (runs.empty())
    reject("the launch {} {}", request.reads ? "does not read" : "does not write", anchor.text());
  const auto [begin, end] = *runs.begin();
  Tile tile{.address = begin, .element_bytes = element_bytes_of(launch, request, begin)};
  const auto elements = [&](u64 bytes) { return std::max<u64>(bytes / tile.element_bytes, 1); };
  tile.columns = elements(end - begin);
  tile.stride = runs.size() > 1 ? elements(std::next(runs.begin())->first - begin) : 0;
  if (tile.stride != 0) tile.rows = elements(runs.rbegin()->first - begin) / tile.stride + 1;

  if (!request.tile.empty()) {
    const Index size = counted(shape("--tile", request.tile), 1, 2, "--tile", "ROWSxCOLUMNS");
    for (const std::int64_t length : size)
      layout::require_within(length, 1, kMostElements, "--tile");
    tile.rows = size.size() == 2 ? static_cast<u64>(size[0]) : 1;
    tile.columns = static_cast<u64>(size.back());
    tile.address = anchor.address;
  }
  tile.stride = std::max(tile.stride, tile.columns);
  if (!request.stride.empty()) {
    const std::int64_t stride = integer("--stride", request.stride);
    layout::require_within(stride, 1, std::int64_t{1} << 36, "--stride");
    tile.stride = static_cast<u64>(stride);
    if (request.tile.empty() && tile.stride < tile.columns)
      tile = {begin, tile.columns / tile.stride, tile.stride, tile.stride, tile.element_bytes};
    if (tile.stride < tile.columns)
      reject("--stride is less than the tile's {} columns", tile.columns);
  }
  if (!request.at.empty()) {
    const Index at = counted(integers("--at", request.at), 2, 2, "--at", "ROW,COLUMN");
    const std::int64_t element = layout::checked_add(
        layout::checked_multiply(at[0], static_cast<std::int64_t>(tile.stride)), at[1]);
    tile.address =
        anchor.address + static_cast<u64>(layout::checked_multiply(element, tile.element_bytes));
  }
  if (tile.rows * tile.columns > kMostElements)
    reject("the tile has more than {} elements; give a smaller --tile", kMostElements);
  about(fmt::format("a tile of {}x{} with a stride of {}", tile.rows, tile.columns, tile.stride),
        [&] {
          return anchor.address_of(
              static_cast<i64>(tile.address - anchor.address),
              ((tile.rows - 1) * tile.stride + tile.columns) * tile.element_bytes);
        });
  return tile;
}

class View {
 public:
  View(const saved::Launch& launch, const Tile& tile, bool of_reads)
      : lengths{static_cast<std::int64_t>(tile.rows), static_cast<std::int64_t>(tile.columns)},
        of_reads_(of_reads),
        footprint_(trace::footprint_of(launch, tile, of_reads)) {
    for (const std::vector<Toucher>& touchers : footprint_.touchers)
      if (const Toucher* one = shown_of(touchers);
          one != nullptr && std::ranges::count(workgroups, one->workgroup) == 0)
        workgroups.push_back(one->workgroup);
  }

  // Null if nobody touched it.
  [[nodiscard]] const Toucher* at(std::int64_t row, std::int64_t column) const {
    return shown_of(footprint_.touchers[static_cast<std::size_t>(row * lengths[1] + column)]);
  }

  // The share of the workgroup that has the first element.
  [[nodiscard]] layout::SeenTile seen() const {
    layout::SeenTile tile{lengths, footprint_.waves, footprint_.wave_size};
    for (const std::vector<Toucher>& touchers : footprint_.touchers) {
      std::vector<std::int64_t>& threads = tile.threads.emplace_back();
      for (const Toucher& each : touchers)
        if (each.workgroup == workgroups[0])
          threads.push_back(each.wave * footprint_.wave_size + each.lane);
    }
    return tile;
  }

  [[nodiscard]] std::string label(const Toucher* one) const {
    if (one == nullptr) return "-";
    return (workgroups.size() > 1 ? fmt::format("{}/", number_of(*one)) : "") +
           fmt::format("{}:{}", one->wave, one->lane);
  }

  [[nodiscard]] Table table() const {
    Table table{"elements", {"element", "workgroup", "wave", "lane"}};
    Index element(2);
    for (const std::vector<Toucher>& touchers : footprint_.touchers) {
      for (const auto& [workgroup, wave, lane] : touchers)
        table.add({element, Index(workgroup.begin(), workgroup.end()), std::int64_t{wave},
                   std::int64_t{lane}});
      layout::advance(element, lengths);
    }
    return table;
  }

  [[nodiscard]] std::int64_t count(auto has) const {
    return std::ranges::count_if(footprint_.touchers,
                                 [&](auto& touchers) { return has(touchers.size()); });
  }

  [[nodiscard]] Picture picture(const std::string& title) const {
    const std::int64_t lanes = footprint_.wave_size, waves = footprint_.waves;
    const auto threads_by = [&](auto number) {
      Index numbers;
      for (const std::vector<Toucher>& touchers : footprint_.touchers)
        numbers.push_back(touchers.empty() ? kNobody : number(*shown_of(touchers)));
      return numbers;
    };
    Picture picture{title, "Numbers are lanes. Nobody touched what is blank."};
    picture.panels.push_back(
        threads_panel(threads_by([&](const Toucher& one) { return one.wave * lanes + one.lane; }),
                      lengths[1], waves, lanes, "waves and lanes"));
    if (workgroups.size() > 1)
      picture.panels.push_back(
          threads_panel(threads_by([&](const Toucher& one) { return number_of(one); }), lengths[1],
                        1, std::ssize(workgroups), "workgroups, numbered as they appear"));
    add_threads_legend(picture, waves, lanes);
    return picture;
  }

  Index lengths;
  std::vector<trace::Workgroup> workgroups;  // in the order of the elements

 private:
  [[nodiscard]] const Toucher* shown_of(const std::vector<Toucher>& touchers) const {
    return touchers.empty() ? nullptr : of_reads_ ? &touchers.front() : &touchers.back();
  }
  [[nodiscard]] std::int64_t number_of(const Toucher& one) const {
    return std::ranges::find(workgroups, one.workgroup) - workgroups.begin();
  }

  bool of_reads_;
  trace::Footprint footprint_;
};

// Empty if the launch agrees with the distribution.
std::string contradiction(const layout::SeenTile& seen, const layout::Distribution& given) {
  if (given.lengths() != seen.lengths)
    return fmt::format("the tile is {}, and the distribution {}", layout::joined(seen.lengths, "x"),
                       layout::joined(given.lengths(), "x"));
  const std::optional<layout::Misfit> misfit = first_misfit(seen, given);
  if (!misfit) return "";
  const auto thread_text = [&](std::int64_t thread) {
    return fmt::format("wave {}, lane {}", thread / seen.lanes, thread % seen.lanes);
  };
  return fmt::format("element ({}) belongs to {}, but {} touched it",
                     layout::joined(misfit->element),
                     thread_text(given.holders(misfit->element).front().thread),
                     misfit->thread ? thread_text(*misfit->thread) : "no lane of the workgroup");
}

}  // namespace

bool show(const LaunchRequest& request, const CommonOptions& given, const Output& output) {
  const saved::Launch launch = saved::load_launch(request.file);
  const bool is_lds = request.buffer == "lds";
  if (is_lds &&
      (request.reads ||
       !(request.tile + request.stride + request.at + request.dtype + request.same_as).empty()))
    reject("lds takes only --line and --library");
  if (!is_lds && !request.line.empty()) reject("--line is for lds");
  if (is_lds) return show_lds(launch, request, output), true;

  CommonOptions common = given;
  common.arch = launch.target;
  std::optional<layout::Distribution> expected;
  if (!request.same_as.empty())
    expected = about("--same-as", [&] { return distribution_from(request.same_as, common); });
  LaunchRequest complete = request;
  if (expected && request.tile.empty()) complete.tile = layout::joined(expected->lengths(), "x");

  const saved::Anchor anchor = anchor_named(anchors_of(launch), request.buffer);
  const Tile tile = tile_of(launch, anchor, complete);
  const View view(launch, tile, request.reads);
  if (view.workgroups.empty()) reject("the launch does not touch that tile of {}", anchor.text());
  const std::string verb = request.reads ? "read" : "wrote";

  Report report(output);
  report.fact("buffer", anchor.text());
  report.fact("offset", static_cast<std::int64_t>(tile.address - anchor.address));
  report.fact("shape", view.lengths);
  report.fact("stride", static_cast<std::int64_t>(tile.stride));
  report.fact("element_bytes", std::int64_t{tile.element_bytes});
  report.fact("workgroups", std::ssize(view.workgroups));
  report.fact("first_workgroup", Index(view.workgroups[0].begin(), view.workgroups[0].end()));
  report.fact("untouched", view.count([](std::size_t touchers) { return touchers == 0; }));
  report.fact("shared", view.count([](std::size_t touchers) { return touchers > 1; }));
  const layout::SeenTile seen = view.seen();
  const std::optional<layout::Distribution> recovered = recover_distribution(seen);
  report.fact("encoding", recovered ? Value(to_cpp(recovered->encoding())) : Value());

  std::string difference;
  if (expected) {
    if (expected->lengths().size() == 1) {
      layout::SeenTile row = seen;
      row.lengths = {seen.lengths[0] * seen.lengths[1]};
      difference = contradiction(row, *expected);
    } else {
      difference = contradiction(seen, *expected);
    }
    report.fact("equivalent", difference.empty());
    if (!difference.empty()) report.fact("difference", difference);
  }
  if (output.json && output.all) report.table(view.table());
  if (!output.svg.empty())
    write_svg(view.picture(fmt::format("Who {} a {} tile of {}", verb,
                                       layout::joined(view.lengths, "x"), anchor.text())),
              output.svg);
  else if (!expected)
    report.map({fmt::format("{}wave:lane that {} {} each element",
                            view.workgroups.size() > 1 ? "workgroup/" : "",
                            request.reads ? "first" : "last", verb),
                view.lengths, [&](const Index& at) { return view.label(view.at(at[0], at[1])); }});
  report.print();
  return difference.empty();
}

}  // namespace wavecheck::cli::show
