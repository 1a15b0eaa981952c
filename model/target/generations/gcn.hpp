// GCN 5 and CDNA 1, the generations of gfx906 and gfx908, as what they lack of CDNA 2.
#pragma once

#include "model/target/generations/cdna.hpp"

namespace wavecheck::generations {

constexpr IsaFeatures kCdna1Isa = [] {
  IsaFeatures isa = kCdna2Isa;
  isa.generation = Generation::cdna1;
  isa.packed_ids = false;
  isa.preload_header_bytes = 0;
  isa.dot_rounding = DotRounding::once;
  isa.matrix_cores.summation = MatrixCores::Summation::exact;
  isa.matrix_cores.f64_passes = 0;
  isa.hazards.in_dot_products = false;
  isa.hazards.in_separate_agprs = true;
  isa.hazards.across_double_matrix = false;
  return isa;
}();

constexpr MemoryModel kCdna1Memory = [] {
  MemoryModel memory = kCdna2Memory;
  memory.can_split_workgroups = false;
  return memory;
}();

constexpr IsaFeatures kGcn5Isa = [] {
  IsaFeatures isa = kCdna1Isa;
  isa.generation = Generation::gcn5;
  isa.generic_processor = "gfx9-generic";
  isa.matrix_cores = {};
  isa.hazards.in_separate_agprs = false;
  return isa;
}();

constexpr MemoryModel kGcn5Memory = kCdna1Memory;

}  // namespace wavecheck::generations
