// Pictures of tiles as SVG. A panel whose boxes are too small for their labels gets a second,
// magnified view of its corner, so that a large tile shows both its pattern and its numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavecheck::cli::show {

constexpr std::int64_t kMostPictureCells = 512 * 512;

// The colour of item `index` of `count`; `shade` goes from 0 (light) to 1 (dark).
std::string colour(std::int64_t index, std::int64_t count, double shade = 0.4);

struct Cell {
  std::int64_t row, column;
};

struct Box {
  Cell corner;
  std::int64_t height, width;
  std::string fill, label;
  bool outlined = false;
};

struct Panel {
  std::vector<std::string> caption;
  std::int64_t rows, columns;
  std::int64_t column_step = 1;  // the tile's columns in one cell
  bool square_cells = true;
  std::vector<Box> boxes;
  std::vector<Cell> path;
};

struct Picture {
  std::string title, subtitle;
  std::vector<Panel> panels;
  std::string legend_title;
  std::vector<std::pair<std::string, std::string>> legend;  // label and colour
};

void require_drawable(std::int64_t rows, std::int64_t columns);
void write_svg(const Picture& picture, const std::string& path);

}  // namespace wavecheck::cli::show
