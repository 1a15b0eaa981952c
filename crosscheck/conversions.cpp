#include "crosscheck/conversions.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "device/conversions/arguments.hpp"
#include "harness/families/parts.hpp"
#include "model/number/rounding.hpp"

namespace wavecheck::crosscheck {
namespace {

using device::kFloatBlocks;
using device::kFloatsPerBlock;
using harness::Case;
using harness::Machine;

constexpr std::int64_t kBlocksPerCase = 256;
constexpr std::size_t kBlocksShown = 4;

enum BufferIndex : std::size_t { blocks_buffer, hashes_buffer };

const harness::Dtype& dtype_of(const harness::Config& config, const Machine& machine) {
  return *harness::find_dtype(config.word("dtype"), machine);
}

// A permutation, whose step is near the golden section. It starts at 1.0, among the numbers that
// every format has.
harness::Codes blocks_of(const harness::Problem& problem) {
  constexpr std::int64_t kStart = 0x3f8, kStep = 2531;
  const std::int64_t first = harness::read(problem, "first", 0, kFloatBlocks - 1);
  harness::Codes blocks;
  for (std::int64_t i = 0; i < harness::read(problem, "blocks", 1, kFloatBlocks - first); ++i)
    blocks.push_back(static_cast<std::uint64_t>((kStart + (first + i) * kStep) % kFloatBlocks));
  return blocks;
}

harness::KernelSource source_of(const harness::Config& config, const Machine& machine) {
  return {"device/conversions/kernel.hpp", "hash_conversions",
          device::kHashingWaves * machine.wave_size, "ConversionArguments",
          fmt::format("hash_conversions<{}>", dtype_of(config, machine).name)};
}

harness::Verdict refusal(const harness::Config& config, const Machine& machine) {
  if (harness::Verdict verdict = harness::check_dtype(config, "dtype", machine)) return verdict;
  const harness::Dtype& dtype = dtype_of(config, machine);
  if (dtype.bytes() <= 2 && !dtype.format->is_integer()) return {};
  return harness::broken("dtype", "{} is no small float", dtype.name);
}

harness::Job job(const Case& tested) {
  using device::ConversionArguments;
  const harness::KernelSource source = source_of(tested.config, *tested.machine);
  const harness::Codes blocks = blocks_of(tested.problem);
  const auto count = static_cast<std::int64_t>(blocks.size());
  const harness::Tensor list{number::kInt32, {count}, {1}};
  harness::Job job{source.text(),
                   {harness::make_buffer("blocks", list, 0),
                    harness::output_buffer("hashes", {number::kInt32, {2 * count}, {1}})},
                   {source.launch(count, harness::bytes_of(ConversionArguments{}),
                                  {{offsetof(ConversionArguments, blocks), blocks_buffer},
                                   {offsetof(ConversionArguments, hashes), hashes_buffer}})}};
  harness::write_codes(job.buffers[blocks_buffer], list, blocks);
  return job;
}

std::uint64_t hash_of_block(const number::Format& format, unsigned first) {
  const auto overflow =
      format.bits == 8 ? number::Overflow::saturate_finite : number::Overflow::propagate;
  std::uint64_t hash = 0, last_code = 0;
  unsigned hashed_code = 0;
  for (unsigned bits = first; bits != first + kFloatsPerBlock; ++bits) {
    const std::uint64_t code = number::encode(format, std::bit_cast<float>(bits),
                                              number::Rounding::nearest_even, overflow);
    // Neighbours mostly share a code, which spares decoding it.
    if (code != last_code)
      hashed_code =
          std::isnan(number::decode(format, code)) ? device::kAnyNan : static_cast<unsigned>(code);
    last_code = code;
    hash += device::hash_term(bits, hashed_code);
  }
  return hash;
}

}  // namespace

const harness::Family& conversions_family() {
  static const harness::Family family{
      .name = "conversions",
      .headers = harness::device_headers(),
      .refusal = refusal,
      .text = [](const harness::Config& config,
                 const Machine& machine) { return source_of(config, machine).text(); },
      .job = job};
  return family;
}

std::vector<Case> conversion_cases(const Machine& card, std::int64_t blocks) {
  std::vector<std::string> dtypes{"fp16", "bf16", "fp8_ocp", "bf8_ocp"};
  if (card.fnuz) dtypes.insert(dtypes.end(), {"fp8_fnuz", "bf8_fnuz"});
  std::vector<Case> cases;
  for (const std::string& dtype : dtypes)
    for (std::int64_t first = 0; first < blocks; first += kBlocksPerCase)
      cases.push_back({&card,
                       {{"dtype", dtype}},
                       {{"first", first}, {"blocks", std::min(kBlocksPerCase, blocks - first)}}});
  return cases;
}

std::uint64_t floats_in(const Case& tested) {
  return blocks_of(tested.problem).size() * kFloatsPerBlock;
}

Case one_block_of(const Case& tested, std::size_t index) {
  const std::int64_t first = tested.problem.integer_or("first", 0);
  return {tested.machine, tested.config, {{"first", first + static_cast<std::int64_t>(index)}}};
}

std::optional<WrongBlocks> wrong_conversions(const Case& tested,
                                             std::span<const harness::Buffer> after) {
  const harness::Dtype& dtype = dtype_of(tested.config, *tested.machine);
  const harness::Codes blocks = blocks_of(tested.problem);
  std::vector<std::uint64_t> hashes(blocks.size());
  const harness::Bytes& bytes = after[hashes_buffer].pieces.at(0).bytes;
  std::memcpy(hashes.data(), bytes.data(), bytes.size());

  std::size_t wrong = 0, first_wrong = 0;
  std::string lines;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const unsigned first = static_cast<unsigned>(blocks[i]) * kFloatsPerBlock;
    if (hashes[i] == hash_of_block(*dtype.format, first) || ++wrong > kBlocksShown) continue;
    if (wrong == 1) first_wrong = i;
    const unsigned last = first + (kFloatsPerBlock - 1);
    lines += fmt::format("  the floats from {} to {} ({:#010x} to {:#010x})\n",
                         std::bit_cast<float>(first), std::bit_cast<float>(last), first, last);
  }
  if (wrong == 0) return std::nullopt;
  return WrongBlocks{
      first_wrong,
      fmt::format("to {}: {} of {} blocks have another hash than model/number gives\n{}",
                  dtype.name, wrong, blocks.size(), lines)};
}

}  // namespace wavecheck::crosscheck
