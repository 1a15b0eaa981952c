// malloc and free in a kernel.
#include "properties/runtime/rig.hpp"

namespace wavecheck::runtime {
namespace {

using finding::Kind;
using test::contains;

u64 allocate(Rig& rig, u64 bytes) {
  const u64 out = rig.buffer(8);
  rig.launch("allocate", {}, out, bytes);
  return rig.read<u64>(out)[0];
}

// "services" has the malloc of `wavecheck cc`, and "library_malloc" that of the device library.
TEST_CASE("a kernel's block has its own bounds, starts undefined, and is gone after its free") {
  const auto [file, bytes] =
      GENERATE(table<const char*, u64>({{"services", 20}, {"library_malloc", 4000}}));
  Rig rig(file);
  const u64 block = allocate(rig, bytes);
  rig.launch("store", {}, block + bytes - 4, 7);
  CHECK(rig.read<int>(block + bytes - 4)[0] == 7);
  CHECK(rig.device.take_findings().empty());

  const auto only_finding = [&] {
    const std::vector<finding::Finding> findings = rig.device.take_findings();
    REQUIRE(findings.size() == 1);
    CHECK_THAT(to_text(findings[0]), contains("device malloc #1"));
    return findings[0].kind;
  };
  rig.launch("store", {}, block + bytes, 7);
  CHECK(only_finding() == Kind::out_of_bounds);
  rig.launch("store_if_set", {}, block, rig.buffer(4));
  CHECK(only_finding() == Kind::uninitialized);
  rig.launch("release", {}, block);
  CHECK(allocate(rig, bytes) != block);
  rig.launch("store", {}, block, 7);
  CHECK(only_finding() == Kind::use_after_free);
}

TEST_CASE("the device library's small blocks are checked one by one") {
  Rig rig("library_malloc");
  const u64 block = allocate(rig, 32);
  const auto kinds = [&] {
    std::vector<Kind> found;
    for (const finding::Finding& finding : rig.device.take_findings())
      found.push_back(finding.kind);
    return found;
  };
  rig.launch("store", {}, block + 28, 7);
  CHECK(rig.read<int>(block + 28)[0] == 7);
  CHECK(kinds().empty());
  rig.launch("store", {}, block + 32, 7);
  CHECK(kinds() == std::vector{Kind::out_of_bounds});
  rig.launch("store_if_set", {}, block, rig.buffer(4));
  CHECK(kinds() == std::vector{Kind::uninitialized});
  rig.launch("release", {}, block);
  rig.launch("store", {}, block, 7);
  CHECK(kinds() == std::vector{Kind::use_after_free});
  CHECK_THROWS_WITH(rig.launch("release", {}, block), contains("freed already"));
}

TEST_CASE("a free races with a read by another wave") {
  Rig rig(GENERATE("services", "library_malloc"), "gfx942", {.threads = 1});
  rig.launch("read_and_free", {{3}, {128}}, rig.buffer(4), 1);
  CHECK(rig.device.take_findings().empty());
  rig.launch("read_and_free", {{1}, {128}}, rig.buffer(4), 0);
  const std::vector<finding::Finding> findings = rig.device.take_findings();
  REQUIRE(findings.size() == 1);
  CHECK_THAT(to_text(findings[0]), contains("global-race: the free of"));
}

TEST_CASE("malloc gives null for no bytes, and for more than the device has") {
  Rig rig(GENERATE("services", "library_malloc"));
  CHECK(allocate(rig, 0) == 0);
  CHECK(allocate(rig, u64{1} << 40) == 0);
  rig.launch("release", {}, u64{0});
  CHECK(rig.device.findings().empty());
}

TEST_CASE("a bad free is named") {
  Rig rig("services");
  const u64 block = allocate(rig, 32);
  CHECK_THROWS_WITH(rig.launch("release", {}, block + 8), contains("into device malloc #1"));
  CHECK_THROWS_WITH(rig.launch("release", {}, rig.buffer(4)), contains("no kernel allocated"));
  rig.launch("release", {}, block);
  CHECK(rig.device.findings().empty());
  rig.launch("release", {}, block);
  CHECK(rig.device.findings().at(0).kind == Kind::use_after_free);

  Rig library("library_malloc");
  const u64 large = allocate(library, 4000);
  library.launch("release", {}, large);
  CHECK_THROWS_WITH(library.launch("release", {}, large), contains("freed already"));
}

TEST_CASE("lanes of many workgroups allocate and free at once") {
  const std::string file = GENERATE("services", "library_malloc");
  Rig rig(file, "gfx942", {.threads = 2});
  const u64 out = rig.buffer(256 * 4);
  rig.launch("churn", {{4}, {64}}, out, 5);
  for (const int sum : rig.read<int>(out, 256)) CHECK(sum == 15);
  CHECK(rig.device.findings().empty());
}

}  // namespace
}  // namespace wavecheck::runtime
