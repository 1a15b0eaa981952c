#include "model/check/profile/line_counter.hpp"

#include <algorithm>
#include <unordered_map>

namespace wavecheck::check {
namespace {

struct CounterNote : wave::Note {
  std::size_t instruction = 0;
};

}  // namespace

class LineCounter::Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Tally& tally) : tally_(tally) {}

  void instruction(const wave::Site&, const wave::Note& note, wave::LaneMask exec) override {
    if (exec == 0) return;
    const std::size_t instruction = static_cast<const CounterNote&>(note).instruction;
    if (instruction >= tally_.counts.size()) tally_.counts.resize(instruction + 1);
    if (tally_.counts[instruction]++ == 0) tally_.instructions_run.push_back(instruction);
  }

 private:
  Tally& tally_;
};

std::unique_ptr<const wave::Note> LineCounter::study(const wave::Operation& operation) {
  std::vector<finding::SourceLine> lines = users_lines_at(locate_({&operation.address, 1}));
  if (lines.empty()) return nullptr;
  auto note = std::make_unique<CounterNote>();
  note->before = true;
  note->instruction = lines_.size();
  lines_.push_back(std::move(lines));
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> LineCounter::follow_workgroups() {
  const std::scoped_lock lock(new_tally_);
  return std::make_unique<Follower>(tallies_.emplace_back());
}

// A line has run as often as the busiest of its instructions.
void LineCounter::launch_ends(const wave::PreparedLaunch&) {
  std::unordered_map<std::size_t, u64> counts;
  for (Tally& tally : tallies_)
    for (const std::size_t instruction : std::exchange(tally.instructions_run, {}))
      counts[instruction] += std::exchange(tally.counts[instruction], 0);
  finding::Coverage coverage;
  for (const auto& [instruction, count] : counts)
    for (const finding::SourceLine& line : lines_[instruction])
      coverage[line] = std::max(coverage[line], count);
  on_launch_end_(coverage);
}

}  // namespace wavecheck::check
