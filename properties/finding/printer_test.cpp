#include "model/finding/printer.hpp"

#include "properties/finding/example.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::finding {
namespace {

using test::contains;

Finding race_at(std::uint32_t line) {
  Finding finding = test::race_in("a.hip");
  finding.location.source.line = line;
  return finding;
}

TEST_CASE("a finding is printed once, unless it is suppressed") {
  Printer printer;
  Finding finding = race_at(1);
  CHECK(printer.add(finding) == to_text(finding));
  CHECK(printer.add(finding).empty());
  finding.suppressed = true;
  CHECK(printer.add(finding).empty());
  CHECK(printer.finish().empty());
}

TEST_CASE("a large group is summed up, and hides no other") {
  Printer printer;
  std::size_t shown = 0;
  for (std::uint32_t line = 1; line <= 1000; ++line)
    if (!printer.add(race_at(line)).empty()) ++shown;
  CHECK(shown == Printer::kMostInGroup);
  Finding elsewhere = race_at(1001);
  elsewhere.kernel = "gemm()";
  CHECK(printer.add(elsewhere) == to_text(elsewhere));
  CHECK_THAT(printer.finish(),
             contains("992 more lds-race findings in transpose(float*), in LDS, at a.hip:9:22, "
                      "a.hip:10:22, a.hip:11:22, ...\n"));
}

TEST_CASE("many groups of one kind are capped, and hide no other kind") {
  Printer printer;
  std::string text;
  for (std::uint32_t line = 1; line <= 1000; ++line) {
    Finding finding = race_at(line);
    finding.kernel = "k" + std::to_string(line);
    text += printer.add(finding);
  }
  CHECK_FALSE(printer.add({.kind = Kind::hang}).empty());
  text += printer.finish();
  CHECK(text.size() < 16000);
  CHECK_THAT(text, contains("the 960 not shown"));
}

}  // namespace
}  // namespace wavecheck::finding
