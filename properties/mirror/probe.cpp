#include "properties/mirror/probe.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "harness/sources.hpp"
#include "model/runtime/device.hpp"
#include "model/wave/interface/observer.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::mirror {
namespace {

class LdsFollower : public wave::WorkgroupObserver {
 public:
  explicit LdsFollower(std::vector<LdsAccess>& accesses) : accesses_(accesses) {}

  void access(const wave::Site& /*site*/, const wave::Note& /*note*/,
              const wave::Access& access) override {
    if (access.space != wave::Space::lds) return;
    LdsAccess& seen = accesses_.emplace_back(LdsAccess{
        access.kind == wave::AccessKind::read ? layout::Access::read : layout::Access::write,
        access.bytes});
    for (std::size_t lane = 0; lane < access.offsets.size(); ++lane) {
      const auto address = static_cast<std::int64_t>(access.base + access.offsets[lane]);
      seen.addresses.push_back((access.lanes >> lane & 1) != 0 ? address : -1);
    }
  }

 private:
  std::vector<LdsAccess>& accesses_;
};

struct LdsWatcher : wave::Observer {
  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }

  std::unique_ptr<const wave::Note> study(const wave::Operation& /*operation*/) override {
    auto note = std::make_unique<wave::Note>();
    note->accesses = true;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<LdsFollower>(accesses);
  }

  std::vector<LdsAccess> accesses;
};

}  // namespace

Probes::Probes(const Target& target, std::vector<Probe> probes)
    : target_(target), probes_(std::move(probes)) {
  std::vector texts{toolchain::read_file(WAVECHECK_SOURCE_DIR "/properties/mirror/probes.hip")};
  for (const Probe& probe : probes_)
    texts.push_back(fmt::format("WAVECHECK_KERNEL(probe{}, {}, ProbeArguments, {})\n",
                                texts.size() - 1, probe.threads, probe.function));
  code_object_ = harness::compile(harness::device_headers(), texts, target);
}

Observed Probes::run(std::size_t probe, const Words& in, std::int64_t words_out) const {
  LdsWatcher watcher;
  runtime::Device device(target_, {.observers = {&watcher}});
  runtime::Module& module = device.load_module(std::as_bytes(std::span(code_object_)));
  Words out(static_cast<std::size_t>(words_out));
  const std::array pointers{device.allocate(runtime::MemoryKind::device, in.size() * 4, "in"),
                            device.allocate(runtime::MemoryKind::device, out.size() * 4, "out")};
  device.write(pointers[0], std::as_bytes(std::span(in)));
  device.launch(*device.find_kernel(module, fmt::format("probe{}", probe)),
                {{1, 1, 1}, {static_cast<std::uint32_t>(probes_[probe].threads), 1, 1}},
                std::as_bytes(std::span(pointers)));
  device.read(std::as_writable_bytes(std::span(out)), pointers[1]);
  for (const finding::Finding& found : device.findings()) throw std::runtime_error(to_text(found));
  return {std::move(out), std::move(watcher.accesses)};
}

}  // namespace wavecheck::mirror
