// SARIF 2.1.0, with what GitHub's code scanning asks for beyond the schema: described rules, a file
// and a line for every result, and paths from the root of the repository.
#include <fmt/core.h>

#include <algorithm>

#include "model/finding/formats/formats.hpp"
#include "model/finding/formats/repository.hpp"
#include "model/finding/json.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::finding {
namespace {

// Code scanning rejects a file with more.
constexpr std::size_t kMostResults = 25'000;
constexpr std::size_t kMostRelatedLocations = 999;

// SARIF gives meaning to brackets (links) and braces (placeholders) in a message.
Json message_of(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\') plain += '\\';
    if (c == '{' || c == '}') plain += c;
    plain += c;
  }
  return {{"text", plain}};
}

std::string uri_of(const std::filesystem::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const char c : path.native()) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

Json rule_of(std::string_view id, std::string_view level, std::string_view brief,
             std::string_view description) {
  return {{"id", id},
          {"name", id},
          {"shortDescription", {{"text", brief}}},
          {"fullDescription", {{"text", description}}},
          {"help", {{"text", description}}},
          {"defaultConfiguration", {{"level", level}}}};
}

Json rules_of(const Report& report) {
  Json rules = Json::array();
  std::set<std::string_view> known;
  for (const Kind kind : all_kinds()) {
    known.insert(name_of(kind));
    rules.push_back(rule_of(name_of(kind), severity_of(kind), info_of(kind).summary,
                            info_of(kind).description));
  }
  for (const FailedConfig& failed : report.failures)
    if (known.insert(failed.kind).second)
      rules.push_back(rule_of(failed.kind, "error", "A fuzzed config fails: " + failed.kind,
                              "The fuzzer found a config that fails. The result gives the config, "
                              "and the command that replays its saved case."));
  return rules;
}

class ResultWriter {
 public:
  explicit ResultWriter(const Report& report) : report_(report) {}

  Json result_of(const Finding& finding) {
    Json related = Json::array();
    const auto relate = [&](const Frame& frame, std::string_view message) {
      if (frame.file.empty() || related.size() == kMostRelatedLocations) return;
      related.push_back({{"id", related.size()},
                         {"physicalLocation", physical_location(frame)},
                         {"message", message_of(message)}});
    };
    std::string text = finding.message;
    const auto relate_stack = [&](const Location& location) {
      for (const Frame& frame : location.callees) relate(frame, "inside " + frame.function);
      for (const Frame& frame : location.callers) relate(frame, "called from " + frame.function);
    };
    for (const Note& note : finding.notes) {
      relate(note.location.source, note.message);
      relate_stack(note.location);
      if (note.location.source.file.empty())
        text += fmt::format("\n{}: {}", place_of(note.location), note.message);
    }
    relate_stack(finding.location);
    if (finding.location.source.file.empty())
      text +=
          fmt::format("\nAt {}. Compile with -g for the source line.", place_of(finding.location));
    return {{"ruleId", name_of(finding.kind)},
            {"level", report_.fails_on(finding) ? "error" : "warning"},
            {"message", message_of(text)},
            {"locations", Json::array({location_of(finding.location)})},
            {"relatedLocations", related},
            {"occurrenceCount", finding.count},
            {"properties", {{"kernel", finding.kernel}}}};
  }

  Json result_of(const FailedConfig& failed) {
    return {{"ruleId", failed.kind},
            {"level", "error"},
            {"message", message_of(failed.text)},
            {"locations", Json::array({location_of({.source = failed.place})})},
            {"properties", {{"config", failed.config}, {"saved_as", failed.saved_as}}}};
  }

 private:
  Json physical_location(const Frame& frame) {
    const auto [entry, is_new] = uris_.try_emplace(frame.file);
    if (is_new) entry->second = uri_of(repository_.path_of(frame.file));
    Json region{{"startLine", std::max(frame.line, 1U)}};
    if (frame.line != 0 && frame.column != 0) region["startColumn"] = frame.column;
    return {{"artifactLocation", {{"uri", entry->second}}}, {"region", region}};
  }

  // Without debug information, the only file that is known is the subject itself.
  Json location_of(const Location& location) {
    const Frame& source = location.source;
    Json json{{"physicalLocation",
               physical_location(source.file.empty() ? Frame{.file = report_.subject} : source)}};
    const std::string& function = source.function.empty() ? location.symbol : source.function;
    if (!function.empty())
      json["logicalLocations"].push_back({{"fullyQualifiedName", function}, {"kind", "function"}});
    return json;
  }

  const Report& report_;
  Repository repository_;
  std::map<std::string, std::string> uris_;  // by file
};

// Errors come first, so that it is warnings that a full file leaves out.
Json results_of(const Report& report) {
  ResultWriter writer(report);
  Json results = Json::array();
  const auto add = [&](const auto& fault) {
    if (results.size() < kMostResults) results.push_back(writer.result_of(fault));
  };
  for (const FailedConfig& failed : report.failures) add(failed);
  for (const bool errors : {true, false})
    for (const Finding& finding : report.findings)
      if (report.fails_on(finding) == errors) add(finding);
  return results;
}

Json invocation_of(const Report& report) {
  Json notifications = Json::array();
  const auto notify = [&](const char* level, std::string_view text) {
    notifications.push_back({{"level", level}, {"message", message_of(text)}});
  };
  for (const std::string& reason : report.unsupported) notify("error", reason);
  for (const std::string& reason : report.errors) notify("error", reason);
  const bool is_explained =
      !report.failures.empty() || std::ranges::any_of(report.findings, [&](const Finding& finding) {
        return report.fails_on(finding);
      });
  const bool successful =
      notifications.empty() && report.program_status == 0 && (report.status == 0 || is_explained);
  if (!successful && notifications.empty()) notify("error", summary_of(report));
  if (const std::size_t count = report.findings.size() + report.failures.size();
      count > kMostResults)
    notify("warning", fmt::format("Only {} of {} results fit into this file.",
                                  with_commas(kMostResults), with_commas(count)));
  return {{"executionSuccessful", successful},
          {"exitCode", report.status},
          {"toolExecutionNotifications", notifications}};
}

}  // namespace

std::string render_sarif(const Report& report) {
  Json run;
  run["tool"]["driver"] = {{"name", "wavecheck"},
                           {"version", WAVECHECK_VERSION},
                           {"semanticVersion", WAVECHECK_VERSION},
                           {"rules", rules_of(report)}};
  run["invocations"].push_back(invocation_of(report));
  run["results"] = results_of(report);
  run["properties"] = {{"subject", report.subject},
                       {"summary", summary_of(report)},
                       {"program_status", report.program_status},
                       {"launches", report.launches},
                       {"kernels", report.kernels},
                       {"target", report.targets_text()},
                       {"targets_not_run", report.targets_not_run},
                       {"checks", report.checks},
                       {"suppressed", report.suppressed_count()}};
  const Json json{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({run})}};
  return dump(json, 2) + '\n';
}

}  // namespace wavecheck::finding
