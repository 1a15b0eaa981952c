// One run of the fuzzer: saved failures first, then the sequence, on several threads.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>

#include "fuzz/campaign/saved_case.hpp"

namespace wavecheck::fuzz {

struct Plan {
  Origin origin;
  std::filesystem::path failures;  // the folder of saved cases
  std::uint64_t seed = 1;
  std::uint64_t shard = 0,
                shards = 1;  // it takes the configs whose number is `shard` modulo `shards`
  std::uint64_t most_configs = std::numeric_limits<std::uint64_t>::max();  // of all shards together
  std::size_t most_failures = 5;
  unsigned threads = 1;
};

struct SavedFailure {
  Failure failure;
  std::filesystem::path path;
  bool shrunk = false;  // otherwise it is being shrunk, or a stop came first
};

struct Tally {
  std::uint64_t passed = 0, failed = 0, invalid = 0;  // configs of the sequence
  std::uint64_t replayed = 0;                         // saved cases that passed or failed
  std::uint64_t drawn = 0;                            // for all shards together
  std::uint64_t pairs = 0, pairs_covered = 0;
  bool exhausted = false;  // the sequence came to its end
  bool gave_up = false;    // but only since it found no more in a vast space
  std::vector<SavedFailure> failures;
};

// Called one at a time, from any thread.
struct Listener {
  std::function<void(const Tally&, const Config&, const Verdict&)> on_verdict;
  // With the one that is new, or that one has now been shrunk to. It is on disk by then.
  std::function<void(const Tally&, const SavedFailure&)> on_failure;
};

// Returns when the plan is done, or soon after a stop.
Tally run_campaign(const Space& space, Subject& subject, const Plan& plan, const Listener& listener,
                   const std::stop_token& stop);

}  // namespace wavecheck::fuzz
