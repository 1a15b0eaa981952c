#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/isa/code_object.hpp"
#include "model/isa/lds_layout.hpp"
#include "model/isa/source_variable.hpp"

namespace wavecheck::isa {

// What is no mangled name comes back as it is.
std::string demangle(std::string_view name);

struct SourceFrame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  // The file came by -isystem. That is known only if -grecord-command-line was given.
  bool in_system_folder = false;
};

// A code object's DWARF. For one thread at a time.
class SourceMap {
 public:
  // The code object outlives the map.
  explicit SourceMap(const CodeObject& code);
  // Of one of the host's programs or libraries. If it cannot be read, no frame is known.
  explicit SourceMap(const std::string& path);
  ~SourceMap();

  // Where the instruction at this offset of the loaded code comes from, and where that was
  // inlined, innermost first. Empty without debug information, and once that has proved damaged.
  [[nodiscard]] std::vector<SourceFrame> frames_at(std::uint64_t offset);
  // The offsets at which the code of some source line starts, in rising order.
  [[nodiscard]] std::vector<std::uint64_t> line_starts();
  // As lds_variables_of, for the kernel that holds this instruction.
  [[nodiscard]] std::vector<LdsVariable> lds_variables_at(std::uint64_t offset,
                                                          std::uint32_t lds_bytes);
  // Those in scope at this offset, innermost first.
  [[nodiscard]] std::vector<SourceVariable> variables_at(std::uint64_t offset);
  // The size of the smallest type that the parameters of the kernel at this offset let it write to.
  // 0 if that is not known, or if one of those types may have padding.
  [[nodiscard]] std::uint64_t output_element_bytes(std::uint64_t offset);

 private:
  struct Dwarf;
  std::unique_ptr<Dwarf> dwarf_;
};

}  // namespace wavecheck::isa
