// What each subcommand of `wavecheck show` was asked, as typed. An empty string is an absent
// option. Each show() prints its answer, and returns false if that is a failed check.
#pragma once

#include <string>
#include <vector>

namespace wavecheck::cli::show {

struct Output {
  bool json = false;
  bool all = false;
  std::string svg;
};

struct CommonOptions {
  std::string arch;
  std::vector<std::string> definitions;
};

struct DistributionRequest {
  std::string source, embed, reduce, same_as, element, thread;
  bool transpose = false;
};

struct DescriptorRequest {
  std::string lengths, strides, element;
  std::vector<std::string> transforms;
};

struct SwizzleRequest {
  std::string tile, dtype = "fp16", xor_swizzle, pad, write = "row-wise", read = "column-wise",
                    max_bytes = "16";
  bool transpose_write = false, transpose_read = false, search = false;
};

struct GridRequest {
  std::string grid, wgm = "8", chiplets, chunk = "64", remap, workgroup, tile;
  bool check = false;
};

struct MatrixRequest {
  std::string instruction, operand, element, lane, formats, wave_size, index_key;
};

struct TdmRequest {
  std::vector<std::string> words, settings;
  std::string runs;
  bool hex = false;
};

std::string transform_forms();  // one to a line, for the help

bool show(const DistributionRequest& request, const CommonOptions& common, const Output& output);
bool show(const DescriptorRequest& request, const CommonOptions& common, const Output& output);
bool show(const SwizzleRequest& request, const CommonOptions& common, const Output& output);
bool show(const GridRequest& request, const CommonOptions& common, const Output& output);
bool show(const MatrixRequest& request, const CommonOptions& common, const Output& output);
bool show(const TdmRequest& request, const CommonOptions& common, const Output& output);

}  // namespace wavecheck::cli::show
