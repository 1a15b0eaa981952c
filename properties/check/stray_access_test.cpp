#include "model/check/bounds/stray_access.hpp"

#include <thread>

#include "model/wave/interface/launch.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using memory::MemoryKind;
using wave::AccessKind;
using wave::Space;

// A checker whose events come from the test. Each line of the source has 16 bytes of code.
struct Bench {
  explicit Bench(Selection selection = Selection::all(), finding::Filter its_filter = {})
      : filter(std::move(its_filter)), setup{target_named("gfx942"), memory, sink, selection} {}

  void stray(const wave::StrayAccess& access, u64 code_address = 16) const {
    const wave::WaveId wave{{7, 0, 0}, 2};
    const wave::Operation operation{.address = code_address};
    checker->stray_access({wave, operation}, access);
  }

  std::string verdict() {
    std::string text;
    for (const finding::Finding& finding : sink.take_findings())
      text.append(name_of(finding.kind)).append(": ").append(finding.message);
    return text;
  }

  std::string verdict_on(AccessKind kind, u64 address) {
    stray({Space::global, kind, 4, 1, address});
    return verdict();
  }

  int announced = 0;
  finding::Filter filter;
  memory::AddressSpace memory;
  std::string file = "k.hip";
  Sink sink{[this](std::span<const u64> path) {
              if (path.empty()) return finding::Location{};
              return finding::Location{.source = {"k", file, static_cast<u32>(path[0] / 16)}};
            },
            [this](const finding::Finding&) { ++announced; }, filter};
  CheckerSetup setup;
  std::unique_ptr<wave::Observer> checker = make_stray_access_checker(setup);
};

TEST_CASE("a stray access names the nearest allocation, its size and the offset") {
  Bench bench(GENERATE(Selection::all(), Selection::none()));
  const u64 a = bench.memory.allocate(MemoryKind::device, 4096, "a").address;
  const u64 b =
      bench.memory.allocate(GENERATE(MemoryKind::device, MemoryKind::pinned), 1, "b").address;
  const u64 c = bench.memory.allocate(MemoryKind::code, 64, "c", false).address;
  CHECK(bench.verdict_on(AccessKind::write, a + 4094) ==
        "out-of-bounds: write of 4 bytes at offset 4,094 of a, which has 4,096 bytes");
  CHECK(bench.verdict_on(AccessKind::read, b - 4) ==
        "out-of-bounds: read of 4 bytes at offset -4 of b, which has 1 byte");
  CHECK(bench.verdict_on(AccessKind::atomic, c) ==
        "out-of-bounds: atomic update of 4 bytes at offset 0 of c, which kernels may only read");
  CHECK(bench.verdict_on(AccessKind::read, 8) ==
        "out-of-bounds: read of 4 bytes at address 0x8, through a null pointer");
  CHECK_THAT(bench.verdict_on(AccessKind::read, reinterpret_cast<u64>(&bench)),
             test::contains("neither device memory nor pinned"));
  CHECK_THAT(bench.verdict_on(AccessKind::read, ~u64{0}), test::contains("far from every"));
  bench.memory.free(b);
  CHECK(bench.verdict_on(AccessKind::read, b) ==
        "use-after-free: read of 4 bytes at offset 0 of b, which had 1 byte and has been freed");
}

TEST_CASE("stray accesses to LDS and scratch are reported only when they are looked for") {
  const wave::StrayAccess lds{Space::lds, AccessKind::read, 8, 1, 0xfffffff8, 1024};
  Bench bench;
  bench.stray(lds);
  CHECK(
      bench.verdict() ==
      "out-of-bounds: read of 8 bytes at offset -8 of the workgroup's LDS, which has 1,024 bytes");
  bench.stray({Space::scratch, AccessKind::write, 4, 1, 16, 16});
  CHECK_THAT(bench.verdict(), test::contains("at offset 16 of the lane's scratch"));

  Bench unchecked(Selection::parse("use-after-free"));
  unchecked.stray(lds);
  CHECK(unchecked.verdict().empty());
}

TEST_CASE("a lane of an LDS store that is masked by its address hides no stray lane") {
  Bench bench;
  bench.file = "k.py";
  const auto store = [&](std::array<u32, 2> offsets) {
    bench.stray({Space::lds, AccessKind::write, 4, 0b11, offsets[0], 1024, offsets});
    return bench.sink.findings();
  };
  const auto masked = store({0x7fffffff, 0x7fffffffU + 256});
  REQUIRE(masked.size() == 1);
  CHECK((masked[0].suppressed && masked[0].symptom == finding::Symptom::masked_store));

  const u32 wild = GENERATE(1024U, 0x80000000U);
  const auto findings = store({0x7fffffff, wild});
  REQUIRE(findings.size() == 2);
  CHECK((findings[0].count == 3 && !findings[1].suppressed && findings[1].lane->lane == 1));
  CHECK(findings[1].access == finding::Access{finding::AccessKind::write, finding::Space::lds, "",
                                              static_cast<i32>(wild), 4});
}

TEST_CASE("a suppression of one buffer does not hide the same instruction in another") {
  finding::Filter filter;
  filter.add_suppressions("wavecheck-suppressions 1\nout-of-bounds buffer padded", "a.supp");
  Bench bench(Selection::all(), filter);
  for (const char* name : {"padded", "exact"})
    bench.stray({Space::global, AccessKind::read, 4, 1,
                 bench.memory.allocate(MemoryKind::device, 64, name).address + 64});
  const auto findings = bench.sink.findings();
  REQUIRE(findings.size() == 2);
  CHECK((findings[0].suppressed && !findings[1].suppressed));
  CHECK((findings[1].access->buffer == "exact" && findings[1].access->offset == 64));
}

TEST_CASE("a stack that overflows is one fault, and hides no other") {
  Bench bench;
  wave::PreparedLaunch launch;
  launch.descriptor.dynamic_stack = GENERATE(true, false);
  bench.checker->launch_begins(launch);
  for (const u64 code_address : {16U, 32U, 48U})
    bench.stray({Space::scratch, AccessKind::write, 4, 1, 1024 + code_address, 1024}, code_address);
  bench.stray({Space::lds, AccessKind::write, 4, 1, 1024, 1024}, 64);
  CHECK(bench.sink.findings().size() == (launch.descriptor.dynamic_stack ? 2 : 4));
}

TEST_CASE("a fault is announced once and counted for each lane, from any thread") {
  Bench bench;
  bench.sink.begin_launch("k()");
  const auto repeat = [&] {
    for (u64 i = 0; i < 1000; ++i)
      bench.stray({Space::global, AccessKind::read, 4, 0b11100, 0}, 16 + i % 8 * 4);
  };
  std::thread other(repeat);
  repeat();
  other.join();

  const auto findings = bench.sink.findings();
  REQUIRE(findings.size() == 2);
  CHECK(bench.announced == 2);
  CHECK(findings[0].count == 3000);
  CHECK(findings[1].count == 3000);
  CHECK(findings[0].kernel == "k()");
  CHECK(findings[0].lane == finding::Lane{{7, 0, 0}, 2, 2});
}

TEST_CASE("what a filter hides in one kernel does not hide the same line in another") {
  finding::Filter filter;
  filter.add_kernel("k<int>");
  Sink sink([](std::span<const u64>) { return finding::Location{.source = {"k", "k.hip", 1}}; }, {},
            filter);
  const wave::WaveId wave;
  wave::Operation operation;
  for (const char* kernel : {"k<float>()", "k<int>()", "k<double>()"}) {
    sink.begin_launch(kernel);
    operation.address += 4;
    sink.report({Kind::hazard, {wave, operation}, 1}, [] { return Sink::Description{}; });
  }
  const auto findings = sink.findings();
  REQUIRE(findings.size() == 2);
  CHECK((findings[0].suppressed && findings[0].count == 2));
  CHECK((!findings[1].suppressed && findings[1].kernel == "k<int>()"));
}

TEST_CASE("the host's ranges are checked to the byte, but not within its own memory") {
  Bench bench;
  const auto allowed = [&](u64 address, u64 bytes) {
    const bool may = bench.memory.host_may_access(address, bytes, true);
    if (!may)
      bench.checker->stray_host_access({AccessKind::write, address, bytes, "hipMemcpy"}, {});
    return may;
  };
  const MemoryKind kind = GENERATE(MemoryKind::device, MemoryKind::pinned, MemoryKind::managed);
  const u64 a = bench.memory.allocate(kind, 100, "a").address;
  std::array<std::byte, 64> own{};
  bench.memory.register_host(own.data(), 8, "part");
  CHECK(allowed(a + 1, 99));
  CHECK(allowed(a + 100, 0));
  CHECK(allowed(reinterpret_cast<u64>(own.data()), 8));
  CHECK(allowed(reinterpret_cast<u64>(own.data() + 8), 56));
  CHECK(bench.verdict().empty());

  CHECK_FALSE(allowed(a + 1, 100));
  CHECK(bench.verdict() ==
        "out-of-bounds: write of 100 bytes at offset 1 of a, which has 100 bytes");
  CHECK_FALSE(allowed(reinterpret_cast<u64>(own.data()), 9));
  CHECK_FALSE(allowed(a + 100, 1));
  CHECK_FALSE(allowed(a - 1, 1));
  CHECK_FALSE(allowed(a, ~u64{0}));
  CHECK_FALSE(allowed(0, 1));
  bench.memory.free(a);
  CHECK_FALSE(allowed(a, 1));
  CHECK(bench.sink.findings().back().kind == Kind::use_after_free);
}

}  // namespace
}  // namespace wavecheck::check
