#include "properties/mutation/trace.hpp"

#include <set>
#include <tuple>

#include "model/isa/code_object.hpp"
#include "model/wave/interface/launch.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::mutation {
namespace {

using wave::AccessKind;

struct Touch {
  Moment moment;
  AccessKind kind;
};

struct Record {
  u64 entry_offset;
  Trace trace;
  // By the workgroup, which is 0 for global memory, and the dword. No benchmark has smaller data.
  std::map<std::pair<std::size_t, u64>, std::vector<Touch>> touches;
  std::size_t workgroups = 0;
};

class Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Record& record) : record_(record) {}

  void begins(const wave::PreparedLaunch& launch, wave::Dim3, u32 waves) override {
    code_address_ = launch.entry - record_.entry_offset;
    first_wave_ = record_.trace.waves.size();
    record_.trace.waves.resize(first_wave_ + waves, {++record_.workgroups});
  }

  void instruction(const wave::Site& site, const wave::Note&, wave::LaneMask exec) override {
    record_.trace.waves[first_wave_ + site.wave.wave].instructions.push_back(
        {site.operation.address - code_address_, exec});
  }

  void access(const wave::Site& site, const wave::Note&, const wave::Access& access) override {
    if (access.space == wave::Space::scratch) return;
    const std::size_t number = first_wave_ + site.wave.wave;
    const WaveTrace& wave = record_.trace.waves[number];
    const Moment now{number, wave.instructions.size() - 1};
    for (std::size_t lane = 0; lane < wave::kMaxLanes; ++lane) {
      if ((access.lanes >> lane & 1) == 0) continue;
      const u64 address = access.base + access.offsets[lane];
      for (u64 dword = address / 4; 4 * dword < address + access.bytes; ++dword) {
        auto& touches =
            record_.touches[{access.space == wave::Space::lds ? wave.workgroup : 0, dword}];
        if (touches.empty() || touches.back().moment != now) touches.push_back({now, access.kind});
      }
    }
  }

 private:
  Record& record_;
  u64 code_address_ = 0;
  std::size_t first_wave_ = 0;
};

struct Recorder : wave::Observer {
  Record record;

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation&) override {
    auto note = std::make_unique<wave::Note>();
    note->before = note->accesses = true;
    return note;
  }
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(record);
  }
};

}  // namespace

Trace trace_of(const Subject& subject, const Target& target,
               std::span<const std::byte> code_object) {
  Recorder recorder;
  recorder.record.entry_offset = isa::CodeObject({code_object}).functions().at(0).extent.offset;
  run(subject, target, code_object, {.checks = check::Selection::none(), .observers = {&recorder}});

  std::set<std::pair<Moment, Moment>> conflicts;
  for (const auto& [dword, touches] : recorder.record.touches)
    for (const Touch& change : touches) {
      if (change.kind == AccessKind::read) continue;
      for (const Touch& other : touches)
        if (other.moment.wave != change.moment.wave &&
            (change.kind != AccessKind::atomic || other.kind != AccessKind::atomic))
          conflicts.insert(std::minmax(change.moment, other.moment));
    }
  recorder.record.trace.conflicts.assign(conflicts.begin(), conflicts.end());
  return std::move(recorder.record.trace);
}

}  // namespace wavecheck::mutation
