// Runs a few lines of assembly on the engine, and shows the registers that they leave.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "model/wave/schedule/engine.hpp"
#include "model/wave/state/mode.hpp"
#include "model/wave/state/registers.hpp"
#include "model/wave/translate/passes.hpp"

namespace wavecheck::wave {

using Lanes = std::array<u32, kMaxLanes>;

Lanes lanes_of(const std::function<u32(u32 lane)>& value);
std::vector<CpuLevel> cpu_levels_of_host();

// Of the first wave. Lanes that it does not have are zero, in EXEC too.
struct Registers {
  std::array<Lanes, 32> v{};
  std::array<u32, 32> s{};
  u64 vcc = 0;
  u64 exec = 0;
  bool scc = false;

  bool operator==(const Registers&) const = default;
};

// The code finds `in` in v0 to v31, s0 to s31, VCC, EXEC and SCC; the thread's id in v40; the
// workgroup's in s40; and the address of `buffer` in s[42:43]. Other registers are undefined.
class Rig {
 public:
  static constexpr u32 kBufferDwords = 4096;

  explicit Rig(std::string_view target = "gfx942") : Rig(target_named(target)) {}
  explicit Rig(const Target& target) : Rig(target, target.wave_size) {}
  Rig(const Target& target, u32 wave_size);

  Registers in{.exec = ~u64{0}};
  Engine::Options options;
  Passes passes;
  Mode mode = kDefaultMode;
  PreparedLaunch launch;  // one wave, with 4 KiB of LDS and 256 bytes of scratch
  std::vector<Observer*> observers;

  [[nodiscard]] u32 lane_count() const { return launch.descriptor.wave_size(); }
  memory::AddressSpace& memory() { return memory_; }
  // Defined, and at first holding 0, 1, 2, ...
  std::span<u32> buffer() { return {reinterpret_cast<u32*>(buffer_.data), kBufferDwords}; }
  [[nodiscard]] u64 buffer_address() const { return buffer_.address; }
  void set_pair(u32 first_sgpr, u64 value);

  Registers run(const std::string& code);
  // Without the loads and stores of registers around it. s[0:1] holds the buffer's address.
  void run_bare(const std::string& code);

  [[nodiscard]] const std::set<std::string>& approximate() const { return approximate_; }

 private:
  const Target& target_;
  memory::AddressSpace memory_{true};
  const memory::Allocation& buffer_;
  std::set<std::string> approximate_;
};

// Keeps what the tests of stray accesses and of definedness look at.
struct Recorder : Observer {
  struct Use {
    UndefinedUse::Kind use;
    LaneMask lanes;
    std::string mnemonic;
  };

  Needs wanted;
  std::vector<StrayAccess> strays;
  std::vector<Use> uses;

  explicit Recorder(Needs needs = {}) : wanted(needs) {}
  [[nodiscard]] Needs needs() const override { return wanted; }
  void stray_access(const Site&, const StrayAccess& stray) override { strays.push_back(stray); }
  void undefined_use(const Site& site, const UndefinedUse& use) override {
    uses.push_back({use.kind, use.lanes, site.operation.instruction.mnemonic});
  }
};

}  // namespace wavecheck::wave
