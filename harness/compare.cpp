#include "harness/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace wavecheck::harness {
namespace {

constexpr std::size_t kElementsShown = 8;
constexpr std::size_t kMapRows = 12, kMapColumns = 64;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool is_right(const Expectation& expected, std::size_t element, double got) {
  if (!expected.bounds.empty()) return expected.bounds[element].admits(got);
  const double want = expected.values[element];
  return std::isnan(want) ? std::isnan(got)
                          : got == want && std::signbit(got) == std::signbit(want);
}

// A character for each block of elements: '#' if all are wrong, '+' if some are, '.' if none is.
std::string map_of(const Expectation& expected, const std::vector<std::size_t>& wrong) {
  const std::span<const std::int64_t> extents = expected.tensor.extents;
  std::size_t columns = 1;
  for (const std::int64_t extent : extents.last(expected.axes_across))
    columns *= static_cast<std::size_t>(extent);
  const std::size_t rows = expected.values.size() / columns;
  const std::size_t height = (rows - 1) / kMapRows + 1, width = (columns - 1) / kMapColumns + 1;

  std::array<std::array<std::size_t, kMapColumns>, kMapRows> counts{};
  for (const std::size_t element : wrong)
    ++counts[element / columns / height][element % columns / width];

  std::string map =
      fmt::format("  where, as {} x {} in blocks of {} x {}:\n", rows, columns, height, width);
  for (std::size_t row = 0; row < rows; row += height) {
    map += "    ";
    for (std::size_t column = 0; column < columns; column += width) {
      const std::size_t count = counts[row / height][column / width];
      const std::size_t all = std::min(height, rows - row) * std::min(width, columns - column);
      map += count == 0 ? '.' : count == all ? '#' : '+';
    }
    map += '\n';
  }
  return map;
}

std::string describe_element(const std::string& name, const Expectation& expected,
                             std::size_t element, double got) {
  const std::vector<std::int64_t> coordinates = expected.tensor.coordinates_of(element);
  std::string line = "  " + name;
  for (const std::int64_t coordinate : coordinates) line += fmt::format("[{}]", coordinate);
  line += fmt::format(" is {}, not {}", got, expected.values[element]);
  if (!expected.bounds.empty() && expected.bounds[element].low < expected.bounds[element].high)
    line += fmt::format(" (from {} to {})", expected.bounds[element].low,
                        expected.bounds[element].high);
  if (expected.owner) {
    const Owner owner = expected.owner(coordinates);
    line +=
        fmt::format(" (workgroup {}, wave {}, lane {})", owner.workgroup, owner.wave, owner.lane);
  }
  return line + '\n';
}

std::string wrong_elements(const Buffer& buffer, const Expectation& expected) {
  const std::vector<double> got = read_values(buffer, expected.tensor);
  if (expected.values.size() != got.size() ||
      (!expected.bounds.empty() && expected.bounds.size() != got.size()))
    throw std::invalid_argument("the reference does not match the extents of " + buffer.name);

  std::string lines;
  std::vector<std::size_t> wrong;
  for (std::size_t element = 0; element < got.size(); ++element) {
    if (is_right(expected, element, got[element])) continue;
    wrong.push_back(element);
    if (wrong.size() <= kElementsShown)
      lines += describe_element(buffer.name, expected, element, got[element]);
  }
  if (wrong.empty()) return "";
  if (got.size() > kElementsShown) lines += map_of(expected, wrong);
  return fmt::format("{}: {} of {} elements differ from the reference\n{}", buffer.name,
                     wrong.size(), got.size(), lines);
}

// The offsets of the bytes that differ.
std::vector<std::uint64_t> changes(const Buffer& allowed, const Buffer& after) {
  std::vector<std::uint64_t> offsets;
  for (std::size_t i = 0; i < allowed.pieces.size(); ++i) {
    const Buffer::Piece& piece = allowed.pieces[i];
    if (piece.bytes == after.pieces.at(i).bytes) continue;
    for (std::size_t at = 0; at < piece.bytes.size(); ++at)
      if (piece.bytes[at] != after.pieces.at(i).bytes.at(at)) offsets.push_back(piece.offset + at);
  }
  return offsets;
}

std::string stray_writes(const Buffer& allowed, const Buffer& after) {
  const std::vector<std::uint64_t> changed = changes(allowed, after);
  if (changed.empty()) return "";
  return fmt::format("{}: {} of the bytes outside the output changed, the first at offset {}\n",
                     allowed.name, changed.size(), changed.front());
}

// The job's buffers, with the outputs as the kernels left them.
std::vector<Buffer> allowed_buffers(const Job& job, std::span<const Buffer> after,
                                    std::span<const Expectation> expectations) {
  std::vector<Buffer> allowed = job.buffers;
  for (const Expectation& expected : expectations)
    write_codes(allowed[expected.buffer], expected.tensor,
                read_codes(after[expected.buffer], expected.tensor));
  return allowed;
}

}  // namespace

Bound Bound::anything() { return {-kInfinity, kInfinity, true}; }

Bound Bound::spanning(std::span<const double> values) {
  Bound bound{kInfinity, -kInfinity};
  for (const double value : values) {
    bound.or_nan |= std::isnan(value);
    bound.low = std::fmin(bound.low, value);
    bound.high = std::fmax(bound.high, value);
  }
  return bound.or_nan && bound.low <= bound.high ? anything() : bound;
}

bool Bound::admits(double value) const {
  return std::isnan(value) ? or_nan : low <= value && value <= high;
}

std::optional<std::string> compare(const Job& job, std::span<const Buffer> after,
                                   std::span<const Expectation> expectations) {
  std::string report;
  for (const Expectation& expected : expectations)
    report += wrong_elements(after[expected.buffer], expected);
  const std::vector<Buffer> allowed = allowed_buffers(job, after, expectations);
  for (std::size_t i = 0; i < allowed.size(); ++i) report += stray_writes(allowed[i], after[i]);
  if (report.empty()) return std::nullopt;
  return report;
}

std::optional<WrongElement> first_wrong_element(const Job& job, std::span<const Buffer> after,
                                                std::span<const Expectation> expectations) {
  for (const Expectation& expected : expectations) {
    const std::vector<double> got = read_values(after[expected.buffer], expected.tensor);
    for (std::size_t element = 0; element < got.size(); ++element)
      if (!is_right(expected, element, got[element]))
        return WrongElement{expected.buffer, expected.tensor.byte_offsets()[element],
                            expected.tensor.format.name};
  }
  const std::vector<Buffer> allowed = allowed_buffers(job, after, expectations);
  for (std::size_t i = 0; i < allowed.size(); ++i)
    if (const std::vector<std::uint64_t> changed = changes(allowed[i], after[i]); !changed.empty())
      return WrongElement{i, changed.front()};
  return std::nullopt;
}

}  // namespace wavecheck::harness
