#include "cli/launch/on_card.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/common/outputs.hpp"
#include "cli/exit_status.hpp"
#include "crosscheck/card/rerun.hpp"
#include "model/saved/launch_file.hpp"

namespace wavecheck::cli {

int crosscheck_launches(std::span<const std::filesystem::path> paths, const std::string& results,
                        const LaunchReplayOptions& options) {
  if (!std::ranges::all_of(paths, names_launch))
    throw std::invalid_argument(
        "--saved takes either the fuzzer's cases or launches, but not both");
  if (!results.empty() && (paths.size() != 1 || !names_launch(results)))
    throw std::invalid_argument("--results takes a *.launch here, and then --saved only one");
  // A bad file is refused before a missing card could turn that into a skip.
  for (const std::filesystem::path& path : paths) {
    if (!saved::load_launch(path).completed)
      throw std::invalid_argument(
          fmt::format("{} did not end on the model, and might hang the card", path.string()));
  }
  const std::optional<card::Runtime> runtime = card::Runtime::with_a_card();
  if (!runtime) {
    fmt::print(stderr, "wavecheck: skipped: no AMD GPU answers here\n");
    return kNoGpu;
  }
  if (!results.empty()) prepare_outputs(std::vector<std::filesystem::path>{results}, paths);

  int status = kClean;
  for (const std::filesystem::path& path : paths) {
    const saved::Launch on_card = card::rerun(*runtime, saved::load_launch(path));
    if (!results.empty()) save_launch(on_card, results);
    status = std::max(status, replay_launch(on_card, path, options));
  }
  return status;
}

}  // namespace wavecheck::cli
