#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr std::size_t kFirstResult = 8;

void check_example(const Example& example, Rig& rig) {
  rig.mode = example.mode;
  for (std::size_t n = 0; n < example.in.size(); ++n) rig.in.v[n].fill(rig.in.s[n] = example.in[n]);
  for (std::size_t n = kFirstResult; n < rig.in.v.size(); ++n)
    rig.in.v[n].fill(rig.in.s[n] = kBefore);
  const Registers out = rig.run(example.code);
  for (std::size_t n = 0; n < example.out.size(); ++n) {
    CAPTURE(example.code, example.in, n, rig.options.cpu_level, rig.in.exec);
    if (example.code.starts_with("s_")) {
      CHECK(out.s[kFirstResult + n] == example.out[n]);
      continue;
    }
    const Lanes& got = out.v[kFirstResult + n];
    const Lanes want = lanes_of([&](u32 lane) {
      if (lane >= rig.lane_count()) return 0U;
      return (rig.in.exec >> lane & 1) != 0 ? example.out[n] : kBefore;
    });
    CHECK(got[0] == want[0]);
    CHECK((got == want));
  }
}

}  // namespace

void check_examples(const std::vector<Example>& examples, std::string_view target) {
  for (const CpuLevel level : cpu_levels_of_host()) {
    for (const Example& example : examples) {
      Rig rig(target);
      rig.options.cpu_level = level;
      if (level == best_cpu_level()) check_example(example, rig);
      rig.in.exec = 0x8000'00ff'f0f0'0005;
      check_example(example, rig);
    }
  }
}

}  // namespace wavecheck::wave
