#include "model/isa/link_inputs.hpp"

#include <llvm/Object/Archive.h>

#include "model/isa/elf.hpp"

namespace wavecheck::isa {

bool is_archive(std::span<const std::byte> file) {
  return as_text(file).starts_with(llvm::object::ArchiveMagic) ||
         as_text(file).starts_with(llvm::object::ThinArchiveMagic);
}

void for_each_member(const std::filesystem::path& archive,
                     const std::function<void(const std::string&, const Bytes&)>& visit) {
  constexpr const char* kArchive = "the archive";
  const Bytes file = map_file(archive);
  // A thin archive's members are found from its path.
  const auto members =
      value_of(llvm::object::Archive::create({as_text(file.span), archive.native()}), kArchive);
  const auto children = [&] {
    std::vector<llvm::object::Archive::Child> all;
    llvm::Error error = llvm::Error::success();
    for (const auto& child : members->children(error)) all.push_back(child);
    if (error) throw_damaged(kArchive, llvm::toString(std::move(error)));
    return all;
  }();
  for (const auto& child : children) {
    // A member is aligned to two bytes, which is too little for an ELF file's tables.
    const std::shared_ptr<llvm::MemoryBuffer> copy =
        llvm::MemoryBuffer::getMemBufferCopy(value_of(child.getBuffer(), kArchive));
    visit(value_of(child.getName(), kArchive).str(), {as_bytes(copy->getBuffer()), copy});
  }
}

bool holds_bitcode(std::span<const std::byte> file) {
  if (!is_elf(file)) return as_text(file).starts_with("BC\xc0\xde");
  constexpr const char* kFile = "the ELF file";
  const Elf elf = open_elf(file, kFile);
  if (elf.getHeader().e_type != llvm::ELF::ET_REL) return false;
  for (const auto& section : value_of(elf.sections(), kFile)) {
    // clang's older driver makes the first, and its newer one the second.
    const llvm::StringRef name = value_of(elf.getSectionName(section), kFile);
    if (name.starts_with("__CLANG_OFFLOAD_BUNDLE__hip") || name == ".llvm.offloading") return true;
  }
  return false;
}

}  // namespace wavecheck::isa
