// One run of the fuzzer: saved failures first, then the sequence, on several threads.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <set>

#include "fuzz/campaign/failure_list.hpp"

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
  std::set<std::string> unchecked_kinds;  // a saved case of such a kind would pass, mended or not
};

struct Tally {
  // These four count the configs of the sequence.
  std::uint64_t passed = 0, failed = 0, invalid = 0, not_supported = 0;
  std::uint64_t runs_not_supported = 0;  // of the configs that passed or failed on other problems
  std::uint64_t replayed = 0;            // saved cases that passed or failed
  std::uint64_t saved_not_run = 0;       // since they are no longer valid, or not supported
  std::uint64_t drawn = 0;               // for all shards together
  std::uint64_t pairs = 0, pairs_covered = 0;
  bool exhausted = false;    // the sequence came to its end
  bool gave_up = false;      // but only since it found no more in a vast space
  std::string first_reason;  // for which a config was not valid, or not supported
  finding::Report checked;   // the launches, the warnings and what was suppressed
  std::vector<SavedFailure> failures;
};

// Called one at a time, from any thread.
struct Listener {
  std::function<void(const Tally&, const Config&, const Verdict&)> on_verdict;
  // With the one that is new, or that one has now been shrunk to. It is on disk by then.
  std::function<void(const Tally&, const SavedFailure&)> on_failure;
  // With the first config that shows it.
  std::function<void(const Config&, const finding::Finding&)> on_warning;
  std::function<void(const std::filesystem::path&, const Verdict&)> on_saved_case_not_run;
};

// Returns when the plan is done, or soon after a stop. When the time is up, no config is begun and
// shrinking ends, but the saved cases and the configs that are under way run to their verdicts: a
// config that hangs is just the one that would be cut off.
Tally run_campaign(const Space& space, Subject& subject, const Plan& plan, const Listener& listener,
                   const std::stop_token& stop, const std::stop_token& time_is_up = {});

}  // namespace wavecheck::fuzz
