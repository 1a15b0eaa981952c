#include "properties/differential/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "properties/differential/generator.hpp"
#include "toolchain/compiler.hpp"

namespace wavecheck::differential {
namespace {

constexpr unsigned kRepeatedLevel = 2;
constexpr std::size_t kCandidatesAtOnce = 4;

std::string label(std::uint64_t seed, std::size_t index, const Build& build) {
  return fmt::format("seed {}, kernel {}, {} -O{}", seed, index, build.name(), build.level);
}

Batch only(const Batch& batch, std::size_t kernel) {
  return {{batch.kernels[kernel]}, batch.input, batch.flushing};
}

// The first run has the best CPU level and one thread.
std::vector<Host> other_hosts(std::uint64_t seed, const Build& build) {
  if (build.level != kRepeatedLevel) return {};
  return {{wave::CpuLevel::baseline, kWorkgroups, seed + 1},
          {std::min(wave::CpuLevel::avx2, wave::best_cpu_level()), 2}};
}

void compare_build(std::uint64_t seed, const Batch& batch, std::span<const Result> expected,
                   const Build& build, Tally& tally, std::size_t first_index = 0) {
  const std::size_t count = batch.kernels.size();
  std::string code;
  try {
    code = build_for(build, batch);
  } catch (const toolchain::CompileError& error) {
    // The host took the same text, so the compiler has failed. The other kernels can still run.
    const std::string_view message = error.what();
    if (count == 1)
      tally.compiler_failures.push_back(fmt::format("{}: {}\n", label(seed, first_index, build),
                                                    message.substr(0, message.find('\n'))));
    for (std::size_t i = 0; count > 1 && i < count; ++i)
      compare_build(seed, only(batch, i), expected.subspan(i, 1), build, tally, i);
    return;
  }

  const std::vector<Result> results = run_on_model(*build.target, code, batch);
  std::vector<std::optional<Mismatch>> found(count);
  for (std::size_t i = 0; i < count; ++i)
    found[i] = compare(batch.kernels[i], expected[i], results[i], Nans::all_equal);
  tally.runs += count;

  for (const Host& host : other_hosts(seed, build)) {
    const std::vector<Result> repeated = run_on_model(*build.target, code, batch, host);
    for (std::size_t i = 0; i < count; ++i) {
      if (found[i]) continue;
      found[i] = compare(batch.kernels[i], results[i], repeated[i], Nans::by_bits);
      if (found[i])
        found[i]->text.insert(0, fmt::format("against itself, at CPU level {} with {} threads: ",
                                             static_cast<int>(host.cpu_level), host.threads));
    }
    tally.repeats += count;
  }

  for (std::size_t i = 0; i < count; ++i)
    if (found[i])
      tally.differences.push_back({seed, build, first_index + i, only(batch, i), *found[i]});
}

}  // namespace

Batch generate_batch(std::uint64_t seed, unsigned kernels) {
  Random random(seed);
  Batch batch{.input = generate_input(random), .flushing = seed % 4 == 3};
  while (batch.kernels.size() < kernels)
    batch.kernels.push_back(generate_kernel(random, batch.flushing));
  return batch;
}

Tally compare_seed(std::uint64_t seed, unsigned kernels, std::span<const Build> builds) {
  Tally tally;
  const Batch batch = generate_batch(seed, kernels);
  const HostBuild host(batch);
  std::map<Lanes, std::vector<Result>> expected;
  for (const Build& build : builds) {
    const Lanes lanes = build.lanes();
    if (!expected.contains(lanes)) expected[lanes] = host.run(lanes);
    compare_build(seed, batch, expected[lanes], build, tally);
  }
  return tally;
}

Difference shrink(Difference difference, unsigned attempts) {
  // What has failed tends to fail again, so a success goes only halfway back.
  std::size_t rank = 0;
  bool progress = false;
  for (std::size_t tried = 0; tried < attempts;) {
    const Batch batch{reductions_of(difference.batch.kernels.front(), rank, kCandidatesAtOnce),
                      difference.batch.input, difference.batch.flushing};
    if (batch.kernels.empty()) {
      if (!std::exchange(progress, false)) break;
      rank = 0;
      continue;
    }
    Tally tally;
    compare_build(difference.seed, batch, HostBuild(batch).run(difference.build.lanes()),
                  difference.build, tally);
    tried += batch.kernels.size();
    if (tally.differences.empty()) {
      rank += batch.kernels.size();
      continue;
    }
    Difference& smaller = tally.differences.front();
    rank = (rank + smaller.index) / 2;
    progress = true;
    difference.batch = std::move(smaller.batch);
    difference.mismatch = std::move(smaller.mismatch);
  }
  return difference;
}

std::string summary_of(const Difference& difference) {
  return label(difference.seed, difference.index, difference.build) + ": " +
         difference.mismatch.text;
}

std::string describe(const Difference& difference) {
  const auto& [kernels, input, flushing] = difference.batch;
  const std::optional<unsigned> item = difference.mismatch.item;
  return summary_of(difference) + source_of(difference.batch) +
         (item ? inputs_text(kernels.front(), input, *item) : "");
}

}  // namespace wavecheck::differential
