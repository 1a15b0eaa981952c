// Counts, for each line of the source, instructions, cycles of LDS and bytes of global memory.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "model/check/common/sink.hpp"
#include "model/finding/profile.hpp"
#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

class Profiler : public wave::Observer {
 public:
  Profiler(const Target& target, Sink::Locate locate)
      : target_(target), locate_(std::move(locate)) {}

  // Of all workgroups that have ended.
  [[nodiscard]] finding::Profile profile() const;

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;

 private:
  class Follower;

  std::size_t row_at(const finding::Location& location);
  std::optional<std::size_t> row_of_users_call(const std::vector<u64>& path);

  const Target& target_;
  Sink::Locate locate_;
  mutable std::mutex mutex_;
  std::map<finding::SourceLine, std::size_t> rows_;  // positions in counts_
  std::vector<finding::Counts> counts_;
  std::map<std::vector<u64>, std::optional<std::size_t>> callers_;  // rows, by the calls
};

}  // namespace wavecheck::check
