#include "model/runtime/arguments.hpp"
#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

constexpr u32 kOnlyMasks = 0x7ffffffe;  // the limit that Triton gives every resource
constexpr u32 kBytes = 1024;

struct Load {
  u32 limit = kOnlyMasks;
  i32 first = 0;
  i32 stride = 4;
  i32 scalar = 0;
  u64 start = 0;  // of the resource, in its allocation
  u64 bytes = kBytes;
};

std::vector<finding::Finding> findings_of(const Load& load, const char* checks = "default") {
  const std::string arch = GENERATE("gfx942", "gfx1100");
  runtime::Device device(target_named(arch), {.checks = Selection::parse(checks)});
  runtime::Module& module = device.load_module(test::fixture("buffers." + arch + ".hsaco").span);
  const u64 base = device.allocate(memory::MemoryKind::device, load.bytes, "in") + load.start;
  const u64 out = device.allocate(memory::MemoryKind::device, kBytes, "out");
  const std::array<const void*, 6> arguments{&base,       &out,         &load.limit,
                                             &load.first, &load.stride, &load.scalar};
  const runtime::Kernel& launched = *device.find_kernel(module, "load_through_resource");
  device.launch(launched, {{1}, {32}}, runtime::arguments_at(launched, arguments.data()));
  return device.findings();
}

TEST_CASE("a negative offset into a resource that only masks is out of bounds") {
  const auto [load, offset, lanes] = GENERATE(table<Load, i64, u64>({
      {{.first = -8}, -8, 2},
      {{.first = -4, .start = 64}, 60, 1},  // in the allocation, but it is dropped all the same
      {{.scalar = -4}, -4, 32},
  }));
  const auto findings = findings_of(load);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].kind == Kind::out_of_bounds);
  CHECK(findings[0].count == lanes);
  CHECK((findings[0].access->buffer == "in" && findings[0].access->offset == offset));
}

TEST_CASE("lanes that are masked, or cut off by a real limit, are no finding") {
  const Load load = GENERATE(values<Load>({
      {.first = INT32_MIN},
      {.first = INT32_MIN, .scalar = -4},
      {.first = -1, .stride = 0},
      {.limit = kBytes, .first = -8},
      {.limit = 64},
      {.first = INT32_MIN + (5 << 28), .bytes = u64{3} << 29},
  }));
  CHECK(findings_of(load).empty());
}

TEST_CASE("a drop inside the allocation is a warning on request") {
  const auto findings = findings_of({.limit = 64}, "default,dropped-access");
  REQUIRE(findings.size() == 1);
  CHECK((findings[0].kind == Kind::dropped_access && is_warning(findings[0].kind)));
  CHECK((findings[0].access->offset == 64 && findings[0].count == 16));
}

TEST_CASE("a drop beyond the allocation is what the range check is for") {
  const Load load =
      GENERATE(values<Load>({{.limit = kBytes, .first = kBytes - 64}, {.first = INT32_MIN}}));
  CHECK(findings_of(load, "all").empty());
}

}  // namespace
}  // namespace wavecheck::check
