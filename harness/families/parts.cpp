#include "harness/families/parts.hpp"

#include <limits>
#include <numeric>
#include <stdexcept>

#include "harness/data.hpp"
#include "model/number/rounding.hpp"

namespace wavecheck::harness {
namespace {

constexpr std::int64_t kMostThreads = 1024;
constexpr std::int64_t kMostTileParameter = 1 << 15;
constexpr double kMostElements = 1 << 26;
constexpr std::int64_t kMostGap = std::int64_t{1} << 33, kMostStep = 1 << 10, kMostFarBits = 4;
constexpr std::int64_t kFarGranule = 16;  // keeps every vector aligned
constexpr std::uint64_t kUnwritten = 0xa5a5a5a5a5a5a5a5;

// FNV-1a.
std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

// Up to the permutations of seven axes.
std::int64_t last_order(std::size_t rank) {
  std::int64_t orders = 1;
  for (std::int64_t axes = 2; axes < std::min<std::int64_t>(static_cast<std::int64_t>(rank), 8);
       ++axes)
    orders *= axes;
  return orders - 1;
}

}  // namespace

int tile_parameter(const Config& config, std::string_view name, std::optional<int> fallback) {
  const std::int64_t value = fallback ? config.integer_or(name, *fallback) : config.integer(name);
  return static_cast<int>(std::clamp(value, -kMostTileParameter, kMostTileParameter + 1));
}

Verdict check_positive(const Config& config, Words names) {
  for (const std::string_view name : names) {
    const std::int64_t value = config.integer_or(name, 1);
    if (value < 1 || value > kMostTileParameter)
      return broken("positivity", "{} is {}, but must be from 1 to {}", name, value,
                    kMostTileParameter);
  }
  return {};
}

Verdict check_word(const Config& config, const char* name, Words words) {
  if (choice_of(config, name, words) < words.size()) return {};
  std::string listed;
  for (const std::string_view word : words) listed += fmt::format(" {}", word);
  return broken(name, "{} is '{}', which is none of{}", name, config.word(name), listed);
}

Verdict check_dtype(const Config& config, std::string_view name, const Machine& machine,
                    std::string_view also) {
  const std::string_view word = also.empty() ? config.word(name) : config.word_or(name, also);
  if (find_dtype(word, machine) != nullptr || (!also.empty() && word == also)) return {};
  return broken("dtype", "{} is '{}', for which there is no kernel", name, word);
}

Verdict check_block_size(std::int64_t waves, const Machine& machine) {
  if (waves >= 1 && waves * machine.wave_size <= kMostThreads) return {};
  return broken("block_size", "{} waves of {} lanes are not from 1 to {} threads", waves,
                machine.wave_size, kMostThreads);
}

Verdict check_lds(std::int64_t bytes, const Machine& machine) {
  if (bytes <= machine.lds_bytes) return {};
  return broken("lds_size", "it needs {} bytes of LDS, and {} has {}", bytes, machine.name,
                machine.lds_bytes);
}

std::size_t choice_of(const Config& config, std::string_view name, Words words) {
  return static_cast<std::size_t>(std::ranges::find(words, config.word_or(name, *words.begin())) -
                                  words.begin());
}

std::vector<Value> values_of(Words words) {
  std::vector<Value> values;
  for (const std::string_view word : words) values.emplace_back(std::string(word));
  return values;
}

std::string KernelSource::symbol() const { return fmt::format("{}_{:x}", name, hash_of(function)); }

std::string KernelSource::text() const {
  return fmt::format("#include \"{}\"\nWAVECHECK_KERNEL({}, {}, {},\n    {})\n", header, symbol(),
                     threads, arguments, function);
}

Launch KernelSource::launch(std::int64_t workgroups, Bytes bytes,
                            std::vector<Launch::Pointer> pointers) const {
  return {.kernel = symbol(),
          .workgroups = {static_cast<std::uint32_t>(workgroups), 1, 1},
          .threads = {static_cast<std::uint32_t>(threads), 1, 1},
          .arguments = std::move(bytes),
          .pointers = std::move(pointers)};
}

std::int64_t read(const Problem& problem, const std::string& name, std::int64_t least,
                  std::int64_t most) {
  const std::int64_t value = problem.integer_or(name, least);
  if (value < least || value > most) device::require_within("'" + name + "'", value, least, most);
  return value;
}

Tensor Placement::lay_out(const Problem& problem, const number::Format& format,
                          Integers extents) const {
  if (std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies()) > kMostElements)
    throw std::invalid_argument(fmt::format("tensor '{}' has more than 2^26 elements", name));

  std::vector<std::size_t> axes;  // the fastest first
  for (std::size_t axis = extents.size(); axis-- > 0;)
    if (axis != fastest_axis) axes.push_back(axis);
  for (std::int64_t n = read(problem, name + "_order", 0, last_order(extents.size())); n > 0; --n)
    std::ranges::prev_permutation(axes);

  Integers strides(extents.size());
  strides[fastest_axis] = read(problem, name + "_step", 1, kMostStep);
  const std::int64_t gap = read(problem, name + "_gap", 0, kMostGap);
  std::size_t previous = fastest_axis;
  for (const std::size_t axis : axes) {
    strides[axis] = strides[previous] * extents[previous] + gap;
    previous = axis;
  }

  std::erase_if(axes, [&](std::size_t axis) { return extents[axis] == 1; });
  if (read(problem, "far", 0) == number && !axes.empty()) {
    const std::int64_t bytes = std::int64_t{1} << (32 + read(problem, "far_bits", 0, kMostFarBits));
    const std::int64_t span = bytes / std::max<std::int64_t>(far_element_bytes, format.bits / 8);
    strides[axes.back()] += (span / (extents[axes.back()] - 1) / kFarGranule + 1) * kFarGranule;
  }
  return {format, std::move(extents), std::move(strides)};
}

void Placement::add_ranges(std::vector<Range>& ranges, std::size_t rank, std::int64_t vector,
                           bool required) const {
  ranges.push_back({name + "_order", 0, last_order(rank)});
  ranges.push_back(
      {.name = name + "_step", .least = 1, .most = required && vector > 1 ? 1 : 3, .rarity = 4});
  ranges.push_back({name + "_gap", 0, 2 * vector, vector, required ? vector : 1, 2});
}

void add_common_ranges(std::vector<Range>& ranges, std::int64_t tensors) {
  ranges.push_back({.name = "far", .most = tensors, .rarity = 4});
  ranges.push_back({"far_bits", 0, 0});
  ranges.push_back({"data", 0, static_cast<std::int64_t>(Data::any_bits)});
  ranges.push_back({"data_seed", 0, 999});
}

Buffer input_buffer(const std::string& name, const Tensor& tensor, const Problem& problem) {
  const auto data =
      static_cast<Data>(read(problem, "data", 0, static_cast<std::int64_t>(Data::any_bits)));
  const auto seed = static_cast<std::uint64_t>(read(problem, "data_seed", 0));
  // A maximum may skip the one, and a product with zero hides the other.
  const std::uint64_t filler =
      seed % 2 == 0 || !tensor.format.has_nan()
          ? number::largest_code(tensor.format)
          : number::encode(tensor.format, std::numeric_limits<double>::quiet_NaN());
  Buffer buffer = make_buffer(name, tensor, filler);
  write_codes(buffer, tensor, generate_data(tensor, data, seed + hash_of(name)));
  return buffer;
}

Buffer output_buffer(const std::string& name, const Tensor& tensor) {
  return make_buffer(name, tensor, kUnwritten);
}

device::HostTensor host_tensor(const Tensor& tensor) {
  return {.element_bytes = tensor.format.bits / 8,
          .lengths = {tensor.extents.begin(), tensor.extents.end()},
          .strides = {tensor.strides.begin(), tensor.strides.end()}};
}

double summation_error(double roundings, double unit) {
  const double first_order = roundings * unit;
  return first_order < 1 ? first_order / (1 - first_order) : std::numeric_limits<double>::max();
}

}  // namespace wavecheck::harness
