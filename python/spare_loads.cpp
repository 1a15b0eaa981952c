#include "python/spare_loads.hpp"

#include <algorithm>

#include "model/check/common/byte_set.hpp"
#include "model/memory/address_space.hpp"

namespace wavecheck::python {
namespace {

// These bound the memory. Beyond them, races are reported as in any other program.
constexpr std::size_t kMostSpans = 1 << 21;
constexpr std::size_t kMostPendingLoads = 1 << 12;
constexpr std::size_t kSpansPerBatch = 1 << 12;

// How far the spans so far reach: the farthest, and the farthest of any other wave.
class Reach {
 public:
  void extend(u64 wave, u64 end) {
    if (wave != wave_) others_end_ = std::max(others_end_, std::min(end, end_));
    if (end <= end_) return;
    end_ = end;
    wave_ = wave;
  }
  [[nodiscard]] u64 without(u64 wave) const { return wave == wave_ ? others_end_ : end_; }

 private:
  u64 wave_ = 0, end_ = 0, others_end_ = 0;
};

}  // namespace

class SpareLoads::Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(SpareLoads& owner) : owner_(owner) {}

  void begins(const wave::PreparedLaunch&, wave::Dim3, u32 waves) override {
    first_wave_ = owner_.next_wave_.fetch_add(waves);
    pending_.assign(waves, {});
  }

  void access(const wave::Site& site, const wave::Note&, const wave::Access& access) override {
    if (owner_.gave_up_ || access.lanes == 0 || access.space == wave::Space::scratch) return;
    const u32 wave = site.wave.wave;
    Pending& pending = pending_[wave];
    const bool writes = access.kind != wave::AccessKind::read;
    if (access.space == wave::Space::global && access.allocation->writable) {
      (writes ? written_ : pending.bytes).add(access);
      ++pending.accesses;
    }
    if (!writes && pending.accesses < kMostPendingLoads) return;
    record(pending.bytes, wave, false);
    record(written_, wave, true);
    pending.accesses = 0;
    if (spans_.size() >= kSpansPerBatch) owner_.take(spans_);
  }

  void ends() override { owner_.take(spans_); }

 private:
  // What a wave has loaded since it last wrote.
  struct Pending {
    check::ByteSet bytes;
    std::size_t accesses = 0;
  };

  void record(check::ByteSet& bytes, u32 wave, bool written) {
    for (const auto [begin, end] : bytes.runs())
      spans_.push_back({begin, end, first_wave_ + wave, written});
    bytes.clear();
  }

  SpareLoads& owner_;
  u64 first_wave_ = 0;
  std::vector<Pending> pending_;
  check::ByteSet written_;
  std::vector<Span> spans_;
};

bool SpareLoads::explain_every_racing_load() {
  if (gave_up_) return false;
  std::ranges::sort(spans_, {}, &Span::begin);
  Reach loads, writes;
  for (const Span& span : spans_) {
    if (span.begin < (span.written ? loads : writes).without(span.wave)) return false;
    (span.written ? writes : loads).extend(span.wave, span.end);
  }
  return true;
}

std::unique_ptr<const wave::Note> SpareLoads::study(const wave::Operation&) {
  auto note = std::make_unique<wave::Note>();
  note->accesses = true;
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> SpareLoads::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

void SpareLoads::take(std::vector<Span>& spans) {
  const std::scoped_lock lock(mutex_);
  if (spans_.size() + spans.size() > kMostSpans) gave_up_ = true;
  if (!gave_up_) spans_.insert(spans_.end(), spans.begin(), spans.end());
  spans.clear();
}

}  // namespace wavecheck::python
