#include "properties/matrix/operands.hpp"

#include <cmath>
#include <map>

#include "model/number/rounding.hpp"

namespace wavecheck::test {
namespace {

constexpr std::array kRowsOf{&Operands::a, &Operands::b, &Operands::c, &Operands::d};
constexpr std::array kFormatCodes{number::kFp8, number::kBf8, number::kFp6, number::kBf6,
                                  number::kFp4};

std::size_t index(Operand operand) { return static_cast<std::size_t>(operand); }

std::size_t word_of(const Placement& at, int bit) {
  return static_cast<std::size_t>(at.reg + (at.bit_offset + bit) / 32) * wave::kMaxLanes +
         static_cast<std::size_t>(at.lane);
}

}  // namespace

MatrixCase::MatrixCase(std::string_view target_name, std::string_view mnemonic,
                       const wave::MatrixModifiers& chosen)
    : target(&target_named(target_name)), modifiers(chosen) {
  const layout::MatrixInstruction* found = layout::find_matrix_instruction(*target, mnemonic);
  if (found == nullptr) throw std::invalid_argument("no instruction " + std::string(mnemonic));
  shape = found->selects_formats
              ? with_formats(*found, kFormatCodes.at(chosen.cbsz), kFormatCodes.at(chosen.blgp))
              : *found;
  if (shape.d.is_integer() && mnemonic.starts_with("v_wmma")) {
    const number::Format& unsigned_format = shape.a.bits == 8 ? number::kUint8 : number::kUint4;
    if ((chosen.neg & 1) == 0) shape.a = unsigned_format;
    if ((chosen.neg & 2) == 0) shape.b = unsigned_format;
  }
}

std::shared_ptr<const wave::MatrixUnit> MatrixCase::unit(wave::CpuLevel level) const {
  return wave::MatrixUnit::make(*target, shape.mnemonic, modifiers, level, shape.wave_size);
}

std::string MatrixCase::name() const {
  return std::string(target->name) + " " + shape.mnemonic + " in " +
         std::to_string(shape.wave_size) + " lanes, cbsz:" + std::to_string(modifiers.cbsz) +
         " blgp:" + std::to_string(modifiers.blgp);
}

std::vector<MatrixCase> all_matrix_cases() {
  std::vector<MatrixCase> cases;
  for (const Target& each : representative_targets())
    for (const layout::MatrixInstruction& instruction : layout::matrix_instructions(each)) {
      const std::string& mnemonic = instruction.mnemonic;
      const std::string_view target = each.name;
      cases.emplace_back(target, mnemonic);
      if (each.has_both_wave_sizes) cases.emplace_back(target, mnemonic).shape.wave_size = 64;
      if (mnemonic.find("_iu") != std::string::npos)
        for (u32 signs = 1; signs < 4; ++signs)
          cases.emplace_back(target, mnemonic,
                             wave::MatrixModifiers{.neg = signs, .clamp = signs > 1});
      if (!cases.back().shape.selects_formats) continue;
      for (u32 format = 1; format < kFormatCodes.size(); ++format)
        cases.emplace_back(target, mnemonic, wave::MatrixModifiers{format, 0, format * 2 % 5});
    }
  return cases;
}

std::vector<wave::CpuLevel> host_levels() {
  std::vector levels{wave::CpuLevel::baseline};
  if (__builtin_cpu_supports("avx2")) levels.push_back(wave::CpuLevel::avx2);
  if (__builtin_cpu_supports("avx512vl")) levels.push_back(wave::CpuLevel::avx512);
  return levels;
}

Operands::Operands(const MatrixCase& instruction) : instruction_(instruction) {
  for (const Operand operand : {Operand::a, Operand::b, Operand::c, Operand::d})
    placements_[index(operand)] = layout::fragment(instruction.shape, operand).placements();
  scale_a.fill(0x7f7f7f7f);
  scale_b.fill(0x7f7f7f7f);
}

wave::MatrixRegisters Operands::registers() {
  return {a.data(), b.data(), c.data(), d.data(), scale_a.data(), scale_b.data()};
}

void Operands::multiply() { instruction_.unit()->multiply(registers()); }

const number::Format& Operands::format(Operand operand) const {
  const layout::MatrixInstruction& shape = instruction_.shape;
  return *std::array{&shape.a, &shape.b, &shape.c, &shape.d}[index(operand)];
}

const std::vector<Placement>& Operands::placements(Operand operand) const {
  return placements_[index(operand)];
}

u64 Operands::code(Operand operand, const Placement& at) const {
  const u32* const rows = (this->*kRowsOf[index(operand)]).data();
  const int bits = format(operand).bits;
  const u64 pair = rows[word_of(at, 0)] | u64{rows[word_of(at, bits - 1)]} << 32;
  return pair >> at.bit_offset & ~u64{0} >> (64 - bits);
}

double Operands::value(Operand operand, const Placement& at) const {
  return number::decode(format(operand), code(operand, at));
}

void Operands::fill_codes(Operand operand, const std::function<u64(const Placement&)>& code_at) {
  Rows& rows = this->*kRowsOf[index(operand)];
  const int bits = format(operand).bits;
  rows.fill(0);
  // All copies of an element get the code of the first.
  std::map<std::array<int, 3>, u64> copied;
  const bool has_copies = instruction_.shape.generation == Generation::rdna3;
  for (const Placement& at : placements(operand)) {
    u64 code = code_at(at);
    if (has_copies) code = copied.try_emplace({at.block, at.row, at.column}, code).first->second;
    const u64 pair = (code & ~u64{0} >> (64 - bits)) << at.bit_offset;
    rows[word_of(at, 0)] |= static_cast<u32>(pair);
    rows[word_of(at, bits - 1)] |= static_cast<u32>(pair >> 32);
  }
}

void Operands::fill_values(Operand operand,
                           const std::function<double(const Placement&)>& value_at) {
  const number::Format& to = format(operand);
  fill_codes(operand, [&](const Placement& at) { return number::encode(to, value_at(at)); });
}

void Operands::fill_exact_values(std::mt19937_64& random) {
  for (const Operand operand : {Operand::a, Operand::b, Operand::c}) {
    const bool narrow = format(Operand::d).bits == 16;
    const int largest = operand == Operand::c ? (narrow ? 100 : 1000) : (narrow ? 1 : 4);
    // gfx1100 rounds whenever the signs of float terms differ.
    const bool signs = format(operand).is_integer()
                           ? format(operand).has_sign()
                           : instruction_.shape.generation != Generation::rdna3;
    std::uniform_int_distribution draw(signs ? -largest : 0, largest);
    fill_values(operand, [&](const Placement&) { return draw(random); });
  }
}

std::vector<Operands::Sum> Operands::textbook_product() const {
  const layout::MatrixInstruction& shape = instruction_.shape;
  // N is at most M, so the same offsets serve A and the transpose of B.
  const auto line = [&](int block, int row) { return (block * shape.m + row) * shape.k; };
  std::vector<double> a_values(placements(Operand::a).size());
  std::vector<double> b_values(a_values.size());
  double* const rows = a_values.data();
  double* const columns = b_values.data();
  for (const Placement& at : placements(Operand::a))
    rows[line(at.block, at.row) + at.column] = value(Operand::a, at);
  for (const Placement& at : placements(Operand::b))
    columns[line(at.block, at.column) + at.row] = value(Operand::b, at);

  std::vector<Sum> sums;
  for (const Placement& at : placements(Operand::c)) {
    Sum sum{value(Operand::c, at), std::abs(value(Operand::c, at))};
    const double* const row = rows + line(at.block, at.row);
    const double* const column = columns + line(at.block, at.column);
    for (int k = 0; k < shape.k; ++k) {
      const long double product = static_cast<long double>(row[k]) * column[k];
      sum = {sum.value + product, sum.magnitude + std::abs(product)};
    }
    sums.push_back(sum);
  }
  return sums;
}

int Operands::wrong_elements() const {
  const std::vector<Sum> sums = textbook_product();
  int wrong = 0;
  for (std::size_t i = 0; i < sums.size(); ++i)
    wrong += value(Operand::d, placements(Operand::d).at(i)) != sums[i].value;
  return wrong;
}

}  // namespace wavecheck::test
