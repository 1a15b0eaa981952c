// Saved launches, which come attached to other people's bug reports.
#include <sstream>

#include "model/saved/compressed.hpp"
#include "model/saved/launch_file.hpp"
#include "properties/hostile/subjects.hpp"

namespace wavecheck::hostile {
namespace {

constexpr std::string_view kFrameMagic = "\x28\xb5\x2f\xfd";

std::string compressed(std::string_view plain) {
  std::ostringstream file;
  saved::CompressedWriter writer(file);
  writer.write(std::as_bytes(std::span(plain)));
  writer.finish();
  return file.str();
}

Inputs sample_launches() {
  const std::string plain =
      R"({"format": "wavecheck-launch", "version": 1, "target": "gfx942", "card": "",)"
      R"("code_bytes": 4, "code_address": 4096, "kernel": "k", "grid": [2, 1, 1],)"
      R"("grid_counts_work_items": false, "workgroup": [64, 1, 1], "cluster": [1, 1, 1],)"
      R"("dynamic_lds_bytes": 0, "cooperative": false, "argument_bytes": 8, "stack_limit": 1024,)"
      R"("threads": 1, "seed": 0, "completed": true, "buffers": [{"name": "x", "kind": "device",)"
      R"("address": 65536, "size": 32773, "writable": true, "freed": false, "pool": [["a", 8, 16, false]],)"
      R"("before": [[0, 2, 7], [2, 1]], "undefined": [[1, 1, 255]], "after": [[2, 1]]}]})"
      "\ncodeargumentfirstlater";
  return {plain, compressed(plain)};
}

// Damage to a compressed file ends at its checksum, so plain contents are taken too.
void read_launch(std::string_view input) {
  std::istringstream file(input.starts_with(kFrameMagic) ? std::string(input) : compressed(input));
  for (const saved::Buffer& buffer : saved::read_launch(file).buffers) {
    for (const saved::SparseBytes* blocks : {&buffer.before, &buffer.undefined, &buffer.after}) {
      if (blocks->empty()) continue;
      const auto& [index, block] = *blocks->rbegin();
      saved::Bytes bytes(saved::size_of_block(index, buffer.size));
      block.copy_to(bytes);
    }
  }
}

}  // namespace

Subject launch_files() { return {"launch_files", sample_launches, read_launch}; }

}  // namespace wavecheck::hostile
