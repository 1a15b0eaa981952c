#include "properties/harness/compare.hpp"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

namespace wavecheck::harness {
namespace {

constexpr std::size_t kElementsShown = 8;

bool is_right(const Expectation& expected, std::size_t element, double got) {
  const double want = expected.values[element];
  if (std::isnan(want)) return std::isnan(got);
  if (expected.bounds.empty()) return got == want && std::signbit(got) == std::signbit(want);
  return std::isinf(want) ? got == want : std::fabs(got - want) <= expected.bounds[element];
}

std::string describe_element(const std::string& name, const Expectation& expected,
                             std::size_t element, double got) {
  const std::vector<std::int64_t> coordinates = expected.tensor.coordinates_of(element);
  std::string line = "  " + name;
  for (const std::int64_t coordinate : coordinates) line += fmt::format("[{}]", coordinate);
  line += fmt::format(" is {}, not {}", got, expected.values[element]);
  if (!expected.bounds.empty()) line += fmt::format(" within {}", expected.bounds[element]);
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
  std::size_t wrong = 0;
  for (std::size_t element = 0; element < got.size(); ++element) {
    if (is_right(expected, element, got[element])) continue;
    if (++wrong <= kElementsShown)
      lines += describe_element(buffer.name, expected, element, got[element]);
  }
  if (wrong == 0) return "";
  return fmt::format("{}: {} of {} elements differ from the reference\n{}", buffer.name, wrong,
                     got.size(), lines);
}

std::string stray_writes(const Buffer& allowed, const Buffer& after) {
  std::size_t changed = 0;
  std::uint64_t first = 0;
  for (std::size_t i = 0; i < allowed.pieces.size(); ++i) {
    const Buffer::Piece& piece = allowed.pieces[i];
    for (std::size_t at = 0; at < piece.bytes.size(); ++at) {
      if (piece.bytes[at] == after.pieces.at(i).bytes.at(at)) continue;
      if (changed++ == 0) first = piece.offset + at;
    }
  }
  if (changed == 0) return "";
  return fmt::format("{}: {} of the bytes outside the output changed, the first at offset {}\n",
                     allowed.name, changed, first);
}

}  // namespace

std::optional<std::string> compare(const Job& job, std::span<const Buffer> after,
                                   std::span<const Expectation> expectations) {
  std::string report;
  std::vector<Buffer> allowed = job.buffers;
  for (const Expectation& expected : expectations) {
    const Buffer& buffer = after[expected.buffer];
    report += wrong_elements(buffer, expected);
    write_codes(allowed[expected.buffer], expected.tensor, read_codes(buffer, expected.tensor));
  }
  for (std::size_t i = 0; i < allowed.size(); ++i) report += stray_writes(allowed[i], after[i]);
  if (report.empty()) return std::nullopt;
  return report;
}

}  // namespace wavecheck::harness
