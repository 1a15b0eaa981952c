// Whose line a finding names, and how many findings one fault gives.
#include <algorithm>
#include <set>

#include "model/finding/printer.hpp"
#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using finding::Finding;
using finding::Kind;
using finding::Location;
using runtime::Device;

u32 line_of(const std::string& mark) { return test::marked_line("blame.hip", mark); }

// One build of blame.hip: blame_O2, blame_O0, blame_isystem or blame_no_lines.
struct Bench {
  explicit Bench(const std::string& build, const Device::Options& options = {})
      : device(target_named("gfx942"), options),
        module(device.load_module(test::fixture(build + ".gfx942.hsaco").span)) {}

  std::vector<Finding> run(const std::string& kernel) {
    constexpr u32 kThreads = 128;
    const u64 buffer = device.allocate(memory::MemoryKind::device, 4UL * kThreads, "the buffer");
    device.write(buffer, std::vector<std::byte>(4UL * kThreads));
    device.launch(*device.find_kernel(module, kernel), {{1}, {kThreads}},
                  std::as_bytes(std::span(&buffer, 1)));
    std::vector<Finding> findings = device.findings();
    for (const Finding& finding : findings) UNSCOPED_INFO(to_text(finding));
    return findings;
  }

  Device device;
  runtime::Module& module;
};

Device::Options with_library() {
  Device::Options options{.profile = true};
  options.filter.add_library(WAVECHECK_SOURCES "/library");
  return options;
}

void check_race_is_in_users_code(const std::vector<Finding>& findings) {
  REQUIRE(findings.size() == 1);
  const Location& one = findings[0].location;
  const Location& other = findings[0].notes.at(0).location;
  CHECK(std::set{one.source.line, other.source.line} == std::set{line_of("put"), line_of("get")});
  CHECK((one.callees.at(0).in_library && other.callees.at(0).in_library));
}

TEST_CASE("two callers of one helper are two faults") {
  const std::string build = GENERATE("blame_O2", "blame_O0", "blame_no_lines");
  Bench bench(build);
  bench.run("known_bad");
  const auto findings = bench.run("new_bug");
  REQUIRE(findings.size() == 2);
  CHECK((findings[0].access->offset == 512 && findings[1].access->offset == -4));
  if (build == "blame_no_lines") return;
  CHECK(findings[1].location.source.line == line_of("helper"));
  CHECK(findings[0].location.callers.at(0).line == line_of("known_bad"));
  CHECK(findings[1].location.callers.at(0).line == line_of("new_bug"));
}

TEST_CASE("both parties of a race have their stacks and typed accesses, inlined or not") {
  const auto findings = Bench(GENERATE("blame_O2", "blame_O0")).run("race_inside_library");
  REQUIRE(findings.size() == 1);
  const Finding& race = findings[0];
  const finding::Note& other = race.notes.at(0);
  CHECK(race.location.source.file.ends_with("tile.h"));
  CHECK(std::set{race.location.callers.back().line, other.location.callers.back().line} ==
        std::set{line_of("put"), line_of("get")});
  CHECK(std::set{race.access->kind, other.access->kind} ==
        std::set{finding::AccessKind::read, finding::AccessKind::write});
  CHECK((other.access->space == finding::Space::lds && other.access->size == 4));
  CHECK((other.kernel == race.kernel && other.lane->wave != race.lane->wave));
}

TEST_CASE("a race inside a library is located at the user's calls") {
  SECTION("by --library") {
    Bench bench(GENERATE("blame_O2", "blame_O0"), with_library());
    check_race_is_in_users_code(bench.run("race_inside_library"));
    const finding::Profile profile = bench.device.profile();
    CHECK(profile.at({WAVECHECK_SOURCES "/blame.hip", line_of("get")}).lds_cycles != 0);
    for (const auto& [line, counts] : profile) CHECK_FALSE(line.file.ends_with("tile.h"));
  }
  SECTION("by -isystem") {
    check_race_is_in_users_code(Bench("blame_isystem").run("race_inside_library"));
  }
}

TEST_CASE("what follows from a fault is not reported again") {
  const auto [kernel, kind] = GENERATE(table<std::string, Kind>({
      {"race_before_first_write", Kind::lds_race},
      {"result_in_flight_as_address", Kind::missing_wait},
      {"stray_load_as_pointer", Kind::out_of_bounds},
      {"stray_load_through_other_lane", Kind::out_of_bounds},
      {"unwritten_index", Kind::uninitialized},
      {"wait_missing_for_both", Kind::missing_wait},
      {"wait_missing_for_older_load", Kind::missing_wait},
  }));
  const auto findings = Bench("blame_O2").run(kernel);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].kind == kind);
}

TEST_CASE("a race says so if its accesses may have been atomic") {
  const auto note_of = [](const char* kernel) {
    return Bench("blame_O2").run(kernel).at(0).notes.at(0).message;
  };
  CHECK_THAT(note_of("atomic_flag_in_no_loop"),
             test::contains("the same instruction as a plain one"));
  CHECK_THAT(note_of("race_inside_library"), !test::contains("atomic"));
}

TEST_CASE("a store strays by its own address, whatever it stores") {
  CHECK(Bench("blame_O2").run("stray_load_and_stray_store").size() == 2);
}

TEST_CASE("a stray load hides no overrun of the lanes that loaded well") {
  CHECK(Bench("blame_O2").run("stray_index_in_one_lane").size() == 2);
}

TEST_CASE("a suppressed fault hides nothing that follows from it") {
  Device::Options options;
  options.filter.add_suppressions("wavecheck-suppressions 1\nmissing-wait kernel *", "a.supp");
  const auto findings = Bench("blame_O2", options).run("result_in_flight_as_address");
  CHECK(std::ranges::any_of(findings, [](const Finding& finding) {
    return finding.kind == Kind::out_of_bounds && !finding.suppressed;
  }));
}

TEST_CASE("many racing lines give a few findings each, and a short text") {
  const auto findings = Bench("blame_O2").run("many_racing_lines");
  std::set<u32> lines;
  finding::Printer printer;
  std::string text;
  for (const Finding& finding : findings) {
    lines.insert({finding.location.source.line, finding.notes.at(0).location.source.line});
    text += printer.add(finding);
  }
  CHECK(lines.size() == WAVECHECK_RACING_LINES);
  CHECK(findings.size() <= 4UL * WAVECHECK_RACING_LINES);
  CHECK((text + printer.finish()).size() < 8000);
}

}  // namespace
}  // namespace wavecheck::check
