#include "model/check/undefined/unwritten_output.hpp"

#include "model/memory/memory_shadow.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

// In `layout`, 'w' is a byte that a kernel wrote with stores of at most `widest` bytes, and '.' one
// that nobody did. Gives the offset and the size of the finding's access.
std::string missing_in(const std::string& layout, u32 widest, bool is_copied_on_device = false) {
  memory::AddressSpace memory(true);
  Sink sink([](std::span<const u64>) { return finding::Location{}; }, {});
  const CheckerSetup setup{target_named("gfx942"), memory, sink, Selection::all()};
  const memory::Allocation* out =
      &memory.allocate(memory::MemoryKind::device, layout.size(), "out");
  for (u64 offset = 0; offset < layout.size(); ++offset)
    if (layout[offset] == 'w') out->shadow->define(offset, 1);
  out->shadow->note_store({widest, 16, 16});
  if (is_copied_on_device) {
    const u64 source = out->address;
    out = &memory.allocate(memory::MemoryKind::device, layout.size(), "copy");
    memory.copy(out->address, source, out->size);
  }
  make_unwritten_output_checker(setup)->host_copy(
      {wave::AccessKind::read, out->address, out->size, "copy"},
      {wave::AccessKind::write, 1 << 20, out->size, "copy"});
  const std::vector<finding::Finding> findings = sink.findings();
  if (findings.empty()) return "";
  return std::to_string(findings[0].access->size) + " from " +
         std::to_string(findings[0].access->offset);
}

const std::string kFloat = "wwww", kHole = "....";

TEST_CASE("results that nobody wrote are reported, however few") {
  const bool is_copied = GENERATE(false, true);
  CHECK(missing_in(repeated(kFloat, 768) + repeated(kHole, 232), 4, is_copied) == "928 from 3072");
  CHECK(missing_in(repeated(kFloat, 3) + kHole, 4, is_copied) == "4 from 12");
  CHECK(missing_in(kHole + repeated(kFloat, 63), 16, is_copied) == "4 from 0");
  CHECK(missing_in(repeated(kFloat, 1000) + kHole + kHole, 16, is_copied) == "8 from 4000");
  CHECK(missing_in(repeated(kFloat, 1023) + kHole, 16, is_copied) == "4 from 4092");
  CHECK(missing_in(repeated(kFloat, 63) + kHole, 16, is_copied) == "4 from 252");
  CHECK(missing_in(repeated(kFloat + kHole, 32), 4, is_copied) == "128 from 4");
  CHECK(missing_in(repeated(repeated(kFloat, 15) + kHole, 8), 4, is_copied) == "32 from 60");
  CHECK(missing_in(repeated("ww", 99) + "..", 2, is_copied) == "2 from 198");
  CHECK(missing_in(repeated(kFloat + repeated(kHole, 3), 8), 4, is_copied) == "96 from 4");
  CHECK(missing_in(repeated(kFloat + kFloat + repeated(kHole, 6), 8), 8, is_copied) ==
        "192 from 8");
}

TEST_CASE("the padding of structs is not reported, but a missing struct is") {
  const bool is_copied = GENERATE(false, true);
  const std::string padded = "w.ww....wwwwwwww";
  CHECK(missing_in(padded, 8, is_copied).empty());
  CHECK(missing_in(repeated(kFloat, 3) + kHole, 8, is_copied).empty());
  CHECK(missing_in(repeated(padded, 100), 8, is_copied).empty());
  CHECK(missing_in(repeated("w.......wwwwwwwww.......", 10), 8, is_copied).empty());
  CHECK(missing_in(repeated(repeated(kFloat, 41) + kHole, 3), 8, is_copied).empty());
  CHECK(missing_in(repeated(repeated(kFloat, 3) + kHole, 50), 4, is_copied).empty());
  CHECK(missing_in(repeated(kFloat + repeated(kHole, 15), 8), 4, is_copied).empty());
  CHECK(missing_in(repeated(padded, 99) + repeated(kHole, 4), 8, is_copied) == "16 from 1584");
}

TEST_CASE("a buffer that no kernel wrote to is no output") {
  CHECK(missing_in(kFloat + repeated(kHole, 100), 0).empty());
}

}  // namespace
}  // namespace wavecheck::check
