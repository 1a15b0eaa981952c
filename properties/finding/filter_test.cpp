#include "model/finding/filter.hpp"

#include "properties/finding/example.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::finding {
namespace {

const std::string kHeader = "wavecheck-suppressions 1\n";

Filter filter_of(const std::string& text) {
  Filter filter;
  filter.add_suppressions(text, "known.supp");
  return filter;
}

TEST_CASE("a pattern fits whole words, and a star any text") {
  const std::string name = "void tile::scale<float, 4>(float*, int)";
  for (const char* pattern : {"scale", "tile::scale<float, 4>", "sc*", "*ale", "tile*int", "*"})
    CHECK(matches(pattern, name));
  for (const char* pattern : {"scal", "cale", "scale<int", "int*tile", "c*", "*l"})
    CHECK_FALSE(matches(pattern, name));
  CHECK(matches("scale", "rescale(scale_t, scale)"));
  CHECK(matches("a.hip:14", "/src/a.hip:14"));
  CHECK_FALSE(matches("a.hip:1", "/src/a.hip:14"));
  CHECK_FALSE(matches("a.hip", "/src/not-a.hip:14"));
}

TEST_CASE("a suppression hides its kind in a kernel, or at any frame of either party") {
  const auto [line, hides] = GENERATE(table<std::string, bool>({
      {"lds-race kernel transpose", true},
      {"* kernel transpose(float*)", true},
      {"global-race kernel transpose", false},
      {"lds-race kernel load", false},
      {"lds-race function load", true},
      {"lds-race function get", true},
      {"lds-race function store", false},
      {"lds-race source my tiles/t.hip", true},
      {"lds-race source t.hip:1", true},
      {"lds-race source t.hip:9", true},
      {"lds-race source t.hip:3", false},
      {"lds-race source /usr/include/*", true},
  }));
  const Finding race = test::race_in("/my tiles/t.hip");
  CAPTURE(line);
  CHECK(filter_of(kHeader + line).hides(race) == hides);
  CHECK(Filter::from_text(filter_of(kHeader + line).to_text()).hides(race) == hides);
}

TEST_CASE("a kernel filter keeps the kernels that fit any pattern, and the host") {
  Finding finding = test::race_in("t.hip");
  Filter filter;
  CHECK_FALSE(filter.hides(finding));
  filter.add_kernel("gemm*");
  CHECK(Filter::from_text(filter.to_text()).hides(finding));
  CHECK_FALSE(filter.hides({}));
  filter.add_kernel("transpose");
  CHECK_FALSE(Filter::from_text(filter.to_text()).hides(finding));
  CHECK_THROWS_AS(filter.add_kernel(" "), std::invalid_argument);
}

TEST_CASE("a suppression file reads the same however it was typed and saved") {
  const std::string typed =
      "\xef\xbb\xbf# Known faults\r\n\r\n wavecheck-suppressions\t1 \r\n"
      "  hazard \t function  f()::{lambda()#1}  # why\r\n\r\n\r\n";
  CHECK(filter_of(typed).to_text() == "hazard function f()::{lambda()#1}\n");
  CHECK(filter_of("# nothing yet").to_text().empty());
}

TEST_CASE("an error in a suppression file names its line and cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"\nhazard kernel k", "known.supp:2: the file must be UTF-8, and begin with"},
      {std::string("\xff\xfew\0a\0", 6), "known.supp:1: the file must be UTF-8"},
      {"wavecheck-suppressions 2", "known.supp:1: the version is '2'"},
      {kHeader + "#\nrace kernel k", "known.supp:3: unknown kind of finding 'race'"},
      {kHeader + "hazard file k.hip", "known.supp:2: the kind must be followed by"},
      {kHeader + "hazard kernel # k", "known.supp:2: the kind must be followed by"},
  }));
  CHECK_THROWS_WITH(filter_of(text), test::contains(cause));
}

TEST_CASE("a suppression file that cannot be read is named") {
  const std::string path = GENERATE("/no/such/file", "/", "/dev/zero");
  CHECK_THROWS_WITH(Filter().add_suppression_file(path), test::contains("cannot read " + path));
}

}  // namespace
}  // namespace wavecheck::finding
