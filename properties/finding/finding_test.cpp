#include "model/finding/finding.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "model/finding/text.hpp"
#include "properties/finding/example.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::finding {
namespace {

using test::contains;
using test::race_in;

TEST_CASE("kinds go by their names") {
  CHECK(all_kinds().back() == Kind::leak);
  const std::set<std::string_view> warnings{
      "barrier-divergence", "config-mismatch",  "dropped-access",  "inactive-lane", "invalid-float",
      "unwritten-output",   "nondeterministic", "same-value-race", "leak"};
  for (const Kind kind : all_kinds()) {
    CHECK(kind_named(name_of(kind)) == kind);
    CHECK(is_warning(kind) == warnings.contains(name_of(kind)));
  }
  CHECK_THROWS_WITH(kind_named("race"), contains("'race'") && contains("lds-race"));
}

TEST_CASE("the text has the compiler's form, however the source was saved") {
  const std::string name = "source" + std::to_string(getpid()) + ".hip";
  const auto path = std::filesystem::current_path() / name;
  std::ofstream(path) << GENERATE("first\n  second\n",
                                  "\xef\xbb\xbf"
                                  "first\r\n  second\r\n\r\n",
                                  "first\n  second");
  Finding finding = race_in(path);
  const std::string text = to_text(finding);
  finding.location.source.line = 1;
  const std::string at_first_line = to_text(finding);
  std::filesystem::remove(path);

  CHECK(text ==
        name + ":2:22: error: lds-race: read of tile[3][17] races with a write by another wave\n" +
            "    2 |   second\n" +                                  //
            "/usr/include/lib.h:7:1: note: inside get\n" +          //
            name + ":9:3: note: called from transpose(float*)\n" +  //
            name + ":1:38: note: written here\n" +
            "  in transpose(float*), workgroup (1,2,3), wave 1, lane 3; 4,096 times in all\n");
  CHECK_THAT(at_first_line, contains("\n    1 | first\n"));
}

TEST_CASE("without debug information the text has the function, the offset and the instruction") {
  const Finding finding{.kind = Kind::barrier_divergence,
                        .message = "message",
                        .location = {.symbol = "k()", .offset = 0x5c, .instruction = "s_barrier"},
                        .kernel = "k()"};
  CHECK(to_text(finding) ==
        "k()+0x5c: warning: barrier-divergence: message\n      | s_barrier\n  in k()\n");
  CHECK(to_text({.message = "message", .location = {.source = {"hipMemcpy"}}}) ==
        "hipMemcpy: error: out-of-bounds: message\n  on the host\n");
}

TEST_CASE("a launch's config and stack are shown, and do not tell faults apart") {
  const Finding plain{.message = "m", .location = {.symbol = "k"}, .kernel = "k"};
  Finding launched = plain;
  launched.config = "BLOCK=64";
  launched.launched_from = {{"forward", "/a.py", 3}};
  CHECK_THAT(to_text(launched),
             contains("\n/a.py:3: note: launched from forward\n  in k\n  with BLOCK=64\n"));
  CHECK(identity_of(launched) == identity_of(plain));
}

TEST_CASE("names cannot forge lines or drive the terminal") {
  CHECK(printable("a\n\x1b[2J\tü€😀") == "a��[2J\tü€😀");
  CHECK(printable("\xff \xc0\xaf \xed\xa0\x80 \xe2\x82") == "� �� ��� ��");
}

TEST_CASE("a long name loses its innermost template arguments") {
  CHECK(shorten_name("f<a<b<c<d<e>>>>>(int)") == "f<a<b<c<d<e>>>>>(int)");
  CHECK(shorten_name("f<a<" + std::string(200, 'x') + ">, b>(c<int>)") == "f<a<...>, b>(c<int>)");
}

TEST_CASE("a finding survives its line of JSON") {
  Finding finding = race_in("/a \"b\"\n\\ü.hip");
  finding.count = ~std::uint64_t{0};
  if (GENERATE(false, true)) {
    finding.lane.reset();
    finding.access.reset();
    finding.suppressed = true;
    finding.suppressed_by = "--kernel";
    finding.call = "hipFree";
    finding.error = "hipErrorInvalidValue";
    finding.symptom = Symptom::address;
    finding.undefined = {Space::global, "hipMalloc #1", "k()"};
    finding.config = "BLOCK=64";
    finding.launched_from = {{"main", "a.py", 3}};
  }
  const std::string line = to_json_line(finding);
  CHECK(line.find('\n') == std::string::npos);
  CHECK(from_json_line(line) == finding);
  CHECK_THROWS_AS(from_json_line(line.substr(0, line.size() / 2)), std::invalid_argument);
  CHECK_THROWS_AS(from_json_line("{}"), std::invalid_argument);
}

TEST_CASE("a finding that the first release wrote can be read") {
  const Finding finding = from_json_line(R"({"count":2,"kernel":"k","kind":"hazard","lane":null,
    "location":{"callees":[],"callers":[],"instruction":"","offset":0,"symbol":"k",
                "source":{"column":1,"file":"k.hip","function":"k","line":3}},
    "message":"m","notes":[],"severity":"error"})");
  CHECK(finding == Finding{.kind = Kind::hazard,
                           .message = "m",
                           .location = {.source = {"k", "k.hip", 3, 1}, .symbol = "k"},
                           .kernel = "k",
                           .count = 2});
}

TEST_CASE("both parties show their stacks, with runs of library frames folded") {
  const Location location{.source = {"stage", "k.hip", 4, 3},
                          .callees = {{"raw", "lib.h", 1, 1, true},
                                      {"mid", "lib.h", 2, 1, true},
                                      {"put", "lib.h", 3, 1, true}},
                          .callers = {{"each", "lib.h", 9, 1, true}, {"k", "k.hip", 8, 3}}};
  CHECK(to_text({.message = "m",
                 .location = {.source = {"k", "k.hip", 9}},
                 .notes = {{location, "written here"}},
                 .kernel = "k"}) ==
        "k.hip:9: error: out-of-bounds: m\n"
        "k.hip:4:3: note: written here\n"
        "lib.h:1:1: note: inside raw, and 2 more library frames up to put\n"
        "lib.h:9:1: note: called from each\n"
        "k.hip:8:3: note: called from k\n"
        "  in k\n");
}

TEST_CASE("a deep stack loses its middle") {
  Finding finding{.location = {.source = {"f", "k.hip", 1}}, .kernel = "k"};
  finding.location.callers.assign(100, {"f", "k.hip", 2});
  finding.location.callers.push_back({"k", "k.hip", 3});
  const std::string text = to_text(finding);
  CHECK(std::ranges::count(text, '\n') == 12);
  CHECK_THAT(text, contains("f, and 91 more frames up to f\nk.hip:3: note: called from k\n"));
}

TEST_CASE("colour marks the severity, and a name cannot add its own") {
  const std::string text = to_text({.message = "\x1b[2J"}, Colour::on);
  CHECK_THAT(text, contains("\x1b[1;31merror:\x1b[0m") && !contains("\x1b[2J"));
}

TEST_CASE("a fault is identified by the user's own call sites") {
  const Finding race = race_in("/a.hip");
  Finding other = race;
  SECTION("not by a library's frames") {
    other.location.callees[0].line = 99;
    other.location.callers.push_back({"each", "/usr/include/lib.h", 1, 1, true});
    CHECK(identity_of(other) == identity_of(race));
  }
  SECTION("nor by the depth of a recursion") {
    other.location.callers.push_back(other.location.callers[0]);
    CHECK(identity_of(other) == identity_of(race));
  }
  SECTION("but by who called a helper") {
    ++other.location.callers[0].line;
    CHECK(identity_of(other) != identity_of(race));
  }
  SECTION("and by a library's frames if there are no others") {
    other.location.source.in_library = other.location.callers[0].in_library = true;
    Finding third = other;
    ++third.location.callers[0].line;
    CHECK(identity_of(other) != identity_of(third));
  }
}

TEST_CASE("findings at one pair of source locations are one fault") {
  const Finding race = race_in("/a.hip");
  Finding unrolled = race;
  unrolled.location.offset += 8;
  unrolled.message = "another element";
  Finding reversed = race;
  std::swap(reversed.location, reversed.notes[0].location);
  Finding other_column = race;
  ++other_column.location.source.column;
  Finding other_kind = race;
  other_kind.kind = Kind::global_race;

  Finding all_three = race;
  all_three.count *= 3;
  CHECK(merge_duplicates(std::vector{race, other_column, unrolled, other_kind, reversed}) ==
        std::vector{all_three, other_column, other_kind});
}

}  // namespace
}  // namespace wavecheck::finding
