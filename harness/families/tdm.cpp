// The tdm family: device/tdm against reference/movement. Dimensions count from the fastest, as a
// descriptor's do; a tensor's axes count from the slowest.
#include <bit>

#include "device/tdm/arguments.hpp"
#include "harness/data.hpp"
#include "harness/families/built_in.hpp"
#include "harness/families/parts.hpp"
#include "model/layout/base/arithmetic.hpp"
#include "reference/movement.hpp"

namespace wavecheck::harness {
namespace {

using device::ceil_div;
using device::CopyConfig;

const Words kStores{"tdm", "lanes"};
constexpr std::int64_t kMostTile = 0xffff, kMostPadBytes = 512, kMostPaddedRowBytes = 1024;
constexpr std::int64_t kMostGeneratedElements = 1 << 13;

enum BufferIndex : std::size_t { of_source, of_destination, of_rows };

CopyConfig kernel_of(const Config& config) {
  return {.element_bytes = tile_parameter(config, "element_bytes"),
          .rank = tile_parameter(config, "rank"),
          .warps = tile_parameter(config, "warps", 1),
          .padded = config.flag_or("padded", false),
          .gather_bits = tile_parameter(config, "gather_bits", 0),
          .store_by_lanes = choice_of(config, "store", kStores) == 1};
}

KernelSource source_of(const CopyConfig& kernel, const Machine& machine) {
  return {"device/tdm/kernel.hpp", "copy_box", kernel.warps * machine.wave_size, "CopyArguments",
          fmt::format("copy_box<CopyConfig{{{}, {}, {}, {}, {}, {}}}>", kernel.element_bytes,
                      kernel.rank, kernel.warps, kernel.padded, kernel.gather_bits,
                      kernel.store_by_lanes)};
}

Verdict refusal(const Config& config, const Machine& machine) {
  if (!machine.has_tdm) return broken("target", "{} has no Tensor Data Mover", machine.name);
  if (Verdict verdict = check_word(config, "store", kStores)) return verdict;
  const CopyConfig kernel = kernel_of(config);
  if (!device::divides(kernel.element_bytes, 8))
    return broken("element_bytes", "{} is not 1, 2, 4 or 8", kernel.element_bytes);
  if (kernel.rank < 1 || kernel.rank > device::kMostAxes)
    return broken("rank", "{} is not from 1 to {}", kernel.rank, device::kMostAxes);
  const int bits = kernel.gather_bits;
  if (bits != 0 && (kernel.rank != 2 || (bits != 16 && bits != 32)))
    return broken("gather", "it needs rank 2 and indices of 16 or 32 bits, not rank {} and {} bits",
                  kernel.rank, bits);
  return check_block_size(kernel.warps, machine);
}

Placement placement(const CopyConfig& kernel, std::size_t buffer) {
  return {buffer == of_source ? "source" : "destination", static_cast<std::int64_t>(buffer) + 1,
          static_cast<std::size_t>(kernel.rank) - 1};
}

struct Box {
  Box(const CopyConfig& kernel, const Problem& problem) {
    for (int d = kernel.rank; d-- > 0;) {
      const bool gathers = kernel.gather_bits != 0 && d == 1;
      lengths.push_back(read(problem, fmt::format("length{}", d), 1));
      origin.push_back(read(problem, fmt::format("origin{}", d), 0));
      box.push_back(read(problem, fmt::format("box{}", d), 1));
      tile.push_back(read(problem, fmt::format("tile{}", d), 1,
                          gathers ? 256 / kernel.gather_bits : kMostTile - kMostPadBytes));
      tiles.push_back(ceil_div(box.back(), tile.back()));
    }
    if (kernel.padded) pad = read(problem, "pad", 1, kMostPadBytes / kernel.element_bytes);
  }

  [[nodiscard]] bool can_pad(std::int64_t element_bytes) const {
    const std::int64_t row = tile.back() * element_bytes;
    return pad == 0 || (std::has_single_bit(static_cast<std::uint64_t>(row)) && row >= 8 &&
                        row <= kMostPaddedRowBytes && pad * element_bytes % 4 == 0);
  }

  Integers lengths, origin, box, tile, tiles;
  std::int64_t pad = 0;
};

// A double does not hold 64 bits, so each element is a last axis of smaller integers.
Tensor in_parts(Tensor tensor) {
  const std::int64_t bytes = tensor.format.bits / 8;
  tensor.format = bytes >= 4 ? number::kInt32 : number::kUint8;
  const std::int64_t parts = bytes * 8 / tensor.format.bits;
  for (std::int64_t& stride : tensor.strides) stride *= parts;
  tensor.extents.push_back(parts);
  tensor.strides.push_back(1);
  return tensor;
}

Tensor tensor_of(const CopyConfig& kernel, const Problem& problem, std::size_t buffer) {
  const Box box(kernel, problem);
  const number::Format bits{"bits", number::Kind::unsigned_integer, kernel.element_bytes * 8};
  Tensor tensor =
      placement(kernel, buffer).lay_out(problem, bits, buffer == of_source ? box.lengths : box.box);
  if (tensor.strides.back() != 1) device::refuse("the stride of dimension 0 must be 1");
  return tensor;
}

// Which index of the source each index of the destination takes, for each axis.
std::vector<Integers> chosen_indices(const CopyConfig& kernel, const Problem& problem) {
  const Box box(kernel, problem);
  std::vector<Integers> chosen(box.box.size());
  for (std::size_t axis = 0; axis < chosen.size(); ++axis)
    for (std::int64_t i = 0; i < box.box[axis]; ++i) chosen[axis].push_back(box.origin[axis] + i);
  if (kernel.gather_bits == 0) return chosen;

  // Any rows, and some past the last.
  const Codes random = generate_data({number::kInt32, {box.box[0]}}, Data::any_bits,
                                     static_cast<std::uint64_t>(read(problem, "data_seed", 0)));
  const std::int64_t end = std::min(box.lengths[0] + 2, std::int64_t{1} << kernel.gather_bits);
  for (std::size_t i = 0; i < random.size(); ++i)
    chosen[0][i] = static_cast<std::int64_t>(random[i]) % end;
  return chosen;
}

ProblemSpace problems(const Config& config, const Machine& /*machine*/) {
  const CopyConfig kernel = kernel_of(config);
  const std::int64_t granule = std::max(4 / kernel.element_bytes, 1);
  ProblemSpace space;
  for (int d = 0; d < kernel.rank; ++d) {
    const bool gathers = kernel.gather_bits != 0 && d == 1;
    const std::int64_t tile = gathers ? 256 / kernel.gather_bits : d == 0 ? 32 : 8 - kernel.rank;
    space.ranges.insert(space.ranges.end(),
                        {{fmt::format("length{}", d), 1, 2 * tile + 1, tile},
                         {fmt::format("origin{}", d), 0, gathers ? 0 : tile, 1, 1, 2},
                         {fmt::format("box{}", d), 1, 2 * tile + 1, tile},
                         {fmt::format("tile{}", d), 1, tile, d == 0 ? 8 : 1}});
  }
  if (kernel.padded) space.ranges.push_back({"pad", granule, 9 * granule, 1, granule});
  for (const std::size_t buffer : {of_source, of_destination})
    placement(kernel, buffer)
        .add_ranges(space.ranges, static_cast<std::size_t>(kernel.rank), 1, true);
  add_common_ranges(space.ranges, 2);
  std::erase_if(space.ranges, [](const Range& range) {
    return range.name == "data" || range.name.ends_with("_step");
  });
  // A stride has 48 bits, and gfx1250 the memory for some that need more than 32.
  std::ranges::find(space.ranges, "far_bits", &Range::name)->most = 4;

  space.is_valid = [kernel](const Problem& problem) {
    const Box box(kernel, problem);
    return box.can_pad(kernel.element_bytes) && layout::product(box.tiles) <= 64 &&
           std::max(layout::product(box.lengths), layout::product(box.box)) <=
               kMostGeneratedElements;
  };
  return space;
}

Job job(const Case& tested) {
  using device::CopyArguments;
  const CopyConfig kernel = kernel_of(tested.config);
  const Box box(kernel, tested.problem);
  if (!box.can_pad(kernel.element_bytes))
    device::refuse("padding needs rows of a power of two from 8 to 1024 bytes, and whole dwords");
  const Tensor from = tensor_of(kernel, tested.problem, of_source);
  const Tensor to = tensor_of(kernel, tested.problem, of_destination);

  CopyArguments arguments{
      .tiles = device::shape_of("the tiles", device::Lengths(box.tiles.begin(), box.tiles.end())),
      .pad = static_cast<unsigned>(box.pad)};
  std::int64_t lds_bytes = (box.tile.back() + box.pad) * kernel.element_bytes;
  for (int d = 0; d < kernel.rank; ++d) {
    const auto axis = static_cast<std::size_t>(kernel.rank - 1 - d);
    const auto of = [&](const Integers& list) { return static_cast<unsigned>(list[axis]); };
    arguments.dimensions[d] = {from.strides[axis], to.strides[axis], of(box.lengths),
                               of(box.origin),     of(box.box),      of(box.tile)};
    if (d > 0) lds_bytes *= box.tile[axis];
    device::require_within("the tile's LDS", lds_bytes, 1, tested.machine->lds_bytes);
  }

  const KernelSource source = source_of(kernel, *tested.machine);
  const Problem any_bits = tested.problem.with({{"data", static_cast<int>(Data::any_bits)}});
  Job job{source.text(),
          {input_buffer("source", in_parts(from), any_bits),
           output_buffer("destination", in_parts(to))},
          {source.launch(arguments.tiles.size, bytes_of(arguments),
                         {{offsetof(CopyArguments, source), of_source},
                          {offsetof(CopyArguments, destination), of_destination}})}};
  job.launches[0].dynamic_lds_bytes = static_cast<std::uint32_t>(lds_bytes);
  if (kernel.gather_bits != 0) {
    const Integers rows = chosen_indices(kernel, tested.problem)[0];
    const Tensor list{number::kInt32, {std::ssize(rows)}, {1}};
    job.buffers.push_back(make_buffer("rows", list, 0));
    write_codes(job.buffers[of_rows], list, Codes(rows.begin(), rows.end()));
    job.launches[0].pointers.push_back({offsetof(CopyArguments, rows), of_rows});
  }
  return job;
}

std::vector<Expectation> expectations(const Case& tested, const Job& job) {
  const CopyConfig kernel = kernel_of(tested.config);
  const Tensor from = in_parts(tensor_of(kernel, tested.problem, of_source));
  std::vector<Integers> chosen = chosen_indices(kernel, tested.problem);
  chosen.push_back(from.extents.back() == 1 ? Integers{0} : Integers{0, 1});

  // A transfer is the whole wave's, so its lane is given as 0.
  const auto owner = [kernel, box = Box(kernel, tested.problem),
                      wave_size = tested.machine->wave_size](std::span<const std::int64_t> at) {
    Integers tile, within;
    for (std::size_t axis = 0; axis < box.tile.size(); ++axis) {
      tile.push_back(at[axis] / box.tile[axis]);
      within.push_back(at[axis] % box.tile[axis]);
    }
    const std::int64_t thread = kernel.store_by_lanes
                                    ? layout::rank_of(within, box.tile) % (kernel.warps * wave_size)
                                    : (kernel.warps - 1) * wave_size;
    return Owner{layout::rank_of(tile, box.tiles), thread / wave_size, thread % wave_size};
  };
  return {{of_destination,
           in_parts(tensor_of(kernel, tested.problem, of_destination)),
           reference::select(read_values(job.buffers[of_source], from), from.extents, chosen),
           {},
           owner,
           2}};
}

}  // namespace

Family tdm_family() {
  return {
      .name = "tdm",
      .headers = device_headers(),
      .space = {{"element_bytes", {1, 2, 4, 8}},
                {"rank", {1, 2, 3, 4, 5}},
                {"warps", {1, 2}},
                {"padded", {false, true}},
                {"gather_bits", {0, 16, 32}},
                {"store", values_of(kStores)}},
      .budget = {.configs = 16, .cases = 256},
      .refusal = refusal,
      .text = [](const Config& config,
                 const Machine& machine) { return source_of(kernel_of(config), machine).text(); },
      .problems = problems,
      .job = job,
      .expectations = expectations};
}

}  // namespace wavecheck::harness
