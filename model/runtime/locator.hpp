#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/finding/finding.hpp"
#include "model/isa/code_object.hpp"
#include "model/isa/decoder.hpp"
#include "model/isa/source_map.hpp"

namespace wavecheck::runtime {

// Fills in a location's source, callees and callers from frames that run from the innermost out.
// The source is the first frame that is the user's own; failing that, the first in an installed
// library, rather than in HIP's or the compiler's headers.
void choose_source(finding::Location& location, const std::vector<isa::SourceFrame>& frames);

// A shared library of the host's, or else the program.
std::string name_of_file_holding(const void* address);

// Says where an instruction of a code object comes from. Made at the first finding.
class Locator {
 public:
  Locator(const Target& target, const isa::CodeObject& code);

  // Takes the offset of the instruction, then those of the calls that led to it.
  finding::Location locate(std::span<const std::uint64_t> path);

 private:
  const isa::CodeObject& code_;
  std::vector<isa::Symbol> functions_;
  isa::SourceMap sources_;
  isa::Decoder decoder_;
};

// Says where the host's program has called the shared library that this code is part of.
class HostLocator {
 public:
  // Loads the unwinder, so that locate_caller need not take the loader's lock for that.
  static void prepare();
  // Empty if this code is part of the program itself.
  finding::Location locate_caller();

 private:
  std::map<std::string, isa::SourceMap> files_;
  std::map<std::vector<void*>, finding::Location> known_;
};

}  // namespace wavecheck::runtime
