#include "model/runtime/source_lines.hpp"

#include "model/isa/image.hpp"
#include "model/runtime/locator.hpp"

namespace wavecheck::runtime {

finding::Coverage source_lines_in(std::span<const std::byte> image, const Target& target,
                                  Libraries& libraries) {
  finding::Coverage lines;
  for (const isa::Bytes& file : isa::code_objects_for({image}, target)) {
    const isa::CodeObject code(file);
    Locator locator(target, code);
    for (const std::uint64_t offset : locator.line_starts())
      for (finding::SourceLine& line :
           users_lines_at(libraries.applied_to(locator.locate({&offset, 1}))))
        lines.try_emplace(std::move(line), 0);
  }
  return lines;
}

}  // namespace wavecheck::runtime
