#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/finding/finding.hpp"
#include "model/isa/code_object.hpp"
#include "model/isa/decoder.hpp"
#include "model/isa/source_map.hpp"
#include "model/runtime/libraries.hpp"

namespace wavecheck::runtime {

// A shared library of the host's, or else the program.
std::string name_of_file_holding(const void* address);

// Says where an instruction of a code object comes from. Made at the first finding.
class Locator {
 public:
  Locator(const Target& target, const isa::CodeObject& code);

  // Takes the offset of the instruction, then those of the calls that led to it.
  finding::Location locate(std::span<const std::uint64_t> path);
  // The offsets at which the code of some source line starts.
  std::vector<std::uint64_t> line_starts() { return sources_.line_starts(); }
  isa::SourceMap& sources() { return sources_; }
  // Null if no function holds the instruction.
  [[nodiscard]] const isa::Symbol* function_at(std::uint64_t offset) const;

 private:
  [[nodiscard]] finding::Location symbol_at(std::uint64_t offset) const;

  const isa::CodeObject& code_;
  std::vector<isa::Symbol> functions_;
  isa::SourceMap sources_;
  isa::Decoder decoder_;
};

// Says where the host's program has called the shared library that this code is part of.
class HostLocator {
 public:
  // Loads the unwinder, so that `trace` need not take the loader's lock for that.
  static void prepare();
  // The return addresses of this thread. Empty if this code is part of the program itself.
  static std::vector<std::uint64_t> trace();
  finding::Location locate(std::span<const std::uint64_t> returns);

 private:
  std::map<std::string, isa::SourceMap> files_;
  std::map<std::vector<std::uint64_t>, finding::Location> known_;
};

}  // namespace wavecheck::runtime
