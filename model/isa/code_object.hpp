#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/isa/image.hpp"
#include "model/isa/kernel_info.hpp"

namespace wavecheck::isa {

// A run of bytes of a loaded code object, counted from its start.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return offset + size; }
  [[nodiscard]] bool holds(std::uint64_t byte) const { return byte - offset < size; }
};

struct Symbol {
  std::string_view name;  // lives as long as the code object
  Extent extent;
};

// A linked AMDHSA code object of version 4, 5 or 6. The constructor reads only its headers.
// What is damaged or foreign throws std::invalid_argument; other versions throw Unsupported.
class CodeObject {
 public:
  explicit CodeObject(Bytes file);

  [[nodiscard]] std::span<const std::byte> file() const { return file_.span; }
  [[nodiscard]] unsigned version() const { return version_; }
  // Such as "gfx942:sramecc+:xnack-".
  [[nodiscard]] std::string target_id() const;
  // The major version of the LLVM that compiled it; 0 if it was assembled from hand-written code.
  [[nodiscard]] std::uint8_t llvm_release() const;

  [[nodiscard]] std::uint64_t loaded_size() const { return loaded_size_; }
  // From here on kernels may write. It is the loaded size if they may write nothing.
  [[nodiscard]] std::uint64_t writable_offset() const { return writable_offset_; }
  [[nodiscard]] Extent text() const { return text_; }
  // The machine code from this offset to the end of the text; empty if it lies outside.
  [[nodiscard]] std::span<const std::byte> code_at(std::uint64_t offset) const;

  // Copies the segments into `memory`, which is loaded_size() zeros, and relocates for `address`.
  void load(std::span<std::byte> memory, std::uint64_t address) const;

  [[nodiscard]] std::vector<KernelInfo> kernels() const;
  // Device variables, and the kernels' descriptors.
  [[nodiscard]] std::vector<Symbol> variables() const;
  // Kernels and what they call, by rising offset. Stripping leaves only the kernels.
  [[nodiscard]] std::vector<Symbol> functions() const;
  [[nodiscard]] bool stripped() const;

 private:
  void read_segments();
  [[nodiscard]] std::vector<std::string_view> metadata() const;
  [[nodiscard]] std::vector<Symbol> symbols(unsigned type) const;

  Bytes file_;
  unsigned version_ = 0;
  std::uint64_t loaded_size_ = 0;
  std::uint64_t writable_offset_ = 0;
  Extent text_;
  std::uint64_t text_in_file_ = 0;
};

}  // namespace wavecheck::isa
