#include "model/finding/report.hpp"

#include <nlohmann/json.hpp>

#include "properties/finding/example.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::finding {
namespace {

using test::contains;

Report awkward_report() {
  Finding race = test::race_in("/src/a <b>&\"c\"#\x01\xff.hip");
  race.kernel = "k<']]>'>()";
  race.message = "tile[3](x) {0}";
  const Finding warning{.kind = Kind::barrier_divergence, .location = {.symbol = "k()"}};
  return {"<prog>", "gfx942", {race, warning}, {"v_foo & more"}, {"v_exp_f32"}};
}

TEST_CASE("the extension picks the format") {
  CHECK(report_format_of("a.b/r.json") == ReportFormat::json);
  CHECK(report_format_of("r.xml") == ReportFormat::junit);
  CHECK(report_format_of("r.sarif") == ReportFormat::sarif);
  CHECK_THROWS_WITH(report_format_of("r.txt"), contains("r.txt") && contains(".sarif"));
  CHECK_THROWS_WITH(write_report({}, "/no/such/r.json"), contains("No such file"));
}

TEST_CASE("the JSON report is versioned and holds whole findings") {
  const auto json = nlohmann::json::parse(render(awkward_report(), ReportFormat::json));
  CHECK(json.at("format").get<std::string>() == "wavecheck-findings");
  CHECK(json.at("version").get<int>() == 1);
  CHECK(json.at("unsupported").dump() == R"(["v_foo & more"])");
  CHECK(json.at("approximate_instructions").dump() == R"(["v_exp_f32"])");
  const Finding first = from_json_line(json.at("findings").at(0).dump());
  CHECK(first.kernel == "k<']]>'>()");
  CHECK(first.location.source.file == "/src/a <b>&\"c\"#\x01�.hip");
  CHECK(json.at("findings").at(1).at("severity").get<std::string>() == "warning");
}

TEST_CASE("in JUnit, errors fail, warnings pass and names stay text") {
  const std::string xml = render(awkward_report(), ReportFormat::junit);
  CHECK_THAT(xml, contains(R"(name="&lt;prog&gt; on gfx942" tests="3" failures="1" errors="1")"));
  CHECK_THAT(xml, contains("lds-race at /src/a &lt;b&gt;&amp;&quot;c&quot;#��.hip:2:22"));
  CHECK_THAT(xml, contains("in k&lt;']]&gt;'&gt;()"));
  CHECK_THAT(xml, contains(R"(message="v_foo &amp; more")"));
  CHECK(xml.find_first_of("\x01\xff") == std::string::npos);
  CHECK_THAT(render({}, ReportFormat::junit), contains(R"(tests="1" failures="0" errors="0")"));
}

TEST_CASE("in SARIF, a file is a URI and a message holds no links") {
  const auto sarif = nlohmann::json::parse(render(awkward_report(), ReportFormat::sarif));
  const auto at = [&](const std::string& path) {
    return sarif.at(nlohmann::json::json_pointer("/runs/0/" + path)).dump();
  };
  CHECK(at("results/0/ruleId") == R"("lds-race")");
  CHECK(at("results/0/message/text") == R"x("tile\\[3\\](x) {{0}}")x");
  CHECK(at("results/0/occurrenceCount") == "4096");
  CHECK(at("results/0/locations/0/physicalLocation") ==
        R"({"artifactLocation":{"uri":"file:///src/a%20%3Cb%3E%26%22c%22%23%01%FF.hip"},)"
        R"("region":{"startColumn":22,"startLine":2}})");
  CHECK(at("results/0/relatedLocations/0/message/text") == R"("written here")");
  CHECK(at("results/1/level") == R"("warning")");
  CHECK(at("results/1/locations/0/logicalLocations/0/fullyQualifiedName") == R"x("k()")x");
  CHECK(at("invocations/0/executionSuccessful") == "false");
}

}  // namespace
}  // namespace wavecheck::finding
