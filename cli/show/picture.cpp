#include "cli/show/picture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "model/finding/xml.hpp"
#include "model/layout/base/arithmetic.hpp"
#include "model/layout/base/reject.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::cli::show {
namespace {

// In pixels.
constexpr double kMargin = 20, kLine = 18, kRuler = 32, kSharedPanelWidth = 600;
constexpr double kLargestCell = 26, kWidestCell = 36, kPanelHeight = 768;
constexpr double kLargestLabel = 11, kSmallestLabel = 8, kTextSize = 13;
constexpr double kGlyphWidth = 0.64;  // of the font's size, in the widest common sans-serif

double width_of(std::string_view text, double size) {
  return kGlyphWidth * size * static_cast<double>(text.size());
}

// The top left `rows` by `columns` of a panel, at some scale.
struct View {
  const Panel& panel;
  std::vector<std::string> caption;
  std::int64_t rows, columns;
  double cell_height, cell_width;

  double x(std::int64_t column) const { return static_cast<double>(column) * cell_width; }
  double y(std::int64_t row) const { return static_cast<double>(row) * cell_height; }
  bool shows(Cell cell) const { return cell.row < rows && cell.column < columns; }

  double label_size() const {
    double size = kLargestLabel;
    for (const Box& box : panel.boxes)
      if (shows(box.corner) && !box.label.empty())
        size = std::min({size, 0.8 * y(box.height), 0.84 * x(box.width) / width_of(box.label, 1)});
    return size;
  }

  double width() const {
    double widest = x(columns);
    for (const std::string& line : caption)
      widest = std::max(widest, 0.88 * width_of(line, kTextSize));
    return kRuler + widest;
  }
};

View whole(const Panel& panel, double room) {
  const auto fit = [](double length, std::int64_t cells, double most) {
    const double exact = length / static_cast<double>(cells);
    return exact < 1 ? exact : std::min(std::floor(exact), most);
  };
  const double height = fit(kPanelHeight, panel.rows, panel.square_cells ? kLargestCell : kLine);
  const double width = fit(room, panel.columns, kWidestCell);
  const double side = std::min(height, width);
  View view{panel, panel.caption, panel.rows, panel.columns, side, side};
  // Cells are stretched rather than left too small for their labels.
  if (!panel.square_cells || view.label_size() < kSmallestLabel + 1) {
    view.cell_height = height;
    view.cell_width = width;
  }
  return view;
}

View corner(const Panel& panel, bool beside) {
  const std::int64_t rows = std::min<std::int64_t>(panel.rows, 32);
  const std::int64_t columns = std::min<std::int64_t>(panel.columns, 16);
  View view{panel,
            {fmt::format("top left {}x{}, magnified", rows, columns * panel.column_step)},
            rows,
            columns,
            beside ? 24 : kLine,
            24};
  while (view.label_size() < kSmallestLabel + 1) view.cell_width += 2;
  return view;
}

class Canvas {
 public:
  void text(double x, double y, std::string_view words, std::string_view style) {
    body_ += fmt::format("<text x=\"{:g}\" y=\"{:g}\" {}>{}</text>\n", x, y, style,
                         finding::xml_escaped(words));
  }

  void rectangle(double x, double y, double width, double height, std::string_view style) {
    body_ += fmt::format("<rect x=\"{:g}\" y=\"{:g}\" width=\"{:g}\" height=\"{:g}\" {}/>\n", x, y,
                         width, height, style);
  }

  // (x, y) is the corner of the view's cells; its caption and rulers lie above and to the left.
  void view(const View& view, double x, double y) {
    body_ += fmt::format("<g transform=\"translate({:g} {:g})\">\n", x, y);
    for (std::size_t i = 0; i < view.caption.size(); ++i)
      text(0, -kLine * static_cast<double>(view.caption.size() - i) - 6, view.caption[i],
           i == 0 ? R"(font-weight="bold")" : "");
    rulers(view);
    boxes(view);
    path(view);
    labels(view);
    body_ += "</g>\n";
  }

  std::string finish(double width, double height, std::string_view title) const {
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
        "viewBox=\"0 0 {0:.0f} {1:.0f}\" "
        "font-family=\"sans-serif\" font-size=\"{2:g}\" fill=\"#1b1f24\">\n<title>{3}</title>\n"
        "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{4}</svg>\n",
        width, height, kTextSize, finding::xml_escaped(title), body_);
  }

 private:
  void rulers(const View& view) {
    const auto every = [](double cell, double room) {
      return static_cast<std::int64_t>(
          std::bit_ceil(static_cast<std::uint64_t>(std::ceil(room / cell))));
    };
    body_ += "<g font-size=\"10\" fill=\"#57606a\">\n";
    const double number_width =
        width_of(std::to_string(view.columns * view.panel.column_step), 10) + 4;
    for (std::int64_t column = 0; column < view.columns;
         column += every(view.cell_width, view.cell_width < 12 ? 40 : number_width))
      text(view.x(column) + view.cell_width / 2, -5,
           std::to_string(column * view.panel.column_step), R"(text-anchor="middle")");
    for (std::int64_t row = 0; row < view.rows;
         row += every(view.cell_height, view.cell_height < 12 ? 40 : 12))
      text(-5, view.y(row) + view.cell_height / 2 + 3.5, std::to_string(row),
           R"(text-anchor="end")");
    body_ += "</g>\n";
  }

  static double shown_width(const View& view, const Box& box) {
    return view.x(std::min(box.width, view.columns - box.corner.column));
  }
  static double shown_height(const View& view, const Box& box) {
    return view.y(std::min(box.height, view.rows - box.corner.row));
  }

  void boxes(const View& view) {
    const double cell = std::min(view.cell_width, view.cell_height);
    for (const bool outlined : {false, true}) {
      body_ += outlined
                   ? fmt::format("<g stroke=\"#000\" stroke-width=\"{:g}\">\n", cell < 12 ? 1.2 : 2)
                   : fmt::format("<g stroke=\"#fff\" stroke-width=\"{:g}\">\n", cell < 4    ? 0
                                                                                : cell < 12 ? 0.4
                                                                                            : 1);
      for (const Box& box : view.panel.boxes)
        if (view.shows(box.corner) && box.outlined == outlined)
          rectangle(view.x(box.corner.column), view.y(box.corner.row), shown_width(view, box),
                    shown_height(view, box), fmt::format("fill=\"{}\"", box.fill));
      body_ += "</g>\n";
    }
  }

  // Long jumps are faint, or they would hide the short steps.
  void path(const View& view) {
    const std::vector<Cell>& cells = view.panel.path;
    std::string steps, jumps;
    for (std::size_t i = 1; i < cells.size(); ++i) {
      const Cell from = cells[i - 1], to = cells[i];
      if (!view.shows(from) || !view.shows(to)) continue;
      (std::max(std::abs(to.row - from.row), std::abs(to.column - from.column)) > 1 ? jumps
                                                                                    : steps) +=
          fmt::format("M{:g} {:g}L{:g} {:g}", view.x(from.column) + view.cell_width / 2,
                      view.y(from.row) + view.cell_height / 2,
                      view.x(to.column) + view.cell_width / 2,
                      view.y(to.row) + view.cell_height / 2);
    }
    const bool labelled = view.label_size() >= kSmallestLabel;
    for (const auto& [lines, opacity] : {std::pair(steps, 0.95), std::pair(jumps, 0.45)})
      if (!lines.empty())
        body_ += fmt::format(
            "<path d=\"{}\" stroke=\"{}\" stroke-width=\"{}\" stroke-linecap=\"round\" "
            "opacity=\"{}\"/>\n",
            lines, labelled ? "#fff" : "#000", labelled ? 3 : 0.7, opacity);
  }

  void labels(const View& view) {
    const double size = view.label_size();
    if (size < kSmallestLabel) return;
    body_ += fmt::format("<g font-size=\"{:.1f}\" text-anchor=\"middle\">\n", size);
    for (const Box& box : view.panel.boxes)
      if (view.shows(box.corner) && !box.label.empty())
        text(view.x(box.corner.column) + shown_width(view, box) / 2,
             view.y(box.corner.row) + shown_height(view, box) / 2 + 0.36 * size, box.label,
             box.outlined ? R"(font-weight="bold")" : "");
    body_ += "</g>\n";
  }

  std::string body_;
};

// Each inner list is a row of views on the page. A lone panel has its corner beside it.
std::vector<std::vector<View>> arrange(const std::vector<Panel>& panels) {
  const bool alone = panels.size() == 1;
  std::vector<std::vector<View>> shelves(2);
  for (const Panel& panel : panels) {
    shelves[0].push_back(whole(panel, alone ? kPanelHeight : kSharedPanelWidth));
    if (shelves[0].back().label_size() < kSmallestLabel)
      shelves[alone ? 0 : 1].push_back(corner(panel, alone));
  }
  if (shelves[1].empty()) shelves.pop_back();
  return shelves;
}

std::string svg_of(const Picture& picture) {
  Canvas canvas;
  canvas.text(kMargin, kMargin + 12, picture.title, R"(font-size="16" font-weight="bold")");
  canvas.text(kMargin, kMargin + 32, picture.subtitle, R"(fill="#57606a")");
  double right =
      kMargin + std::max(width_of(picture.title, 16), 0.85 * width_of(picture.subtitle, kTextSize));
  double y = kMargin + 44;

  const std::vector<std::vector<View>> shelves = arrange(picture.panels);
  std::vector<double> widths(shelves.front().size());
  for (const std::vector<View>& shelf : shelves)
    for (std::size_t i = 0; i < shelf.size(); ++i)
      widths[i] = std::max(widths[i], shelf[i].width());
  for (const std::vector<View>& shelf : shelves) {
    std::size_t caption_lines = 0;
    for (const View& view : shelf) caption_lines = std::max(caption_lines, view.caption.size());
    const double top = y + kLine * static_cast<double>(caption_lines + 1) + 8;
    double x = kMargin;
    for (std::size_t column = 0; const View& view : shelf) {
      canvas.view(view, x + kRuler, top);
      right = std::max(right, x + view.width());
      y = std::max(y, top + view.y(view.rows) + 10);
      x += widths[column++] + kMargin;
    }
  }

  y += 8;
  canvas.text(kMargin, y + 13, picture.legend_title, "");
  const double indent = kMargin + width_of(picture.legend_title, kTextSize) + 8;
  for (double x = indent; const auto& [label, fill] : picture.legend) {
    const double width = std::max(28.0, width_of(label, kLargestLabel) + 8);
    if (x + width > right) {
      x = indent;
      y += kLine + 2;
    }
    canvas.rectangle(x, y, width - 2, kLine, fmt::format("fill=\"{}\"", fill));
    canvas.text(x + width / 2 - 1, y + 13, label, R"(font-size="11" text-anchor="middle")");
    x += width;
  }
  return canvas.finish(right + kMargin, y + kLine + kMargin, picture.title);
}

}  // namespace

// Hues are evenly spaced in Oklab (Ottosson, 2020), where they look evenly spaced and equally
// light.
std::string colour(std::int64_t index, std::int64_t count, double shade) {
  const double hue =
      4.4 + 2 * std::numbers::pi * static_cast<double>(index) / static_cast<double>(count);
  const double lightness = 0.9 - 0.24 * shade, chroma = 0.085 + 0.08 * shade;
  const double a = chroma * std::cos(hue), b = chroma * std::sin(hue);
  const double l = std::pow(lightness + 0.3963 * a + 0.2158 * b, 3);
  const double m = std::pow(lightness - 0.1056 * a - 0.0639 * b, 3);
  const double s = std::pow(lightness - 0.0895 * a - 1.2915 * b, 3);
  const auto channel = [](double linear) {
    return std::lround(255 * std::pow(std::clamp(linear, 0.0, 1.0), 1 / 2.2));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(4.0767 * l - 3.3077 * m + 0.2310 * s),
                     channel(-1.2684 * l + 2.6098 * m - 0.3413 * s),
                     channel(-0.0042 * l - 0.7034 * m + 1.7076 * s));
}

void require_drawable(std::int64_t rows, std::int64_t columns) {
  layout::require_within(layout::checked_multiply(rows, columns), 1, kMostPictureCells,
                         "the number of cells to draw");
}

void write_svg(const Picture& picture, const std::string& path) {
  toolchain::write_file(path, svg_of(picture));
}

}  // namespace wavecheck::cli::show
