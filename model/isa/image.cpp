#include "model/isa/image.hpp"

#include <fmt/core.h>
#include <llvm/Object/OffloadBundle.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "model/isa/code_object.hpp"
#include "model/isa/elf.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::isa {
namespace {

using Span = std::span<const std::byte>;
using Compressed = llvm::object::CompressedOffloadBundle;

constexpr llvm::StringLiteral kPlainMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr llvm::StringLiteral kCompressedMagic = "CCOB";
constexpr llvm::StringLiteral kWrapperMagic = "FPIH";
constexpr std::size_t kCompressedHeaderBytes = 32;
// No image is larger. It also stands for the size of one that is known by its start alone.
constexpr std::size_t kLargestImage = std::size_t{16} << 30;
constexpr const char* kBundle = "the offload bundle";

struct Entry {
  std::string target_id;
  Bytes code;
};
using Bundle = std::vector<Entry>;

Span part_of(Span whole, std::uint64_t offset, std::uint64_t size, std::string_view name) {
  if (offset > whole.size() || size > whole.size() - offset)
    throw_damaged(kBundle, fmt::format("{} ({} bytes at offset {}) lies past its end at {}", name,
                                       size, offset, whole.size()));
  return whole.subspan(offset, size);
}

std::uint64_t word_at(Span bytes, std::uint64_t offset) {
  return llvm::support::endian::read64le(part_of(bytes, offset, 8, "a header field").data());
}

// An entry's id is like "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-".
std::string target_id_of(llvm::StringRef entry_id) {
  const std::size_t processor = entry_id.find("-gfx");
  return entry_id.substr((processor == llvm::StringRef::npos ? entry_id.rfind('-') : processor) + 1)
      .str();
}

// This and read_bundle return the size of the bundle at the start of `bytes`.
std::size_t read_plain_bundle(const Bytes& bytes, Bundle& bundle) {
  const std::uint64_t entries = word_at(bytes.span, kPlainMagic.size());
  std::uint64_t cursor = kPlainMagic.size() + 8;
  std::uint64_t end = 0;
  for (std::uint64_t i = 0; i < entries; ++i) {
    const std::uint64_t offset = word_at(bytes.span, cursor);
    const std::uint64_t size = word_at(bytes.span, cursor + 8);
    const llvm::StringRef id = as_text(
        part_of(bytes.span, cursor + 24, word_at(bytes.span, cursor + 16), "an entry's id"));
    cursor += 24 + id.size();
    if (id.empty()) throw_damaged(kBundle, "an entry has no id");
    const Span code = part_of(bytes.span, offset, size, "the entry " + id.take_front(80).str());
    end = std::max(end, offset + size);
    if (!id.starts_with("host-")) bundle.push_back({target_id_of(id), {code, bytes.owner}});
  }
  return std::max(end, cursor);
}

std::size_t compressed_size(Span bytes) {
  const Span start = part_of(bytes, 0, kCompressedHeaderBytes, "the header");
  const auto header =
      value_of(Compressed::CompressedBundleHeader::tryParse(as_text(start)), kBundle);
  if (!header.FileSize) throw Unsupported("version 1 of the compressed offload bundle");
  if (*header.FileSize < kCompressedHeaderBytes || header.UncompressedFileSize > kLargestImage)
    throw_damaged(kBundle, "its header gives an impossible size");
  return part_of(bytes, 0, *header.FileSize, "the compressed data").size();
}

std::size_t read_bundle(const Bytes& bytes, Bundle& bundle) {
  if (as_text(bytes.span).starts_with(kPlainMagic)) return read_plain_bundle(bytes, bundle);
  if (!as_text(bytes.span).starts_with(kCompressedMagic))
    throw std::invalid_argument("not a code object, an offload bundle or an ELF file");
  const std::size_t size = compressed_size(bytes.span);
  const auto input = llvm::MemoryBuffer::getMemBuffer(as_text(bytes.span.first(size)), "", false);
  const std::shared_ptr<llvm::MemoryBuffer> plain =
      value_of(Compressed::decompress(*input), kBundle);
  if (!plain->getBuffer().starts_with(kPlainMagic))
    throw_damaged(kBundle, "what it compresses is no bundle");
  read_plain_bundle({as_bytes(plain->getBuffer()), plain}, bundle);
  return size;
}

Span fat_binary_of(const Elf& host) {
  constexpr const char* kFile = "the ELF file";
  for (const auto& section : value_of(host.sections(), kFile))
    if (value_of(host.getSectionName(section), kFile) == ".hip_fatbin" &&
        section.sh_type != llvm::ELF::SHT_NOBITS)
      return std::as_bytes(
          std::span<const std::uint8_t>(value_of(host.getSectionContents(section), kFile)));
  return {};
}

// One at a time, so that what is decompressed and not wanted is freed at once.
void for_each_bundle(Bytes image, const std::function<void(const Bundle&)>& visit) {
  if (image.span.empty()) throw std::invalid_argument("the image is empty");
  if (is_elf(image.span)) {
    const Elf elf = open_elf(image.span, "the image");
    if (elf.getHeader().e_machine == llvm::ELF::EM_AMDGPU)
      return visit({{CodeObject(image).target_id(), image}});
    image.span = fat_binary_of(elf);
  }
  while (!image.span.empty()) {
    Bundle bundle;
    image.span = image.span.subspan(read_bundle(image, bundle));
    visit(bundle);
    // The linker pads each translation unit's bundle with zeros.
    image.span = as_bytes(as_text(image.span).ltrim('\0'));
  }
}

// Stops at the first difference, since what is no image may be shorter than the magic.
bool starts_with(const void* start, llvm::StringRef magic) {
  return start != nullptr &&
         std::strncmp(static_cast<const char*>(start), magic.data(), magic.size()) == 0;
}

std::size_t elf_size(Span unbounded) {
  const Elf elf = open_elf(unbounded, "the code object");
  const auto& header = elf.getHeader();
  std::uint64_t end = header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize;
  for (const auto& section : value_of(elf.sections(), "the code object"))
    if (section.sh_type != llvm::ELF::SHT_NOBITS)
      end = std::max(end, section.sh_offset + section.sh_size);
  return std::min(end, kLargestImage);
}

// 0 if the code is for another processor. What a card with its default settings would load goes
// first: XNACK off and SRAM ECC on.
int suitability(llvm::StringRef target_id, const Target& target) {
  const std::string_view processor = target_id.split(':').first;
  const bool exact = processor == target.name;
  if (!exact && (processor.empty() || processor != target.generic_processor)) return 0;
  return 1 + (exact ? 1 : 0) + (target_id.contains("xnack+") ? 0 : 2) +
         (target_id.contains("sramecc-") ? 0 : 4);
}

}  // namespace

Bytes map_file(const std::filesystem::path& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path.string(), false, false);
  if (!buffer)
    throw std::invalid_argument(
        fmt::format("cannot read '{}': {}", path.string(), buffer.getError().message()));
  const Span bytes = as_bytes((*buffer)->getBuffer());
  return {bytes, std::shared_ptr<llvm::MemoryBuffer>(std::move(*buffer))};
}

const void* unwrapped(const void* start) {
  if (starts_with(start, kWrapperMagic))
    std::memcpy(static_cast<void*>(&start), static_cast<const std::byte*>(start) + 8, sizeof start);
  return start;
}

Span image_at(const void* start) {
  start = unwrapped(start);
  const Span unbounded(static_cast<const std::byte*>(start), kLargestImage);
  if (starts_with(start, llvm::ELF::ElfMagic)) return unbounded.first(elf_size(unbounded));
  if (starts_with(start, kCompressedMagic)) return unbounded.first(compressed_size(unbounded));
  if (!starts_with(start, kPlainMagic))
    throw std::invalid_argument("not a code object or an offload bundle");
  Bundle bundle;
  return unbounded.first(read_plain_bundle({unbounded}, bundle));
}

std::vector<std::string> target_ids_in(Span image) {
  std::vector<std::string> ids;
  for_each_bundle({image}, [&](const Bundle& bundle) {
    for (const Entry& entry : bundle)
      if (std::ranges::find(ids, entry.target_id) == ids.end()) ids.push_back(entry.target_id);
  });
  return ids;
}

bool runs_on(std::string_view target_id, const Target& target) {
  return suitability(target_id, target) > 0;
}

const Target& default_target() { return target_named("gfx942"); }

const Target* best_target_for(std::span<const std::string> target_ids) {
  const Target* best = nullptr;
  for (const Target& target : all_targets()) {
    const bool has_code =
        std::ranges::any_of(target_ids, [&](const std::string& id) { return runs_on(id, target); });
    if (has_code && (best == nullptr || &target == &default_target())) best = &target;
  }
  return best;
}

TargetFeatures features_for(std::span<const std::string> target_ids, const Target& target) {
  const auto best = std::ranges::max_element(
      target_ids, {}, [&](const std::string& id) { return suitability(id, target); });
  return best != target_ids.end() && runs_on(*best, target) ? TargetFeatures::needed_by(*best)
                                                            : TargetFeatures{};
}

std::vector<Bytes> code_objects_for(const Bytes& image, const Target& target,
                                    std::optional<TargetFeatures> features) {
  const auto rank = [&](const Entry& entry) {
    return !features || features->admit(entry.target_id) ? suitability(entry.target_id, target) : 0;
  };
  std::vector<Bytes> objects;
  for_each_bundle(image, [&](const Bundle& bundle) {
    const auto best = std::ranges::max_element(bundle, {}, rank);
    if (best != bundle.end() && rank(*best) > 0) objects.push_back(best->code);
  });
  return objects;
}

std::string why_no_code(Span image, std::string_view wanted) {
  std::string built_for;
  for (const std::string& id : target_ids_in(image)) built_for.append(" ").append(id);
  if (built_for.empty()) return "it holds no device code";
  return fmt::format("it has no code for {}; it was built for{}", wanted, built_for);
}

}  // namespace wavecheck::isa
