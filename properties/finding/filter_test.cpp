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

bool hides(const Filter& filter, Finding finding) {
  filter.apply(finding);
  return finding.suppressed;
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
  const auto [line, is_hidden] = GENERATE(table<std::string, bool>({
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
      {"lds-race kernel transpose and space lds", false},  // all of that is the pattern
      {"lds-race kernel transpose\n and space global, lds\n and access write", true},
      {"lds-race kernel transpose\n and space global", false},
      {"lds-race kernel gemm\n and space lds", false},
      {"lds-race access atomic", false},
      {"lds-race buffer *", false},
      {"* call *", false},
  }));
  const Finding race = test::race_in("/my tiles/t.hip");
  CAPTURE(line);
  CHECK(hides(filter_of(kHeader + line), race) == is_hidden);
  CHECK(hides(Filter::from_text(filter_of(kHeader + line).to_text()), race) == is_hidden);
}

TEST_CASE("a kernel filter keeps the kernels that fit any pattern, and the host") {
  Finding finding = test::race_in("t.hip");
  Filter filter;
  CHECK_FALSE(hides(filter, finding));
  filter.add_kernel("gemm*");
  CHECK(hides(Filter::from_text(filter.to_text()), finding));
  CHECK_FALSE(hides(filter, {}));
  filter.add_kernel("transpose");
  CHECK_FALSE(hides(Filter::from_text(filter.to_text()), finding));
  CHECK_THROWS_AS(filter.add_kernel(" "), std::invalid_argument);
}

TEST_CASE("a refused call is suppressed by its name and its error") {
  const Filter filter = filter_of(kHeader + "api-error call hipFree\nand error *InvalidValue");
  Finding finding{.kind = Kind::api_error, .call = "hipFree", .error = "hipErrorInvalidValue"};
  CHECK(hides(filter, finding));
  finding.call = "hipFreeAsync";
  CHECK_FALSE(hides(filter, finding));
}

TEST_CASE("the default suppressions cover rocPRIM's unset locals alone, and can be turned off") {
  Finding finding{.kind = Kind::uninitialized,
                  .kernel = "void rocprim::detail::sort()",
                  .symptom = Symptom::address,
                  .undefined = {{Space::registers, "", "void rocprim::detail::sort()"}}};
  Filter filter;
  REQUIRE(hides(Filter::from_text(filter.to_text()), finding));
  SECTION("off") { filter.use_default_suppressions(false); }
  SECTION("memory") { finding.undefined->space = GENERATE(Space::lds, Space::global); }
  SECTION("a forgotten origin") { finding.undefined->space.reset(); }
  SECTION("the user's value") { finding.undefined->kernel = "make_keys()"; }
  SECTION("a result") { finding.symptom = Symptom::result; }
  CHECK_FALSE(hides(Filter::from_text(filter.to_text()), finding));
}

Finding masked_store_in(const std::string& file) {
  return {.location = {.source = {"k", file, 3}}, .symptom = Symptom::masked_store};
}

TEST_CASE("a store that is masked by its address is tolerated in Triton's kernels alone") {
  CHECK(hides({}, masked_store_in("/src/k.py")));
  CHECK_FALSE(hides({}, masked_store_in("/src/k.py/k.hip")));
  CHECK_FALSE(hides({}, masked_store_in("")));
}

TEST_CASE("a finding names the suppression that hid it, so that reports can count them") {
  Finding finding = test::race_in("c/a.hip");
  const Filter filter = filter_of(kHeader + "hang kernel k\n\n* source a.hip\nand space lds");
  Filter::from_text(filter.to_text()).apply(finding);
  CHECK(finding.suppressed_by == "* source a.hip and space lds");
}

TEST_CASE("library folders reach another process as absolute paths") {
  Filter filter;
  filter.add_library(".");
  CHECK(Filter::from_text(filter.to_text()).libraries() ==
        std::vector{std::filesystem::current_path()});
  CHECK_THROWS_WITH(filter.add_library("no-such"), test::contains("no-such as a library: No such"));
  CHECK_THROWS_WITH(filter.add_library("/dev/null"), test::contains("it is no folder"));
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
      {kHeader + "and space lds", "known.supp:2: 'and' must follow a suppression"},
      {kHeader + "* kernel k\nand space shared", "known.supp:3: 'space' cannot be 'shared'"},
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
