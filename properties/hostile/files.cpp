// The files that users write or store.
#include "toolchain/files.hpp"

#include "crosscheck/results.hpp"
#include "fuzz/campaign/saved_case.hpp"
#include "fuzz/space/family_space.hpp"
#include "fuzz/space/kernel_name.hpp"
#include "harness/families/built_in.hpp"
#include "properties/hostile/subjects.hpp"

namespace wavecheck::hostile {
namespace {

std::string as_file(std::string_view text) {
  static const toolchain::TemporaryDirectory directory;
  toolchain::write_file(directory.path() / "input.json", text);
  return directory.path() / "input.json";
}

void judge_config(const harness::Family& family, const harness::Config& config,
                  const harness::Machine& machine) {
  if (family.refusal(config, machine)) return;
  family.text(config, machine);
  family.problems(config, machine);
}

Inputs sample_spaces() {
  return {R"({"tile_config": {"block_m": {"min": 64, "max": 512, "step": 64, "exclude": [192]},
    "block_n": {"values": [1]}, "warp_m": {"values": [1, 2]}, "warp_n": {"values": [1]},
    "warp_tile_m": {"values": [64]}, "warp_tile_n": {"values": [1]},
    "thread_tile_m": {"values": [1]}, "thread_tile_n": {"values": [1]}}, // a comment
    "trait_config": {"reduce_op": {"values": ["max"]}, "output_index": {"values": [true]},
    "pooling_dim": {"values": ["2d"]}},
    "test_params": {"problem_sizes_2d": [{"N": 1, "H": 8, "W": 8, "C": 4, "Y": 2, "X": 2}]}})",
          R"({"tile_config": {"tile_m": {"values": [32]}, "tile_n": {"values": [32]},
    "tile_k": {"min": 16, "max": 64, "step": 16}, "warp_m": {"values": [1]},
    "warp_n": {"values": [1]}, "warp_k": {"values": [1]}, "warp_tile_m": {"values": [16]},
    "warp_tile_n": {"values": [16]}, "warp_tile_k": {"values": [16]}},
    "trait_config": {"pipeline": {"values": ["compv4"]}, "scheduler": {"values": ["intrawave"]}}})",
          toolchain::read_file(WAVECHECK_SOURCE_DIR "/examples/row_sum/space.json"),
          "pool_fp16_2d_max_idx_nonan_128x1_1x1_128x1_2x1"};
}

void read_space(std::string_view text) {
  const harness::Machine& machine = harness::machine_for(target_named("gfx942"));
  for (const harness::Family& family : harness::built_in_families())
    if (const auto config = fuzz::parse_kernel_name(family.name, text))
      return judge_config(family, *config, machine);

  fuzz::SpaceFile file = fuzz::read_space_file(as_file(text));
  static_cast<void>(file.space.count_text());
  fuzz::Point last;
  for (const fuzz::Axis& axis : file.space.axes) {
    last.push_back(axis.size() - 1);
    static_cast<void>(axis.simpler_than(last.back()));
  }
  if (file.space.point_of(file.space.config_at(last)) != last)
    throw std::logic_error("a config is not found in its own space");

  const bool is_pooling = file.space.find("block_m") != nullptr;
  if (!is_pooling && file.space.find("tile_m") == nullptr) return;
  const harness::Family& family = harness::family_named(is_pooling ? "pooling" : "contraction");
  const harness::Config config =
      harness::Config{{"dtype", "fp16"}}.with(file.space.config_at(last));
  fuzz::check_parameters(file, family);
  judge_config(family, config, machine);
}

Inputs sample_cases() {
  const std::string head = R"({"format": "wavecheck-case", "version": 1, "arch": "gfx1250",
    "kind": "wrong-result", "seed": 3, "report": "", )";
  return {head + R"("source": "a.hip", "compiler_arguments": ["-O1"], "config": {"N": 2.5},
    "problem": {}})",
          head + R"("family": "grid", "config": {"form": "run_time", "wgm": 2, "num_xcds": 2},
    "problem": {"rows": 3, "columns": 2, "surplus": 1}})",
          head + R"("family": "tdm", "config": {"element_bytes": 2, "rank": 2, "padded": true},
    "problem": {"length0": 4, "length1": 3, "box0": 2, "tile0": 2, "origin0": 1, "pad": 2}})",
          head + R"("family": "elementwise", "config": {"op": "in", "dtype": "fp8",
    "out_dtype": "fp16", "block_m": 4, "block_n": 16, "warps": 1, "thread_tile_n": 2},
    "problem": {"M": 3, "N": 5, "x_gap": 1, "y_step": 2, "far": 1, "far_bits": 0, "data": 3}})"};
}

void read_case(std::string_view text) {
  const auto [origin, failure, shrunk] = fuzz::load_case(as_file(text));
  if (origin.family.empty()) return;
  const harness::Family& family = harness::family_named(origin.family);
  const harness::Case tested{&harness::machine_for(target_named(origin.arch)), failure.trial.config,
                             failure.trial.problem};
  if (!family.refusal(tested.config, *tested.machine)) family.job(tested);
}

// The recording has a case on each line; each of the shorter ones makes a file.
Inputs sample_results() {
  constexpr std::size_t kLongest = 4096;
  const std::string text =
      toolchain::read_file(WAVECHECK_SOURCE_DIR "/properties/crosscheck/h200.json");
  Inputs inputs;
  for (std::size_t at = 0; (at = text.find("\n{\"case\"", at + 1)) != std::string::npos;) {
    const std::string line = text.substr(at, text.rfind('}', text.find('\n', at + 1)) + 1 - at);
    if (line.size() <= kLongest)
      inputs.push_back(text.substr(0, text.find("\"sources\"")) +
                       R"("sources": {}, "code": {}, "count": 1, "cases": [)" + line + "]}");
  }
  return inputs;
}

void read_results(std::string_view text) { crosscheck::read_results(as_file(text), nullptr); }

}  // namespace

Subject config_spaces() { return {"config_spaces", sample_spaces, read_space}; }
Subject saved_cases() { return {"saved_cases", sample_cases, read_case}; }
Subject results() { return {"results", sample_results, read_results}; }

}  // namespace wavecheck::hostile
