#include "model/isa/code_object.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "model/isa/decoder.hpp"
#include "model/isa/kernel_descriptor.hpp"
#include "model/isa/source_map.hpp"
#include "model/target/unsupported.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::isa {
namespace {

using test::contains;
using test::fixture;

constexpr const char* kScatter = "_Z7scatterPi4Pairs";
constexpr std::uint64_t kBase = 0x800012340000;

template <class Named>
Named named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  REQUIRE(found != all.end());
  return *found;
}

std::vector<std::byte> loaded(const CodeObject& code) {
  std::vector<std::byte> memory(code.loaded_size());
  code.load(memory, kBase);
  return memory;
}

KernelDescriptor descriptor_of(const CodeObject& code, const KernelInfo& kernel) {
  const std::vector<std::byte> memory = loaded(code);
  return KernelDescriptor::parse(std::span(memory).subspan(kernel.descriptor_offset).first<64>());
}

std::uint64_t offset_of_store(const CodeObject& code) {
  Decoder decoder(target_named("gfx942"));
  std::uint64_t offset = named(code.functions(), kScatter).extent.offset;
  for (;;) {
    const Instruction instruction = decoder.decode(code.code_at(offset));
    REQUIRE(instruction.valid);
    if (instruction.mnemonic == "global_store_dword") return offset;
    offset += instruction.size;
  }
}

TEST_CASE("metadata gives a kernel's arguments and limits") {
  const unsigned version = GENERATE(4U, 5U, 6U);
  const CodeObject code(fixture("isa_v" + std::to_string(version) + ".gfx942.hsaco"));
  CHECK(code.version() == version);
  CHECK(code.target_id() == "gfx942");

  const KernelInfo kernel = named(code.kernels(), kScatter);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> layout;
  layout.reserve(kernel.arguments.size());
  for (const Argument& argument : kernel.arguments)
    layout.emplace_back(argument.offset, argument.size);
  CHECK(layout == decltype(layout){{0, 8}, {8, 16}, {24, 2}});
  CHECK(kernel.explicit_bytes() == 26);
  CHECK(kernel.lds_bytes == 128);
  CHECK(kernel.max_workgroup_size == 128);
  CHECK(kernel.wave_size == 64);
  // Version 4 reads the workgroup's size from the dispatch packet.
  CHECK(std::ranges::count(kernel.hidden_arguments, "hidden_group_size_x", &Argument::kind) ==
        (version == 4 ? 0 : 1));
  CHECK(descriptor_of(code, kernel).dispatch_pointer == (version == 4));
}

TEST_CASE("a descriptor says what a wave starts with") {
  const CodeObject code(fixture("isa_v5.gfx942.hsaco"));
  const KernelInfo kernel = named(code.kernels(), kScatter);
  const KernelDescriptor descriptor = descriptor_of(code, kernel);
  CHECK(kernel.descriptor_offset + static_cast<std::uint64_t>(descriptor.entry_offset) ==
        named(code.functions(), kScatter).extent.offset);
  CHECK(descriptor.lds_bytes == 128);
  CHECK(descriptor.kernarg_bytes == kernel.kernarg_bytes);
  CHECK(descriptor.mode == 0x3f0);  // to nearest, denormals kept, DX10 clamp and IEEE
  CHECK(descriptor.kernarg_pointer);
  CHECK(descriptor.user_sgprs == 2);
  CHECK(descriptor.work_item_dimensions == 2);
  CHECK_FALSE(descriptor.wave32);

  const CodeObject preloading(fixture("isa_v6.gfx942.hsaco"));
  const KernelDescriptor other = descriptor_of(preloading, named(preloading.kernels(), kScatter));
  CHECK(other.preload_dwords == 2);
  CHECK(other.user_sgprs == 4);

  const CodeObject rdna(fixture("isa_v5.gfx1100.hsaco"));
  CHECK(descriptor_of(rdna, named(rdna.kernels(), kScatter)).wave32);
}

TEST_CASE("loading initialises and relocates device variables") {
  const CodeObject code(fixture(GENERATE("isa_v5.gfx942.hsaco", "isa_v4.gfx942.hsaco")));
  const std::vector<std::byte> memory = loaded(code);
  const Extent table = named(code.variables(), "table").extent;
  std::array<int, 4> values{};
  std::memcpy(values.data(), &memory.at(table.offset), sizeof values);
  CHECK(values == std::array{10, 20, 30, 40});
  CHECK(table.offset >= code.writable_offset());

  std::uint64_t pointer = 0;
  std::memcpy(&pointer, &memory.at(named(code.variables(), "third").extent.offset), 8);
  CHECK(pointer == kBase + table.offset + 8);
  CHECK(named(code.variables(), "zeros").extent.size == 4000);
}

TEST_CASE("an instruction has its source line and the frames that it was inlined into") {
  const CodeObject code(fixture("isa_v5.gfx942.hsaco"));
  const std::vector<SourceFrame> frames = SourceMap(code).frames_at(offset_of_store(code));
  REQUIRE(frames.size() == 2);
  CHECK(frames[0].function == "put(int*, int)");
  CHECK(frames[0].file.ends_with("/isa/kernels.hip"));
  CHECK(frames[0].line == test::marked_line("kernels.hip", "store"));
  CHECK(frames[0].column == 10);
  CHECK(frames[1].function == "scatter(int*, Pair, short)");
  CHECK(frames[1].line == test::marked_line("kernels.hip", "call"));

  const CodeObject without_lines(fixture("isa_v6.gfx942.hsaco"));
  CHECK(SourceMap(without_lines).frames_at(without_lines.text().offset).empty());
}

TEST_CASE("a foreign code object is refused by name") {
  const Bytes file = fixture("isa_v5.gfx942.hsaco");
  const auto with_byte = [&](std::size_t offset, int value) {
    std::vector<std::byte> bytes(file.span.begin(), file.span.end());
    bytes[offset] = static_cast<std::byte>(value);
    return CodeObject({bytes}).version();
  };
  CHECK_THROWS_WITH(with_byte(0, 0), contains("not an ELF file"));
  CHECK_THROWS_WITH(with_byte(4, 1), contains("not a 64-bit"));
  CHECK_THROWS_WITH(with_byte(7, 65), contains("amdhsa"));
  CHECK_THROWS_AS(with_byte(8, 1), Unsupported);
  CHECK_THROWS_WITH(with_byte(8, 1), contains("version 3"));
  CHECK_THROWS_WITH(with_byte(16, 1), contains("not been linked"));
  CHECK_THROWS_WITH(with_byte(18, 190), contains("cuda"));
}

TEST_CASE("the target is that of the header's flags, whatever the metadata says") {
  const Bytes file = fixture("isa_v5.gfx942.hsaco");
  const auto with_flags = [&](std::uint32_t flags) {
    constexpr std::size_t kFlagsOffset = 48;
    std::vector<std::byte> bytes(file.span.begin(), file.span.end());
    std::memcpy(&bytes[kFlagsOffset], &flags, sizeof flags);
    return CodeObject({bytes}).target_id();
  };
  CHECK(with_flags(0x54f) == "gfx950");
  CHECK(with_flags(0xe3f) == "gfx90a:sramecc+:xnack-");
  CHECK(with_flags(0xb4c) == "gfx942:sramecc-:xnack+");
  CHECK(with_flags(0x100'055f) == "gfx9-4-generic");
  CHECK(with_flags(0xfe) == "processor-0xfe");
}

TEST_CASE("a damaged code object is read or refused, and nothing else") {
  const Bytes file = fixture("isa_v6.gfx942.hsaco");
  std::mt19937 random(1);
  int read = 0;
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::vector<std::byte> bytes(file.span.size());
    std::memcpy(bytes.data(), file.span.data(), bytes.size());
    for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = static_cast<std::byte>(random());
    try {
      const CodeObject code({bytes});
      if (code.loaded_size() > 1 << 16) continue;
      loaded(code);
      for (const KernelInfo& kernel : code.kernels()) descriptor_of(code, kernel);
      REQUIRE(SourceMap(code).frames_at(code.text().offset).empty());
      read += code.functions().empty() || code.target_id().empty() ? 0 : 1;
    } catch (const std::invalid_argument&) {
      ++refused;
    } catch (const Unsupported&) {
      ++refused;
    }
  }
  CHECK(read > 300);
  CHECK(refused > 300);
}

}  // namespace
}  // namespace wavecheck::isa
