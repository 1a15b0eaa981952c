// Conversions to and from floats of 8, 6 and 4 bits, and those with stochastic rounding.
//
// There are some 150, and each name says what it does:
//
//   v_cvt_[scalef32_|scale_][sr_][pk_|pk8_|pk16_|pk32_|2xpk16_]TO_FROM  dst, data..., [random],
//   [scale]
#include "model/wave/alu/dpp.hpp"
#include "model/wave/alu/vector_op.hpp"
#include "model/wave/alu/wide_function.hpp"
#include "model/wave/matrix/conversion.hpp"

namespace wavecheck::wave {
namespace {

using number::Format;

enum InputIndex : std::size_t { first_data, second_data, random_word, scale_word };

struct Name {
  enum class Scale { none, own_f32, shared_bytes };

  Scale scale = Scale::none;
  bool stochastic = false;
  u32 count = 1;
  Format to, from;
};

Format format_of(Lowering& lowering, std::string_view name, bool scaled) {
  const Target& target = lowering.target();
  if (name == "fp8" && !scaled && target.fp8_e5m3 && lowering.flag("clamp")) return number::kE5m3;
  const bool fnuz = target.fp8 == Fp8Kind::fnuz && name.ends_with('8');
  return number::format_named(std::string(name) + (fnuz ? "_fnuz" : ""));
}

Name name_of(Lowering& lowering) {
  std::string_view rest = lowering.instruction().mnemonic;
  const auto takes = [&](std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  };
  Name name;
  takes("v_cvt_");
  if (takes("scalef32_")) name.scale = Name::Scale::own_f32;
  if (takes("scale_")) name.scale = Name::Scale::shared_bytes;
  name.stochastic = takes("sr_");
  for (const auto& [word, count] :
       {std::pair{"pk_", 2U}, {"pk8_", 8}, {"pk16_", 16}, {"pk32_", 32}, {"2xpk16_", 32}})
    if (takes(word)) name.count = count;
  const std::size_t joint = rest.find('_');
  name.to = format_of(lowering, rest.substr(0, joint), name.scale != Name::Scale::none);
  name.from = format_of(lowering, rest.substr(joint + 1), name.scale != Name::Scale::none);
  return name;
}

// Finds the byte or the half that an operand of less than a dword is.
class Selectors {
 public:
  explicit Selectors(Lowering& lowering)
      : lowering_(lowering), op_sel_(lowering.bit_list("op_sel")) {}

  u32 source_offset(u32 bits) {
    if (bits == 8) return 8 * byte(0);
    return bits == 16 ? 16 * half(lowering_.operand(1), 0) : 0;
  }

  u32 result_offset(u32 bits) {
    if (bits == 8) return 8 * byte(2);
    const auto sources = static_cast<u32>(lowering_.operand_count() - 1);
    return bits == 16 ? 16 * half(lowering_.operand(0), sources) : 0;
  }

  void refuse_the_rest() const {
    if (op_sel_ != 0) not_modelled("this op_sel");
  }

 private:
  u32 take(u32 first_bit, u32 mask) {
    const u32 bits = op_sel_ >> first_bit & mask;
    op_sel_ &= ~(mask << first_bit);
    return bits;
  }

  u32 byte(u32 first_bit) {
    return lowering_.target().fp8_byte_sel ? static_cast<u32>(lowering_.number("byte_sel"))
                                           : take(first_bit, 3);
  }

  u32 half(const isa::Operand& operand, u32 bit) {
    return take(bit, 1) | u32{operand.half == isa::Operand::Half::high};
  }

  Lowering& lowering_;
  u32 op_sel_;
};

class Convert final : public WideFunction {
 public:
  Convert(matrix::Conversion conversion, CpuLevel level)
      : conversion_(std::move(conversion)), level_(level) {}

  void compute(const Inputs& values, u32* result, u32 lanes) const override {
    matrix::kConvert[level_](conversion_, rows(values, result, lanes));
  }
  void spread_undefined(const Inputs& /*values*/, const Inputs& shadows, u32* result,
                        u32 lanes) const override {
    matrix::kConvertShadows[level_](conversion_, rows(shadows, result, lanes));
  }

 private:
  static matrix::ConvertedRows rows(const Inputs& in, u32* result, u32 lanes) {
    return {{in[first_data], in[second_data]}, in[scale_word], in[random_word], result, lanes};
  }

  matrix::Conversion conversion_;
  CpuLevel level_;
};

// Lane l takes an E8M0 scale from lane l % 16 of one half of the wave, and makes it an f32.
class ShareScales final : public WideFunction {
 public:
  ShareScales(u32 select, const Format& from) : first_lane_(select % 2 * 16) {
    const u32 bit1 = select >> 1 & 1;
    if (select >= (from.bits == 8 ? 12U : 8U)) not_modelled("this scale_sel");
    if (from.bits == 8 && select < 8)
      bytes_.fill(2 * bit1 + (select >> 2));
    else if (from.bits < 8 && select >= 4)
      bytes_ = {bit1, bit1 + 2};
    else
      bytes_ = {2 * bit1, 2 * bit1 + 1};
  }

  void compute(const Inputs& values, u32* result, u32 lanes) const override {
    for (u32 lane = 0; lane < lanes; ++lane)
      result[lane] = (values[0][first_lane_ + lane % 16] >> 8 * bytes_[lane / 16 % 2] & 0xff) << 23;
  }
  void spread_undefined(const Inputs& /*values*/, const Inputs& shadows, u32* result,
                        u32 lanes) const override {
    compute(shadows, result, lanes);
  }

 private:
  u32 first_lane_;
  std::array<u32, 2> bytes_{};  // for each half of the wave
};

RowRange word_source(Lowering& lowering, const isa::Operand& operand, Type type) {
  const Row row = operand_rows(lowering, operand, type);
  return {change_sign(lowering, row, type, operand.abs, operand.neg), 1};
}

RowRange data_source(Lowering& lowering, u32 index, const Format& from, u32 bits, Dpp& dpp) {
  const isa::Operand& operand = lowering.operand(index + 1);
  if (lowering.instruction().extension == isa::Instruction::Extension::sdwa)
    return {vector_source(lowering, operand, index, Type::u32), 1};
  if (bits > 32) {
    if (operand.abs || operand.neg || operand.kind == isa::Operand::Kind::real)
      not_modelled("this form of a source of several dwords");
    const bool is_scalar = bits == 64 && !operand.is_vector();
    return {is_scalar ? operand_rows(lowering, operand, Type::u64)
                      : lowering.read_rows(operand, bits / 32),
            bits / 32};
  }
  const Type type = from == number::kFp16   ? Type::f16_pair
                    : from == number::kBf16 ? Type::bf16_pair
                                            : Type::f32;
  Row row = operand_rows(lowering, operand, type);
  if (index == 0) row = dpp.permute(row, 1);
  return {change_sign(lowering, row, type, operand.abs, operand.neg), 1};
}

RowRange scale_source(Lowering& lowering, const Name& name) {
  const RowRange given =
      word_source(lowering, lowering.operand(lowering.operand_count() - 1), Type::f32);
  if (name.scale == Name::Scale::own_f32) return given;
  const RowRange shared{lowering.temporary_rows(), 1};
  const auto select = static_cast<u32>(lowering.number("scale_sel"));
  compute_wide(lowering, std::make_shared<ShareScales>(select, name.from),
               {.result = shared, .sources = {given}, .crosses_lanes = true});
  return shared;
}

void lower_conversion(Lowering& lowering) {
  const Name name = name_of(lowering);
  const bool scaled = name.scale != Name::Scale::none;
  const u32 data =
      static_cast<u32>(lowering.operand_count()) - 1 - u32{name.stochastic} - u32{scaled};
  if (data != 1 && data != 2) not_modelled("this form");
  const auto from_bits = static_cast<u32>(name.from.bits);
  const auto to_bits = static_cast<u32>(name.to.bits);
  const u32 source_bits = name.count / data * from_bits;

  Selectors selectors(lowering);
  const u32 from_offset = selectors.source_offset(source_bits);
  const u32 to_offset = selectors.result_offset(name.count * to_bits);
  selectors.refuse_the_rest();
  lowering.effects().moves_result = to_offset != 0;
  matrix::Conversion conversion{
      .from = name.from,
      .to = name.to,
      .divides = to_bits < from_bits,
      .saturates = to_bits < 32 && lowering.mode().saturates_small_floats()};
  // The elements of two sources alternate.
  for (u32 i = 0; i < name.count; ++i)
    conversion.elements.push_back(
        {i % data, from_offset + i / data * from_bits, to_offset + i * to_bits});

  Dpp dpp(lowering);
  WideOperands operands{.keeps_bits = name.count * to_bits < 32};
  for (u32 i = 0; i < data; ++i)
    operands.sources[i] = data_source(lowering, i, name.from, source_bits, dpp);
  if (name.stochastic) {
    operands.sources[random_word] = word_source(lowering, lowering.operand(data + 1), Type::u32);
    lowering.approximate("within 1 ulp: how the random bits are used is not measured");
  }
  if (scaled) operands.sources[scale_word] = scale_source(lowering, name);
  if (operands.keeps_bits) lowering.read_rows(lowering.operand(0), 1);
  const u32 rows = conversion.result_rows();
  operands.result = {lowering.write_rows(lowering.operand(0), rows), rows};
  if (lowering.needs().invalid_floats) {
    operands.floats = {
        FloatCodes(name.from), FloatCodes(name.to), {}, operands.sources[scale_word]};
    for (const auto [source, from_bit, to_bit] : conversion.elements)
      operands.floats->routes.push_back({source, from_bit, to_bit});
  }
  compute_wide(lowering, std::make_shared<Convert>(std::move(conversion), lowering.level()),
               operands);
  dpp.finish();
}

}  // namespace

void add_vector_small_floats(InstructionSet& set) {
  set.add("v_cvt_scalef32_* v_cvt_scale_pk* v_cvt_sr_*", lower_conversion);
  for (const char* small : {"fp8", "bf8"})
    for (const char* wide : {"f32", "f16"})
      for (const std::string& rest :
           {std::string(wide) + "_" + small, std::string("pk_") + wide + "_" + small,
            std::string("pk_") + small + "_" + wide})
        set.add("v_cvt_" + rest, lower_conversion);
}

}  // namespace wavecheck::wave
