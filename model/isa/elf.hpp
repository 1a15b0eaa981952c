// For this folder's sources only.
#pragma once

#include <llvm/Object/ELF.h>

#include "model/isa/llvm_support.hpp"

namespace wavecheck::isa {

using Elf = llvm::object::ELF64LEFile;

inline bool is_elf(std::span<const std::byte> bytes) {
  return as_text(bytes).starts_with(llvm::ELF::ElfMagic);
}

inline Elf open_elf(std::span<const std::byte> bytes, const char* what) {
  if (!is_elf(bytes)) throw std::invalid_argument(std::string(what) + " is not an ELF file");
  Elf elf = value_of(Elf::create(as_text(bytes)), what);
  if (elf.getHeader().getFileClass() != llvm::ELF::ELFCLASS64 ||
      elf.getHeader().getDataEncoding() != llvm::ELF::ELFDATA2LSB)
    throw std::invalid_argument(std::string(what) + " is not a 64-bit little-endian ELF file");
  return elf;
}

}  // namespace wavecheck::isa
