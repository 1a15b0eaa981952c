#include "model/finding/report.hpp"

#include <nlohmann/json.hpp>

#include "model/finding/formats/repository.hpp"
#include "properties/finding/example.hpp"
#include "properties/support/catch.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::finding {
namespace {

using test::contains;

Report awkward_report() {
  Finding race = test::race_in("/src/a <b>&\"c\"#\x01\xff.hip");
  race.kernel = "k<']]>'>()";
  race.message = "tile[3](x) {0}";
  const Finding warning{.kind = Kind::barrier_divergence, .location = {.symbol = "k()"}};
  return {.subject = "<prog>",
          .launches = 1200,
          .kernels = 2,
          .targets = {"gfx942"},
          .targets_not_run = {"gfx1100", "gfx1201"},
          .findings = {race, warning},
          .suppressed = {{"--kernel", 3}, {"hang kernel spin", 1}},
          .approximate_instructions = {"v_exp_f32"},
          .unsupported = {"v_foo & more"},
          .status = 69};
}

Report clean_report() {
  return {.subject = "prog", .launches = 1, .kernels = 1, .targets = {"gfx942"}};
}

TEST_CASE("the summary says what ran, what was found and what was left out") {
  CHECK(summary_of(clean_report()) == "1 launch of 1 kernel on gfx942: no findings");
  CHECK(summary_of({}) == "no launch: nothing checked");
  CHECK(summary_of(awkward_report()) ==
        "1,200 launches of 2 kernels on gfx942: 1 error, 1 warning, 4 suppressed; incomplete; "
        "not run: gfx1100, gfx1201");
  Report report = clean_report();
  report.checks = "none";
  report.program_status = 3;
  CHECK_THAT(summary_of(report), contains("; the program ended with status 3; checks: none"));
}

TEST_CASE("the status with which the model ends a hung program is not blamed on the program") {
  Report report = clean_report();
  report.findings = {{.kind = Kind::hang}};
  report.status = report.program_status = 66;
  CHECK(summary_of(report) == "1 launch of 1 kernel on gfx942: 1 error");
  CHECK_THAT(render(report, ReportFormat::junit), contains(R"(failures="1")"));
  report.program_status = 1;
  CHECK_THAT(summary_of(report), contains("the program ended with status 1"));
}

TEST_CASE("the extension picks the format") {
  CHECK(report_format_of("a.b/r.json") == ReportFormat::json);
  CHECK(report_format_of("r.xml") == ReportFormat::junit);
  CHECK(report_format_of("r.sarif") == ReportFormat::sarif);
  CHECK_THROWS_WITH(report_format_of("r.txt"), contains("r.txt") && contains(".sarif"));
}

TEST_CASE("the JSON report is versioned and holds whole findings") {
  const auto json = nlohmann::json::parse(render(awkward_report(), ReportFormat::json));
  CHECK(json.at("format").get<std::string>() == "wavecheck-findings");
  CHECK(json.at("version").get<int>() == 1);
  CHECK(json.at("unsupported").dump() == R"(["v_foo & more"])");
  CHECK(json.at("approximate_instructions").dump() == R"(["v_exp_f32"])");
  CHECK(json.at("launches").get<int>() == 1200);
  CHECK(json.at("kernels").get<int>() == 2);
  CHECK(json.at("status").get<int>() == 69);
  CHECK(json.at("target").get<std::string>() == "gfx942");
  CHECK(json.at("targets_not_run").dump() == R"(["gfx1100","gfx1201"])");
  CHECK(json.at("suppressed").get<int>() == 4);
  CHECK(json.at("suppressions").at(0).dump() == R"({"count":3,"rule":"--kernel"})");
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
  CHECK_THAT(xml, contains(R"(<property name="launches" value="1200"/>)"));
}

TEST_CASE("a JUnit report passes only if the command did") {
  Report report = clean_report();
  const auto xml = [&] { return render(report, ReportFormat::junit); };
  CHECK_THAT(xml(), contains(R"(tests="1" failures="0" errors="0")"));
  report.status = 77;
  CHECK_THAT(xml(), contains(R"(tests="1" failures="0" errors="1")"));
  report.status = 66;
  report.findings = {{.kind = Kind::barrier_divergence}};
  report.failing_warnings = {Kind::barrier_divergence};
  CHECK_THAT(xml(), contains(R"(tests="1" failures="1" errors="0")"));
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
  CHECK(at("invocations/0/exitCode") == "69");
  CHECK(at("properties/launches") == "1200");
}

nlohmann::json sarif_run(const Report& report) {
  return nlohmann::json::parse(render(report, ReportFormat::sarif)).at("runs").at(0);
}

TEST_CASE("in SARIF, every result has a described rule, a file and a line") {
  Report report = awkward_report();
  report.failures = {{.kind = "wrong-result", .text = "element 3 is 4"}};
  const auto run = sarif_run(report);
  std::set<std::string> rules;
  for (const auto& rule : run.at("tool").at("driver").at("rules")) {
    CHECK(rules.insert(rule.at("id").get<std::string>()).second);
    for (const char* part : {"shortDescription", "fullDescription", "help"}) {
      const auto text = rule.at(part).at("text").get<std::string>();
      CHECK((!text.empty() && text.size() <= 1024));
    }
  }
  REQUIRE(run.at("results").size() == 3);
  for (const auto& result : run.at("results")) {
    CHECK(rules.contains(result.at("ruleId").get<std::string>()));
    const auto& place = result.at("locations").at(0).at("physicalLocation");
    CHECK(!place.at("artifactLocation").at("uri").get<std::string>().empty());
    CHECK(place.at("region").at("startLine").get<int>() >= 1);
  }
  CHECK_THAT(run.at("results").at(2).at("message").at("text").get<std::string>(),
             contains("k()+0x0") && contains("-g"));
}

TEST_CASE("in SARIF, an invocation is successful if it checked the subject to the end") {
  const auto successful = [](const Report& report) {
    return sarif_run(report).at("invocations").at(0).at("executionSuccessful").get<bool>();
  };
  Report report = clean_report();
  CHECK(successful(report));
  report.status = 77;
  CHECK_FALSE(successful(report));
  report.status = 66;
  report.findings = {test::race_in("a.hip")};
  CHECK(successful(report));
  report.program_status = 1;
  CHECK_FALSE(successful(report));
}

TEST_CASE("a file is named from the root of its repository, wherever the run starts") {
  namespace fs = std::filesystem;
  const toolchain::TemporaryDirectory folder;
  const fs::path top = fs::canonical(folder.path()), root = top / "project";
  for (const char* made : {".git", "src", "build/_deps/lib/.git"})
    fs::create_directories(root / made);
  for (const char* made : {"src/k.hip", "build/_deps/lib/l.h"})
    toolchain::write_file(root / made, "");
  fs::create_directory_symlink(root / "src", top / "link");

  const fs::path before = fs::current_path();
  fs::current_path(root / "build");
  const Repository inside;
  fs::current_path(top);
  const Repository outside;
  fs::current_path(before);

  CHECK(inside.path_of(root / "src/k.hip") == "src/k.hip");
  CHECK(inside.path_of(top / "link/k.hip") == "src/k.hip");
  CHECK(inside.path_of(root / "build/_deps/lib/l.h") == "build/_deps/lib/l.h");
  CHECK(inside.path_of("./src/mapped.hip") == "src/mapped.hip");
  CHECK(inside.path_of(top / "project-2/k.hip") == top / "project-2/k.hip");
  CHECK(outside.path_of(root / "src/k.hip") == "src/k.hip");
  CHECK(outside.path_of(top / "loose.hip") == "loose.hip");
}

}  // namespace
}  // namespace wavecheck::finding
