#include "harness/tensor.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace wavecheck::harness {
namespace {

constexpr std::uint64_t kWidestFilledGap = 1 << 16;

template <class AnyBuffer>
auto* locate(AnyBuffer& buffer, std::uint64_t offset, std::size_t bytes) {
  const auto next = std::ranges::upper_bound(buffer.pieces, offset, {}, &Buffer::Piece::offset);
  if (next == buffer.pieces.begin() || offset + bytes > next[-1].offset + next[-1].bytes.size())
    throw std::invalid_argument("a tensor does not lie in the pieces of buffer " + buffer.name);
  return &next[-1].bytes[offset - next[-1].offset];
}

}  // namespace

std::size_t Tensor::element_bytes() const { return static_cast<std::size_t>(format.bits / 8); }

std::size_t Tensor::element_count() const {
  std::size_t count = 1;
  for (const std::int64_t extent : extents) count *= static_cast<std::size_t>(extent);
  return count;
}

std::vector<std::uint64_t> Tensor::byte_offsets() const {
  std::vector<std::uint64_t> offsets{0};
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    std::vector<std::uint64_t> finer;
    finer.reserve(offsets.size() * static_cast<std::size_t>(extents[axis]));
    for (const std::uint64_t start : offsets)
      for (std::int64_t i = 0; i < extents[axis]; ++i)
        finer.push_back(start + static_cast<std::uint64_t>(i * strides[axis]) * element_bytes());
    offsets = std::move(finer);
  }
  return offsets;
}

std::vector<std::int64_t> Tensor::coordinates_of(std::size_t element) const {
  std::vector<std::int64_t> coordinates(extents.size());
  auto rest = static_cast<std::int64_t>(element);
  for (std::size_t axis = extents.size(); axis-- > 0; rest /= extents[axis])
    coordinates[axis] = rest % extents[axis];
  return coordinates;
}

Buffer make_buffer(std::string name, const Tensor& tensor, std::uint64_t filler) {
  const std::size_t width = tensor.element_bytes();
  std::vector<std::uint64_t> offsets = tensor.byte_offsets();
  if (!std::ranges::is_sorted(offsets)) std::ranges::sort(offsets);

  Buffer buffer{.name = std::move(name)};
  for (const std::uint64_t offset : offsets) {
    if (buffer.pieces.empty() || offset > buffer.size + kWidestFilledGap)
      buffer.pieces.push_back({.offset = offset});
    buffer.size = offset + width;
    buffer.pieces.back().bytes.resize(buffer.size - buffer.pieces.back().offset);
  }
  for (Buffer::Piece& piece : buffer.pieces)
    for (std::size_t at = 0; at < piece.bytes.size(); at += width)
      std::memcpy(&piece.bytes[at], &filler, width);
  return buffer;
}

void write_codes(Buffer& buffer, const Tensor& tensor, std::span<const std::uint64_t> codes) {
  const std::vector<std::uint64_t> offsets = tensor.byte_offsets();
  if (codes.size() != offsets.size())
    throw std::invalid_argument("the data does not match the extents of " + buffer.name);
  const std::size_t width = tensor.element_bytes();
  for (std::size_t i = 0; i < codes.size(); ++i)
    std::memcpy(locate(buffer, offsets[i], width), &codes[i], width);
}

Codes read_codes(const Buffer& buffer, const Tensor& tensor) {
  const std::size_t width = tensor.element_bytes();
  Codes codes;
  for (const std::uint64_t offset : tensor.byte_offsets())
    std::memcpy(&codes.emplace_back(), locate(buffer, offset, width), width);
  return codes;
}

std::vector<double> read_values(const Buffer& buffer, const Tensor& tensor) {
  std::vector<double> values;
  for (const std::uint64_t code : read_codes(buffer, tensor))
    values.push_back(number::decode(tensor.format, code));
  return values;
}

}  // namespace wavecheck::harness
