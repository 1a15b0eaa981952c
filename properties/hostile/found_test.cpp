// Inputs on which libFuzzer has found a fault.
#include "model/isa/decoder.hpp"
#include "properties/hostile/subjects.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::hostile {
namespace {

std::string text_of(const char* target, const std::vector<std::uint32_t>& words) {
  return isa::Decoder(target_named(target)).decode(std::as_bytes(std::span(words))).text;
}

TEST_CASE("the constant of a multiply-add is not taken for the code of an inline one") {
  using test::contains;
  CHECK_THAT(text_of("gfx942", {0x48000501, 0xff}), contains("v_madmk_f16 v0, v1, 0xff, v2"));
  CHECK_THAT(text_of("gfx942", {0x480004ff, 0x81}), contains("v_madmk_f16 v0, 0x81, 0x81, v2"));
  CHECK_THAT(text_of("gfx1250", {0x58000501, 0xf2}), contains("v_fmamk_f32 v0, v1, 0xf2, v2"));
  CHECK_THAT(text_of("gfx1201", {0xc8500501, 0x000200ff, 0x81}),
             contains("v_dual_fmaak_f32 v0, v1, v2, 0x81 :: v_dual_mov_b32 v3, 0x81"));
  CHECK_THAT(text_of("gfx942", {0x7e0002ff, 0x81}), contains("v_mov_b32_e32 v0, 0x81"));
}

TEST_CASE("an operand of a kind that is forbidden there makes no instruction") {
  CHECK(text_of("gfx1250", {0xbec050ff, 1}) == ".long 0xbec050ff");
  CHECK(text_of("gfx950", {0xd3ad8420, 0x0291fe02, 1}) == ".long 0xd3ad8420");
  CHECK(text_of("gfx1250", {0xcc3310f9, 0x00141004}) == ".long 0xcc3310f9");
}

TEST_CASE("a literal after an encoding that can have none is no instruction") {
  const std::array<std::uint32_t, 4> words{0xd3a30000, 0xddddfffe};
  for (const char* target : {"gfx90a", "gfx942"})
    CHECK_FALSE(isa::Decoder(target_named(target)).decode(std::as_bytes(std::span(words))).valid);
}

TEST_CASE("an instruction whose literal is cut off is none") {
  const isa::Decoder decoder(target_named("gfx1250"));
  const std::array<std::uint32_t, 2> words{0x7ef614ff, 0};
  CHECK(decoder.decode(std::as_bytes(std::span(words))).size == 8);
  for (const std::size_t bytes : {4U, 7U})
    CHECK_FALSE(decoder.decode(std::as_bytes(std::span(words)).first(bytes)).valid);
}

}  // namespace
}  // namespace wavecheck::hostile
