// The kernels of builtins.hip against references on the host.
#include <cmath>
#include <random>

#include "model/number/rounding.hpp"
#include "properties/runtime/rig.hpp"

namespace wavecheck::runtime {
namespace {

using namespace number;

struct Slot {
  std::array<u32, 32> words;

  [[nodiscard]] u64 code(int first, int bits) const {
    u64 value = 0;
    for (int i = 0; i < bits; ++i)
      value |= u64{words[static_cast<u32>(first + i) / 32] >> (first + i) % 32 & 1} << i;
    return value;
  }
};

struct Slots {
  std::array<Slot, 2> data;
  Slot random, scale, result;
};

struct Builtin {
  std::string name;
  Format to, from;
  int count;
  int to_bit = 0, from_bit = 0;
  int sources = 1;
};

// Checks the elements, and the bits below them that the result had before.
bool is_right(const Builtin& builtin, const Slots& before, const Slot& result) {
  const auto has = [&](const char* word) { return builtin.name.find(word) != std::string::npos; };
  const int doublings = has("scalef32") ? static_cast<int>(before.scale.code(23, 8)) - 127 : 0;
  u32 random = before.random.words[0];
  bool right = result.code(0, builtin.to_bit) == before.result.code(0, builtin.to_bit);
  for (int i = 0; i < builtin.count; ++i) {
    const Slot& source = before.data[static_cast<u32>(i % builtin.sources)];
    const int bits = builtin.from.bits;
    double value =
        decode(builtin.from, source.code(builtin.from_bit + i / builtin.sources * bits, bits));
    value = std::ldexp(value, builtin.to.bits < bits ? -doublings : doublings);
    if (std::isnan(value) && !builtin.to.has_nan()) value = std::copysign(HUGE_VAL, value);
    const Rounding rounding = has("_sr_") ? Rounding::stochastic : Rounding::nearest_even;
    right &= result.code(builtin.to_bit + i * builtin.to.bits, builtin.to.bits) ==
             encode(builtin.to, value, rounding, Overflow::propagate, random);
    random = random << 1 ^ (random >> 31) * 197;
  }
  return right;
}

template <class Value>
u64 upload(Rig& rig, const std::vector<Value>& values) {
  const u64 address = rig.buffer(values.size() * sizeof(Value));
  rig.device.write(address, std::as_bytes(std::span(values)));
  return address;
}

void check_conversions(const char* target, std::vector<Builtin> builtins) {
  builtins.insert(builtins.end(), {{"cvt_f32_bf8", kFp32, kBf8, 1, 0, 8},
                                   {"cvt_pk_f32_fp8", kFp32, kFp8, 2, 0, 16},
                                   {"cvt_pk_fp8_f32", kFp8, kFp32, 2, 16, 0, 2},
                                   {"cvt_sr_bf8_f32", kBf8, kFp32, 1, 8}});
  Rig rig("builtins", target);
  const u32 lanes = target_named(target).wave_size;
  std::mt19937 random(1);
  // As f32 and as bf16, the words are near 1.
  const auto draw = [&] { return static_cast<u32>((random() & 0x83ff83ff) + 0x3e003e00); };
  for (const Builtin& builtin : builtins) {
    std::vector<Slots> slots(lanes);
    for (Slots& lane : slots) {
      for (Slot& source : lane.data)
        for (u32& word : source.words)
          word = builtin.from.bits < 16 ? static_cast<u32>(random()) : draw();
      lane.scale.words[0] = draw();
      lane.random.words[0] = static_cast<u32>(random());
      lane.result.words[0] = static_cast<u32>(random());
    }
    const u64 address = upload(rig, slots);
    rig.launch(builtin.name, {{1}, {lanes}}, address);
    const std::vector<Slots> after = rig.read<Slots>(address, lanes);
    u32 right = 0;
    for (u32 lane = 0; lane < lanes; ++lane)
      right += is_right(builtin, slots[lane], after[lane].result);
    INFO(target << " " << builtin.name);
    CHECK(right == lanes);
  }
  // Some of the random values overflow the narrow format.
  for (const finding::Finding& found : rig.device.findings())
    CHECK((found.suppressed || found.kind == finding::Kind::invalid_float));
}

TEST_CASE("the builtins for conversions agree with the host") {
  check_conversions("gfx950", {{"cvt_scalef32_f32_fp8", kFp32, kFp8, 1, 0, 8},
                               {"cvt_scalef32_f16_bf8", kFp16, kBf8, 1, 16, 16},
                               {"cvt_scalef32_pk_bf16_fp8", kBf16, kFp8, 2, 0, 16},
                               {"cvt_scalef32_pk_f32_fp4", kFp32, kFp4, 2, 0, 16},
                               {"cvt_scalef32_pk32_f16_bf6", kFp16, kBf6, 32},
                               {"cvt_scalef32_pk32_f32_fp6", kFp32, kFp6, 32},
                               {"cvt_scalef32_pk_bf8_f32", kBf8, kFp32, 2, 16, 0, 2},
                               {"cvt_scalef32_pk_fp8_f16", kFp8, kFp16, 2, 16},
                               {"cvt_scalef32_pk_fp4_f32", kFp4, kFp32, 2, 8, 0, 2},
                               {"cvt_scalef32_pk_fp4_bf16", kFp4, kBf16, 2, 16},
                               {"cvt_scalef32_pk32_fp6_bf16", kFp6, kBf16, 32},
                               {"cvt_scalef32_2xpk16_bf6_f32", kBf6, kFp32, 32, 0, 0, 2},
                               {"cvt_scalef32_sr_fp8_f16", kFp8, kFp16, 1, 24},
                               {"cvt_scalef32_sr_pk_fp4_f32", kFp4, kFp32, 2},
                               {"cvt_scalef32_sr_pk32_fp6_f32", kFp6, kFp32, 32},
                               {"cvt_sr_f16_f32", kFp16, kFp32, 1, 16},
                               {"cvt_sr_bf16_f32", kBf16, kFp32, 1}});
  check_conversions("gfx1201", {});
  check_conversions("gfx1250", {{"cvt_f32_fp8_e5m3", kFp32, kE5m3, 1, 0, 16},
                                {"cvt_pk_fp8_f32_e5m3", kE5m3, kFp32, 2, 0, 0, 2},
                                {"cvt_f16_fp8", kFp16, kFp8, 1, 0, 8},
                                {"cvt_pk_f16_bf8", kFp16, kBf8, 2},
                                {"cvt_pk_bf8_f16", kBf8, kFp16, 2},
                                {"cvt_sr_fp8_f16", kFp8, kFp16, 1, 16},
                                {"cvt_sr_pk_bf16_f32", kBf16, kFp32, 2, 0, 0, 2},
                                {"cvt_scalef32_pk8_fp4_f16", kFp4, kFp16, 8},
                                {"cvt_scalef32_pk16_bf6_f32", kBf6, kFp32, 16},
                                {"cvt_scalef32_sr_pk8_fp8_bf16", kFp8, kBf16, 8}});
}

// With small integers, only gfx1100 rounds, and by less than 2^-12.
void check_products(const std::string& target,
                    const std::vector<std::pair<const char*, u32>>& kernels) {
  Rig rig("builtins", target);
  std::mt19937 random(1);
  const auto matrix = [&](u32 columns) {
    std::vector<float> values(std::size_t{16} * columns);
    for (float& value : values) value = static_cast<float>(random() % 9) - 4;
    return values;
  };
  for (const auto& [name, depth] : kernels) {
    const std::vector<float> a = matrix(depth);
    const std::vector<float> b = matrix(depth);
    std::vector<float> expected = matrix(16);
    const u64 address = upload(rig, expected);
    rig.launch(name, {{1}, {32}}, upload(rig, a), upload(rig, b), address);
    const std::vector<float> d = rig.read<float>(address, expected.size());
    u32 right = 0;
    for (u32 at = 0; at < d.size(); ++at) {
      for (u32 k = 0; k < depth; ++k)
        expected[at] += a[at / 16 * depth + k] * b[at % 16 * depth + k];
      right += std::abs(d[at] - expected[at]) <= (target == "gfx1100" ? 0x1p-12F : 0);
    }
    INFO(target << " " << name);
    CHECK(right == d.size());
  }
  CHECK(rig.device.findings().empty());
}

TEST_CASE("the builtins for WMMA and dot products multiply matrices") {
  check_products("gfx1100", {{"halves", 16}, {"all_halves", 16}, {"bytes", 16}, {"dots", 16}});
  check_products("gfx1201",
                 {{"halves", 16}, {"all_halves", 16}, {"bytes", 16}, {"fp8", 16}, {"dots", 16}});
  check_products("gfx1250",
                 {{"floats", 4}, {"halves", 32}, {"all_halves", 32}, {"bytes", 64}, {"fp8", 128}});
}

}  // namespace
}  // namespace wavecheck::runtime
