#pragma once

#include "model/finding/finding.hpp"

namespace wavecheck::test {

inline finding::Finding race_in(const std::string& file) {
  return {.kind = finding::Kind::lds_race,
          .message = "read of tile[3][17] races with a write by another wave",
          .location = {.source = {"load", file, 2, 22},
                       .callees = {{"get", "/usr/include/lib.h", 7, 1, true}},
                       .callers = {{"transpose(float*)", file, 9, 3}},
                       .symbol = "transpose(float*)",
                       .offset = 0x5c,
                       .instruction = "ds_read_b32 v0, v1"},
          .notes = {{{.source = {"transpose(float*)", file, 1, 38}},
                     "written here",
                     finding::Access{finding::AccessKind::write, finding::Space::lds, "", 452, 4},
                     "transpose(float*)",
                     finding::Lane{{1, 2, 3}, 0, finding::Lane::kUnknown}}},
          .kernel = "transpose(float*)",
          .lane = finding::Lane{{1, 2, 3}, 1, 3},
          .count = 4096,
          .access = finding::Access{finding::AccessKind::read, finding::Space::lds, "", 452, 4}};
}

}  // namespace wavecheck::test
