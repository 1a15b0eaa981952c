// The long run of differential testing: see docs/internals/differential.md.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>

#include "properties/differential/campaign.hpp"

namespace wavecheck::differential {
namespace {

struct Options {
  std::uint64_t seed = 1;
  unsigned seeds = 25;
  unsigned kernels = 8;
  unsigned shrink = 200;
  std::vector<std::string> targets;
  std::string cache;
  bool wave64 = false;
  std::vector<unsigned> levels{0, 1, 2, 3};
};

std::vector<Build> builds_of(const Options& options) {
  std::vector<const Target*> targets;
  targets.reserve(representative_targets().size());
  for (const std::string& name : options.targets) targets.push_back(&target_named(name));
  for (const Target& target : representative_targets())
    if (options.targets.empty()) targets.push_back(&target);
  std::vector<Build> builds;
  for (const Target* target : targets)
    for (const unsigned level : options.levels)
      if (!options.wave64 || target->has_both_wave_sizes)
        builds.push_back({target, level, options.cache, options.wave64 ? 64 : target->wave_size});
  return builds;
}

void print_failures(const Tally& tally, unsigned attempts) {
  for (const std::string& failure : tally.compiler_failures)
    fmt::print("not compiled: {}", failure);
  // One fault tends to show in many builds. The last is optimised most, and is easiest to read.
  std::map<std::size_t, const Difference*> by_kernel;
  for (const Difference& difference : tally.differences) {
    fmt::print("{}", summary_of(difference));
    by_kernel[difference.index] = &difference;
  }
  for (const auto& [index, difference] : by_kernel)
    if (attempts != 0) fmt::print("shrunk: {}", describe(shrink(*difference, attempts)));
}

void print_kernel(std::uint64_t seed, unsigned index) {
  Batch batch = generate_batch(seed, index + 1);
  batch.kernels.erase(batch.kernels.begin(), batch.kernels.end() - 1);
  fmt::print("{}", source_of(batch));
}

int run(const Options& options) {
  const std::vector<Build> builds = builds_of(options);
  std::size_t runs = 0, repeats = 0, uncompiled = 0, differences = 0;
  for (unsigned i = 0; i < options.seeds; ++i) {
    const Tally tally = compare_seed(options.seed + i, options.kernels, builds);
    print_failures(tally, options.shrink);
    runs += tally.runs;
    repeats += tally.repeats;
    uncompiled += tally.compiler_failures.size();
    differences += tally.differences.size();
    fmt::print("after seed {}: {} kernels, {} runs, {} repeats, {} not compiled, {} differences\n",
               options.seed + i, (i + 1) * options.kernels, runs, repeats, uncompiled, differences);
    std::fflush(stdout);
  }
  return differences == 0 && runs > 0 ? 0 : 1;
}

}  // namespace
}  // namespace wavecheck::differential

int main(int argc, char** argv) try {
  wavecheck::differential::Options options;
  CLI::App app("Compares random kernels on the model with the same source on the host");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", options.seed, "The first seed");
  app.add_option("--seeds", options.seeds, "How many seeds")->check(CLI::Range(1, 1'000'000));
  app.add_option("--kernels", options.kernels, "Kernels for each seed")->check(CLI::Range(1, 1000));
  app.add_option("--arch", options.targets, "Targets; one of each generation if none is given");
  app.add_flag("--wave64", options.wave64, "RDNA's waves of 64 lanes, and no other targets");
  app.add_option("--cache", options.cache, "A folder that keeps code objects for the next run")
      ->check(CLI::ExistingDirectory);
  app.add_option("--level", options.levels, "Levels of optimisation")->check(CLI::Range(0, 3));
  std::optional<unsigned> printed;
  app.add_option("--print", printed,
                 "Print the source of this kernel of the seed, and run nothing");
  app.add_option("--shrink", options.shrink, "Smaller kernels to try after a difference");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!printed) return wavecheck::differential::run(options);
  wavecheck::differential::print_kernel(options.seed, *printed);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "differential: %s\n", error.what());
  return 2;
}
