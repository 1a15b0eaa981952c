// The arithmetic is tested in properties/matrix; this is about the instruction around it.
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {

TEST_CASE("an MFMA takes AGPRs and a constant C, and ignores EXEC") {
  Rig rig;
  rig.in.exec = 1;
  rig.in.v[0] = lanes_of([](u32 lane) { return f(static_cast<float>(lane % 16)); });  // A[m][k] = m
  rig.in.v[1].fill(f(2));
  const Registers out = rig.run(R"(
    v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 1.0
    v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[0:3]
    s_mov_b64 exec, -1
    v_accvgpr_read_b32 v8, a3)");
  CHECK(out.v[8] == lanes_of([](u32 lane) {
          const u32 row = lane / 16 * 4 + 3;
          return f(static_cast<float>(16 * row + 1));
        }));
}

TEST_CASE("a constant C of a double MFMA fills both registers of each element") {
  const Registers out = Rig().run("v_mfma_f64_16x16x4_f64 v[8:15], v[0:1], v[2:3], 2.0");
  CHECK((out.v[14][9] == 0 && out.v[15][9] == 0x40000000));
}

}  // namespace wavecheck::wave
