// Which matrix instructions each target has.
#include "model/layout/matrix/matrix.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

using namespace number;

struct Shape {
  int m, n, k, blocks = 1;
};

class Catalogue {
 public:
  explicit Catalogue(const Target& target) : target_(target) {}

  // `inputs` is the end of the mnemonic: "f16", "fp8_bf8", "bf16_1k".
  void add(std::string_view result, std::string_view inputs, std::initializer_list<Shape> shapes,
           std::string_view scale = "") {
    const std::string_view first = inputs.substr(0, inputs.find('_'));
    const std::string_view second =
        inputs.ends_with("p8") || inputs.ends_with("bf8") ? inputs.substr(first.size() + 1) : first;
    const bool narrows = result == "bf16f32";
    for (const Shape& shape : shapes)
      instructions_.push_back({.mnemonic = spell(scale, result, shape, inputs),
                               .generation = target_.generation,
                               .wave_size = static_cast<int>(target_.wave_size),
                               .m = shape.m,
                               .n = shape.n,
                               .k = shape.k,
                               .blocks = shape.blocks,
                               .a = format(first),
                               .b = format(second),
                               .c = narrows ? kFp32 : format(result),
                               .d = narrows ? kBf16 : format(result),
                               .selects_formats = inputs == "f8f6f4",
                               .scale_block = scale.empty()         ? 0
                                              : scale == "scale16_" ? 16
                                                                    : 32,
                               .cores = target_.matrix_cores,
                               .has_both_wave_sizes = target_.has_both_wave_sizes,
                               .sparse = sparse});
  }

  void add_8_bit_floats(std::string_view result, std::initializer_list<Shape> shapes) {
    for (const char* inputs : {"fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8"})
      add(result, inputs, shapes);
  }

  // Gives what has been added since the last call.
  std::vector<MatrixInstruction> take() { return std::exchange(instructions_, {}); }

  bool sparse = false;
  bool spells_blocks = true;  // "32x32x4_2b_f16", not "32x32x4f16"

 private:
  const Format& format(std::string_view name) const {
    const bool fnuz = target_.fp8 == Fp8Kind::fnuz;
    if (name == "fp8" || name == "f8f6f4") return fnuz ? kFp8Fnuz : kFp8;
    if (name == "bf8") return fnuz ? kBf8Fnuz : kBf8;
    if (name == "iu8") return kInt8;
    if (name == "iu4") return kInt4;
    return format_named(name);
  }

  std::string spell(std::string_view scale, std::string_view result, Shape shape,
                    std::string_view inputs) const {
    std::string joint = shape.blocks > 1 ? fmt::format("_{}b_", shape.blocks) : "_";
    if (!spells_blocks) joint.clear();
    const char* const kind = target_.matrix_cores.is_mfma() ? (sparse ? "smfmac" : "mfma")
                                                            : (sparse ? "swmmac" : "wmma");
    return fmt::format("v_{}_{}{}_{}x{}x{}{}{}", kind, scale, result, shape.m, shape.n, shape.k,
                       joint, inputs);
  }

  const Target& target_;
  std::vector<MatrixInstruction> instructions_;
};

void add_16_bit_mfma(Catalogue& list, const char* inputs) {
  list.add("f32", inputs,
           {{32, 32, 4, 2}, {16, 16, 4, 4}, {4, 4, 4, 16}, {32, 32, 8}, {16, 16, 16}});
}

// What all of CDNA has.
void add_first_mfma(Catalogue& list) {
  list.add("f32", "f32", {{32, 32, 1, 2}, {16, 16, 1, 4}, {4, 4, 1, 16}, {32, 32, 2}, {16, 16, 4}});
  add_16_bit_mfma(list, "f16");
  list.add("i32", "i8", {{32, 32, 4, 2}, {16, 16, 4, 4}, {4, 4, 4, 16}});
}

// What CDNA 3 dropped.
void add_short_mfma(Catalogue& list) {
  list.add("i32", "i8", {{32, 32, 8}, {16, 16, 16}});
  list.add("f32", "bf16",
           {{32, 32, 2, 2}, {16, 16, 2, 4}, {4, 4, 2, 16}, {32, 32, 4}, {16, 16, 8}});
}

void add_cdna1_mfma(Catalogue& list) {
  list.spells_blocks = false;
  add_first_mfma(list);
  add_short_mfma(list);
}

// What CDNA 2 added.
void add_f64_and_wide_bf16_mfma(Catalogue& list, const char* bf16) {
  list.add("f64", "f64", {{16, 16, 4}, {4, 4, 4, 4}});
  add_16_bit_mfma(list, bf16);
}

void add_cdna2_mfma(Catalogue& list) {
  list.spells_blocks = false;
  add_first_mfma(list);
  add_f64_and_wide_bf16_mfma(list, "bf16_1k");
  add_short_mfma(list);
}

// What CDNA 3 and 4 share.
void add_later_mfma(Catalogue& list) {
  add_first_mfma(list);
  add_f64_and_wide_bf16_mfma(list, "bf16");
  list.add("i32", "i8", {{32, 32, 16}, {16, 16, 32}});
  list.add_8_bit_floats("f32", {{32, 32, 16}, {16, 16, 32}});
}

void add_cdna3_mfma(Catalogue& list) {
  add_later_mfma(list);
  list.add("f32", "xf32", {{32, 32, 4}, {16, 16, 8}});
}

void add_cdna4_mfma(Catalogue& list) {
  add_later_mfma(list);
  for (const char* inputs : {"f16", "bf16"}) list.add("f32", inputs, {{32, 32, 16}, {16, 16, 32}});
  list.add("i32", "i8", {{32, 32, 32}, {16, 16, 64}});
  for (const char* scale : {"", "scale_"})
    list.add("f32", "f8f6f4", {{32, 32, 64}, {16, 16, 128}}, scale);
}

void add_16_bit_wmma(Catalogue& list, Shape shape) {
  for (const char* inputs : {"f16", "bf16"})
    for (const char* result : {"f32", inputs}) list.add(result, inputs, {shape});
}

void add_rdna3_wmma(Catalogue& list) {
  add_16_bit_wmma(list, {16, 16, 16});
  for (const char* inputs : {"iu8", "iu4"}) list.add("i32", inputs, {{16, 16, 16}});
}

void add_rdna4_wmma(Catalogue& list) {
  add_rdna3_wmma(list);
  list.add("i32", "iu4", {{16, 16, 32}});
  list.add_8_bit_floats("f32", {{16, 16, 16}});
}

void add_gfx1250_wmma(Catalogue& list) {
  list.add("f32", "f32", {{16, 16, 4}});
  add_16_bit_wmma(list, {16, 16, 32});
  list.add("bf16f32", "bf16", {{16, 16, 32}});
  list.add("i32", "iu8", {{16, 16, 64}});
  for (const char* result : {"f32", "f16"})
    list.add_8_bit_floats(result, {{16, 16, 64}, {16, 16, 128}});
  for (const char* scale : {"", "scale_", "scale16_"}) {
    list.add("f32", "f8f6f4", {{16, 16, 128}}, scale);
    list.add("f32", "f4", {{32, 16, 128}}, scale);
  }
}

// `k` is that of the 16x16 forms of 16-bit inputs.
void add_smfmac(Catalogue& list, int k) {
  for (const char* inputs : {"f16", "bf16"})
    list.add("f32", inputs, {{32, 32, k / 2}, {16, 16, k}});
  list.add("i32", "i8", {{32, 32, k}, {16, 16, 2 * k}});
  list.add_8_bit_floats("f32", {{32, 32, k}, {16, 16, 2 * k}});
}

void add_rdna4_swmmac(Catalogue& list) {
  add_16_bit_wmma(list, {16, 16, 32});
  list.add("i32", "iu8", {{16, 16, 32}});
  list.add("i32", "iu4", {{16, 16, 32}, {16, 16, 64}});
  list.add_8_bit_floats("f32", {{16, 16, 32}});
}

void add_gfx1250_swmmac(Catalogue& list) {
  add_16_bit_wmma(list, {16, 16, 64});
  list.add("bf16f32", "bf16", {{16, 16, 64}});
  list.add("i32", "iu8", {{16, 16, 128}});
  for (const char* result : {"f32", "f16"}) list.add_8_bit_floats(result, {{16, 16, 128}});
}

void add_dense(Catalogue& list, Generation generation) {
  switch (generation) {
    case Generation::gcn5:
    case Generation::rdna2: break;
    case Generation::cdna1: add_cdna1_mfma(list); break;
    case Generation::cdna2: add_cdna2_mfma(list); break;
    case Generation::cdna3: add_cdna3_mfma(list); break;
    case Generation::cdna4: add_cdna4_mfma(list); break;
    case Generation::rdna3: add_rdna3_wmma(list); break;
    case Generation::rdna4: add_rdna4_wmma(list); break;
    case Generation::gfx1250: add_gfx1250_wmma(list); break;
  }
}

void add_sparse(Catalogue& list, Generation generation) {
  list.sparse = true;
  switch (generation) {
    case Generation::gcn5:
    case Generation::cdna1:
    case Generation::cdna2:
    case Generation::rdna2:
    case Generation::rdna3: break;
    case Generation::cdna3: add_smfmac(list, 32); break;
    case Generation::cdna4:
      for (const int k : {32, 64}) add_smfmac(list, k);
      break;
    case Generation::rdna4: add_rdna4_swmmac(list); break;
    case Generation::gfx1250: add_gfx1250_swmmac(list); break;
  }
}

struct Lists {
  std::vector<MatrixInstruction> dense, sparse;
};

const Lists& lists_of(const Target& target) {
  static const auto kLists = [] {
    std::vector<Lists> all;
    for (const Target& each : all_targets()) {
      Catalogue list(each);
      Lists& lists = all.emplace_back();
      add_dense(list, each.generation);
      lists.dense = list.take();
      add_sparse(list, each.generation);
      lists.sparse = list.take();
    }
    return all;
  }();
  const std::span targets = all_targets();
  const auto row = std::ranges::find(targets, target.name, &Target::name);
  return kLists.at(static_cast<std::size_t>(row - targets.begin()));
}

}  // namespace

std::span<const MatrixInstruction> matrix_instructions(const Target& target) {
  return lists_of(target).dense;
}

std::span<const MatrixInstruction> sparse_matrix_instructions(const Target& target) {
  return lists_of(target).sparse;
}

const MatrixInstruction* find_matrix_instruction(const Target& target, std::string_view mnemonic) {
  for (const std::span list : {matrix_instructions(target), sparse_matrix_instructions(target)})
    for (const MatrixInstruction& instruction : list)
      if (instruction.mnemonic == mnemonic) return &instruction;
  return nullptr;
}

MatrixInstruction with_formats(MatrixInstruction instruction, const Format& a, const Format& b) {
  if (!instruction.selects_formats)
    reject("{} has fixed formats; only the f8f6f4 instructions select them", instruction.mnemonic);
  constexpr std::array kSelectable{kFp8, kBf8, kFp6, kBf6, kFp4};
  for (const Format& format : {a, b})
    if (std::ranges::count(kSelectable, format) == 0)
      reject("{} takes fp8, bf8, fp6, bf6 or fp4, not {}", instruction.mnemonic, format.name);
  instruction.a = a;
  instruction.b = b;
  return instruction;
}

MatrixInstruction with_wave_size(MatrixInstruction instruction, int wave_size) {
  if (wave_size != instruction.wave_size &&
      !(instruction.has_both_wave_sizes && (wave_size == 32 || wave_size == 64)))
    reject("{} does not run in a wave of {} lanes", instruction.mnemonic, wave_size);
  instruction.wave_size = wave_size;
  return instruction;
}

MatrixInstruction with_index_key(MatrixInstruction instruction, int key) {
  if (!instruction.sparse) reject("{} is dense, and so has no index", instruction.mnemonic);
  require_within(key, 0, instruction.index_keys() - 1, "the index key of " + instruction.mnemonic);
  instruction.index_key = key;
  return instruction;
}

}  // namespace wavecheck::layout
