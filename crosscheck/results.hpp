// What a runner wrote. docs/guides/crosscheck.md has the format.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crosscheck/trial.hpp"

namespace wavecheck::crosscheck {

// One case on the card.
struct CardRun {
  struct Change {
    std::size_t buffer = 0, piece = 0;
    std::string bytes;
  };

  std::vector<Change> changes;
  std::optional<std::string> fault;
  std::optional<std::string> skipped;  // why the card could not take it

  // The job's buffers as the card left them.
  [[nodiscard]] std::vector<harness::Buffer> buffers_after(const harness::Job& job) const;
};

struct Results {
  std::string device, processor, driver, compiler;
  const harness::Machine* card = nullptr;
  std::map<std::string, std::string> code;  // of each module, from an AMD card
  std::vector<Trial> trials;
  std::vector<CardRun> runs;  // one for each trial
};

// How the file names a case: JSON on one line.
std::string description_of(const Trial& trial);

// Throws std::invalid_argument, with the file and the key, if it is cut or has more than 1 GiB, if
// its cases are not what their descriptions give here, or if it is from other sources than
// `kernels`. Null takes any sources, unless they are an AMD card's and were launched otherwise.
Results read_results(const std::filesystem::path& path, const harness::Headers* kernels);

}  // namespace wavecheck::crosscheck
