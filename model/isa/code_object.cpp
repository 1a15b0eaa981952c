#include "model/isa/code_object.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "model/isa/elf.hpp"
#include "model/isa/kernel_descriptor.hpp"
#include "model/isa/metadata.hpp"
#include "model/isa/target_id.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::isa {
namespace {

using namespace llvm::ELF;

constexpr const char* kWhat = "the code object";
constexpr std::uint64_t kLargestLoaded = std::uint64_t{1} << 40;

bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

const Elf::Elf_Shdr* section_of_type(const Elf& elf, unsigned type) {
  for (const auto& section : value_of(elf.sections(), kWhat))
    if (section.sh_type == type) return &section;
  return nullptr;
}

// The greatest number that follows `tool`. Linked bitcode adds the names of older compilers.
std::uint8_t newest_after(llvm::StringRef tool, llvm::StringRef text) {
  std::uint8_t newest = 0;
  while (!(text = text.split(tool).second).empty())
    if (std::uint8_t release = 0; !text.consumeInteger(10, release))
      newest = std::max(newest, release);
  return newest;
}

std::uint64_t symbol_address(const Elf& elf, const Elf::Elf_Shdr& relocations,
                             const Elf::Elf_Rela& relocation, std::uint64_t base) {
  const auto* table = value_of(elf.getSection(relocations.sh_link), kWhat);
  const auto* symbol = value_of(elf.getRelocationSymbol(relocation, table), kWhat);
  if (symbol == nullptr) return 0;
  if (symbol->isAbsolute()) return symbol->st_value;
  if (symbol->isDefined()) return base + symbol->st_value;
  if (symbol->getBinding() == STB_WEAK) return 0;
  const auto names = value_of(elf.getStringTableForSymtab(*table), kWhat);
  throw std::invalid_argument(fmt::format("the code object needs the undefined symbol '{}'",
                                          value_of(symbol->getName(names), kWhat).str()));
}

void relocate(const Elf& elf, const Elf::Elf_Shdr& section, std::span<std::byte> memory,
              std::uint64_t base) {
  for (const auto& relocation : value_of(elf.relas(section), kWhat)) {
    const auto store = [&](std::uint64_t value, std::size_t bytes) {
      if (!fits(relocation.r_offset, bytes, memory.size()))
        throw_damaged(kWhat, "a relocation lies outside its segments");
      std::memcpy(memory.data() + relocation.r_offset, &value, bytes);
    };
    const auto addend = static_cast<std::uint64_t>(relocation.r_addend);
    const std::uint64_t value = symbol_address(elf, section, relocation, base) + addend;
    switch (const std::uint32_t type = relocation.getType(false)) {
      case R_AMDGPU_NONE: break;
      case R_AMDGPU_ABS32:
      case R_AMDGPU_ABS32_LO: store(value, 4); break;
      case R_AMDGPU_ABS32_HI: store(value >> 32, 4); break;
      case R_AMDGPU_ABS64: store(value, 8); break;
      case R_AMDGPU_RELATIVE64: store(base + addend, 8); break;
      default: throw Unsupported("the dynamic relocation " + elf.getRelocationTypeName(type).str());
    }
  }
}

}  // namespace

CodeObject::CodeObject(Bytes file) : file_(std::move(file)) {
  const Elf elf = open_elf(file_.span, kWhat);
  const auto& header = elf.getHeader();
  if (header.e_machine != EM_AMDGPU)
    throw std::invalid_argument(fmt::format("the code object is for the machine '{}', not AMDGPU",
                                            convertEMachineToArchName(header.e_machine).str()));
  if (header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA)
    throw std::invalid_argument("the code object is not for the amdhsa ABI");
  if (header.e_type != ET_DYN)
    throw std::invalid_argument("the code object has not been linked (with ld.lld -shared)");
  version_ = header.e_ident[EI_ABIVERSION] + 2U;
  if (version_ < 4 || version_ > 6)
    throw Unsupported(fmt::format("code object version {}; versions 4 to 6 are read", version_));
  // The section headers come last, so that any truncation shows here.
  if (value_of(elf.sections(), kWhat).empty()) throw_damaged(kWhat, "it has no sections");
  read_segments();
}

void CodeObject::read_segments() {
  writable_offset_ = kLargestLoaded;
  for (const auto& segment : value_of(open_elf(file(), kWhat).program_headers(), kWhat)) {
    if (segment.p_type != PT_LOAD) continue;
    if (!fits(segment.p_offset, segment.p_filesz, file().size()) ||
        segment.p_filesz > segment.p_memsz ||
        !fits(segment.p_vaddr, segment.p_memsz, kLargestLoaded))
      throw_damaged(kWhat, "a segment has an impossible extent");
    loaded_size_ = std::max(loaded_size_, segment.p_vaddr + segment.p_memsz);
    if ((segment.p_flags & PF_W) != 0)
      writable_offset_ = std::min<std::uint64_t>(writable_offset_, segment.p_vaddr);
    if ((segment.p_flags & PF_X) != 0) {
      if (text_.size != 0) throw Unsupported("a code object with several executable segments");
      text_ = {segment.p_vaddr, segment.p_filesz};
      text_in_file_ = segment.p_offset;
    }
  }
  if (loaded_size_ == 0) throw_damaged(kWhat, "it has no segments");
  writable_offset_ = std::min(writable_offset_, loaded_size_);
}

std::span<const std::byte> CodeObject::code_at(std::uint64_t offset) const {
  if (!text_.holds(offset)) return {};
  return file().subspan(text_in_file_ + (offset - text_.offset), text_.end() - offset);
}

void CodeObject::load(std::span<std::byte> memory, std::uint64_t address) const {
  const Elf elf = open_elf(file(), kWhat);
  for (const auto& segment : value_of(elf.program_headers(), kWhat))
    if (segment.p_type == PT_LOAD)
      std::memcpy(memory.data() + segment.p_vaddr, file().data() + segment.p_offset,
                  segment.p_filesz);
  for (const auto& section : value_of(elf.sections(), kWhat)) {
    if ((section.sh_flags & SHF_ALLOC) == 0) continue;
    if (section.sh_type == SHT_RELA) relocate(elf, section, memory, address);
    if (section.sh_type == SHT_REL || section.sh_type == SHT_RELR)
      throw Unsupported("relocations without addends in a code object");
  }
}

// lld generates the code of -fgpu-rdc in partitions, and each brings a note for its own kernels.
std::vector<std::string_view> CodeObject::metadata() const {
  std::vector<std::string_view> found;
  const Elf elf = open_elf(file(), kWhat);
  for (const auto& section : value_of(elf.sections(), kWhat)) {
    if (section.sh_type != SHT_NOTE) continue;
    if (!fits(section.sh_offset, section.sh_size, file().size()))
      throw_damaged(kWhat, "its notes lie past its end");
    llvm::Error error = llvm::Error::success();
    for (const auto& note : elf.notes(section, error))
      if (note.getType() == NT_AMDGPU_METADATA && note.getName() == "AMDGPU")
        found.push_back(note.getDescAsStringRef(std::max<std::size_t>(section.sh_addralign, 4)));
    if (error) throw_damaged(kWhat, llvm::toString(std::move(error)));
  }
  if (found.empty()) throw std::invalid_argument("the code object has no AMDGPU metadata note");
  return found;
}

std::string CodeObject::target_id() const {
  return target_id_in(open_elf(file(), kWhat).getHeader().e_flags);
}

std::uint8_t CodeObject::llvm_release() const {
  const Elf elf = open_elf(file(), kWhat);
  llvm::StringRef comment, names;
  for (const auto& section : value_of(elf.sections(), kWhat)) {
    const auto name = llvm::expectedToOptional(elf.getSectionName(section));
    if (name != ".comment" && name != ".strtab") continue;
    (name == ".comment" ? comment : names) =
        llvm::toStringRef(value_of(elf.getSectionContents(section), kWhat));
  }
  // Triton's code names only its linker, but has a symbol that LLVM's code generator defines.
  const bool is_compiled = names.contains("amdgpu.max_num_vgpr");
  const std::uint8_t clang = newest_after("clang version ", comment);
  return clang == 0 && is_compiled ? newest_after("LLD ", comment) : clang;
}

std::vector<KernelInfo> CodeObject::kernels() const {
  std::unordered_map<std::string_view, std::uint64_t> offsets;
  for (const Symbol& symbol : variables()) offsets.emplace(symbol.name, symbol.extent.offset);
  std::vector<KernelInfo> kernels;
  for (const std::string_view note : metadata())
    for (KernelInfo& kernel : read_kernels(note)) kernels.push_back(std::move(kernel));
  for (KernelInfo& kernel : kernels) {
    const auto offset = offsets.find(kernel.descriptor_symbol);
    if (offset == offsets.end() || !fits(offset->second, KernelDescriptor::kSize, loaded_size_))
      throw_damaged(kWhat, fmt::format("the kernel '{}' has no descriptor", kernel.name));
    kernel.descriptor_offset = offset->second;
  }
  return kernels;
}

bool CodeObject::stripped() const {
  return section_of_type(open_elf(file(), kWhat), SHT_SYMTAB) == nullptr;
}

std::vector<Symbol> CodeObject::symbols(unsigned type) const {
  const Elf elf = open_elf(file(), kWhat);
  const auto* table = section_of_type(elf, stripped() ? SHT_DYNSYM : SHT_SYMTAB);
  if (table == nullptr) return {};
  const llvm::StringRef names = value_of(elf.getStringTableForSymtab(*table), kWhat);
  std::vector<Symbol> found;
  for (const auto& symbol : value_of(elf.symbols(table), kWhat)) {
    if (symbol.getType() != type || symbol.isUndefined() || symbol.isAbsolute()) continue;
    if (!fits(symbol.st_value, symbol.st_size, loaded_size_))
      throw_damaged(kWhat, "a symbol lies outside its segments");
    found.push_back({value_of(symbol.getName(names), kWhat), {symbol.st_value, symbol.st_size}});
  }
  return found;
}

std::vector<Symbol> CodeObject::variables() const { return symbols(STT_OBJECT); }

std::vector<Symbol> CodeObject::functions() const {
  std::vector<Symbol> functions = symbols(STT_FUNC);
  std::ranges::sort(functions, {}, [](const Symbol& s) { return s.extent.offset; });
  return functions;
}

}  // namespace wavecheck::isa
