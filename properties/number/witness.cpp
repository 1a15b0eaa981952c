#include "properties/number/witness.hpp"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

#include <cmath>
#include <map>

namespace wavecheck::test {
namespace {

using llvm::APFloat;
using number::Rounding;

const llvm::fltSemantics& semantics(const number::Format& format) {
  static const std::map<std::string_view, const llvm::fltSemantics*> kByName{
      {"fp64", &APFloat::IEEEdouble()},
      {"fp32", &APFloat::IEEEsingle()},
      {"xf32", &APFloat::FloatTF32()},
      {"fp16", &APFloat::IEEEhalf()},
      {"bf16", &APFloat::BFloat()},
      {"fp8", &APFloat::Float8E4M3FN()},
      {"bf8", &APFloat::Float8E5M2()},
      {"fp8_fnuz", &APFloat::Float8E4M3FNUZ()},
      {"bf8_fnuz", &APFloat::Float8E5M2FNUZ()},
      {"fp6", &APFloat::Float6E2M3FN()},
      {"bf6", &APFloat::Float6E3M2FN()},
      {"fp4", &APFloat::Float4E2M1FN()},
      {"e8m0", &APFloat::Float8E8M0FNU()}};
  return *kByName.at(format.name);
}

llvm::RoundingMode mode(Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero: return APFloat::rmTowardZero;
    case Rounding::toward_positive: return APFloat::rmTowardPositive;
    case Rounding::toward_negative: return APFloat::rmTowardNegative;
    default: return APFloat::rmNearestTiesToEven;
  }
}

}  // namespace

double llvm_decode(const number::Format& format, std::uint64_t code) {
  const llvm::APInt bits(static_cast<unsigned>(format.bits - format.ignored_bits),
                         code >> format.ignored_bits);
  if (format.is_integer()) return bits.roundToDouble(format.kind == number::Kind::signed_integer);
  const APFloat number(semantics(format), bits);
  // Asked apart, as LLVM widens the NaN of E8M0, which has no payload, to an infinity.
  return number.isNaN() ? NAN : number.convertToDouble();
}

std::uint64_t llvm_encode(const number::Format& format, double value, Rounding rounding) {
  APFloat number(value);
  bool ignored = false;
  if (format.is_integer()) {
    llvm::APSInt integer(static_cast<unsigned>(format.bits),
                         format.kind == number::Kind::unsigned_integer);
    number.convertToInteger(integer, mode(rounding), &ignored);
    return integer.getZExtValue();
  }
  number.convert(semantics(format), mode(rounding), &ignored);
  return number.bitcastToAPInt().getZExtValue() << format.ignored_bits;
}

}  // namespace wavecheck::test
