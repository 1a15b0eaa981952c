#include "cli/show/tile_views.hpp"

#include <algorithm>

namespace wavecheck::cli::show {
namespace {

std::string thread_colour(const layout::Distribution& distribution, std::int64_t thread) {
  const std::int64_t lanes = distribution.lanes();
  if (distribution.waves() == 1) return colour(thread, lanes + lanes / 8);
  return colour(thread / lanes, distribution.waves(),
                static_cast<double>(thread % lanes) / static_cast<double>(lanes));
}

}  // namespace

Panel holders_panel(const layout::Distribution& distribution, const std::string& caption) {
  const layout::Index& lengths = distribution.lengths();
  const std::int64_t columns = lengths.size() > 1 ? lengths.back() : 1;
  Panel panel{{caption}, layout::product(lengths) / columns, columns};
  require_drawable(panel.rows, columns);

  constexpr std::int64_t kDrawn = -1;
  layout::Index threads;
  layout::Index element(lengths.size());
  do threads.push_back(distribution.holders(element).front().thread);
  while (layout::advance(element, lengths));
  const auto at = [&](std::int64_t row, std::int64_t column) {
    return threads.begin() + row * columns + column;
  };

  for (std::int64_t row = 0; row < panel.rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t thread = *at(row, column);
      if (thread == kDrawn) continue;
      Box box{{row, column},
              0,
              1,
              thread_colour(distribution, thread),
              std::to_string(thread % distribution.lanes())};
      while (column + box.width < columns && *at(row, column + box.width) == thread) ++box.width;
      for (; row + box.height < panel.rows; ++box.height) {
        const auto first = at(row + box.height, column);
        if (std::count(first, first + box.width, thread) != box.width) break;
        std::fill_n(first, box.width, kDrawn);
      }
      panel.boxes.push_back(std::move(box));
    }
  }
  return panel;
}

void add_holders_legend(Picture& picture, const layout::Distribution& distribution) {
  const bool by_wave = distribution.waves() > 1;
  const std::int64_t count = by_wave ? distribution.waves() : distribution.lanes();
  picture.legend_title = by_wave ? "wave (higher lanes are darker)" : "lane";
  for (std::int64_t i = 0; i < count; i += (count + 15) / 16)
    picture.legend.emplace_back(std::to_string(i),
                                by_wave ? colour(i, count) : thread_colour(distribution, i));
}

}  // namespace wavecheck::cli::show
