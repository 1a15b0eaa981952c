// What a contraction is compiled for and launched with. Plain C++, for the host as well.
//
//   E[G..., M..., N...] = op(sum over K... of A[G..., M..., K...] * B[G..., N..., K...], D...)
#pragma once

#include "device/grid/remap.hpp"
#include "device/tile/shape.hpp"

namespace wavecheck::device {

constexpr int kMostDs = 4;

// One of M, N and K.
struct ContractionAxis {
  int rank = 1;
  int tile = 1, warps = 1, warp_tile = 1;
  bool padded = true;  // or else its length must be a multiple of the tile
};

// A tensor is a matrix for each G: M x K, N x K or M x N. A vector lies along the last axis of its
// columns, or if it is transposed, of its rows.
struct TensorLayout {
  bool transposed = false;
  int vector = 1;  // 1 takes any strides
};

enum class Pipeline { single_buffer, double_buffer };
enum class Epilogue { direct, shuffled };

struct ContractionConfig {
  int g_rank = 1;
  ContractionAxis m, n, k;
  TensorLayout a, b, e;
  bool matrix_unit = true;  // or else plain multiply-adds
  Pipeline pipeline = Pipeline::single_buffer;
  Epilogue epilogue = Epilogue::direct;
  bool persistent = false;  // a workgroup takes tile after tile
  bool split_k = false;     // the sums go to a workspace, and a second kernel finishes them
  Remap remap;
  // A promise that in each row of A, each four elements along K hold at least two zeros.
  bool structured_sparsity = false;
};

struct TensorArgument {
  void* data;
  Strides g, rows, columns;
};

struct ContractionArguments {
  TensorArgument a, b, e;
  Array<TensorArgument, kMostDs> d;
  TensorArgument partial_sums;  // those of the first split
  long long split_stride;       // from there to the next
  Shape g, m, n, k;
  Grid tiles;
  // A division on the card takes an approximate reciprocal, which would keep a cross-check from
  // demanding the model's very bits.
  Bands<Divisor> bands;
  Divisor tile_count, splits;
  unsigned steps_per_split;
  unsigned work;        // batches * splits * tiles
  unsigned workgroups;  // of a persistent launch
  unsigned unused;
};

}  // namespace wavecheck::device
