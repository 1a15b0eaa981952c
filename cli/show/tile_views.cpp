#include "cli/show/tile_views.hpp"

#include <algorithm>

namespace wavecheck::cli::show {
namespace {

std::string thread_colour(std::int64_t thread, std::int64_t waves, std::int64_t lanes) {
  if (waves == 1) return colour(thread, lanes + lanes / 8);
  return colour(thread / lanes, waves,
                static_cast<double>(thread % lanes) / static_cast<double>(lanes));
}

}  // namespace

Panel threads_panel(layout::Index threads, std::int64_t columns, std::int64_t waves,
                    std::int64_t lanes, const std::string& caption) {
  Panel panel{{caption}, std::ssize(threads) / columns, columns};
  require_drawable(panel.rows, columns);
  const auto at = [&](std::int64_t row, std::int64_t column) {
    return threads.begin() + row * columns + column;
  };

  for (std::int64_t row = 0; row < panel.rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::int64_t thread = *at(row, column);
      if (thread == kNobody) continue;
      Box box{
          {row, column}, 0, 1, thread_colour(thread, waves, lanes), std::to_string(thread % lanes)};
      while (column + box.width < columns && *at(row, column + box.width) == thread) ++box.width;
      for (; row + box.height < panel.rows; ++box.height) {
        const auto first = at(row + box.height, column);
        if (std::count(first, first + box.width, thread) != box.width) break;
        std::fill_n(first, box.width, kNobody);
      }
      panel.boxes.push_back(std::move(box));
    }
  }
  return panel;
}

void add_threads_legend(Picture& picture, std::int64_t waves, std::int64_t lanes) {
  const bool by_wave = waves > 1;
  const std::int64_t count = by_wave ? waves : lanes;
  picture.legend_title = by_wave ? "wave (higher lanes are darker)" : "lane";
  for (std::int64_t i = 0; i < count; i += (count + 15) / 16)
    picture.legend.emplace_back(std::to_string(i),
                                by_wave ? colour(i, count) : thread_colour(i, waves, lanes));
}

Panel holders_panel(const layout::Distribution& distribution, const std::string& caption) {
  const layout::Index& lengths = distribution.lengths();
  const std::int64_t columns = lengths.size() > 1 ? lengths.back() : 1;
  require_drawable(layout::product(lengths) / columns, columns);
  layout::Index threads;
  layout::Index element(lengths.size());
  do threads.push_back(distribution.holders(element).front().thread);
  while (layout::advance(element, lengths));
  return threads_panel(std::move(threads), columns, distribution.waves(), distribution.lanes(),
                       caption);
}

void add_holders_legend(Picture& picture, const layout::Distribution& distribution) {
  add_threads_legend(picture, distribution.waves(), distribution.lanes());
}

}  // namespace wavecheck::cli::show
