// Which bits of which lanes an instruction's result comes from.
//
// Each instruction already says how undefined bits spread through it. So it is run again, alone,
// with some of its inputs marked undefined: if the result is then undefined, it came from them.
// That follows selects, shuffles, packing and matrix layouts with no second description of them.
#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "model/layout/matrix/matrix.hpp"
#include "model/number/format.hpp"
#include "model/saved/replay.hpp"
#include "model/trace/recording.hpp"

namespace wavecheck::trace {

class Dependence {
 public:
  Dependence(const saved::Replay& replay, const Recording& recording);
  ~Dependence();

  // For an instruction that accesses no memory. EXEC is never among the sources.
  std::vector<Piece> sources_of(Time time, const Piece& result);

  // These give null unless the instruction works on floats, or on matrices.
  const number::Format* result_format(const wave::Operation& operation);
  const number::Format* source_format(const wave::Operation& operation, const Piece& source);

 private:
  class Bench;
  struct Form;

  Form& form_of(const wave::Operation& operation);
  // Searching a product is slow, and unrolled code has many that differ only in their registers.
  std::vector<Piece> sources_as_at(Time time, const wave::Operation& product, const Piece& result);

  const saved::Replay& replay_;
  const Recording& recording_;
  std::unique_ptr<Bench> bench_;
  std::map<const wave::Operation*, std::unique_ptr<Form>> forms_;
  // By the instruction, and the registers of its accumulator.
  std::map<std::pair<const layout::MatrixInstruction*, u16>, Time> first_products_;
};

}  // namespace wavecheck::trace
