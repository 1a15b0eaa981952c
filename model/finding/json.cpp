// Every format that is JSON: a finding's line, the report and SARIF.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/finding/formats.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::finding {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, function, file, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, source, callees, callers, symbol, offset, instruction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, location, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FailedConfig, kind, config, text, saved_as, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lane, workgroup, wave, lane)

namespace {

constexpr int kReportVersion = 1;

// File names need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const char* severity_of(Kind kind) { return is_warning(kind) ? "warning" : "error"; }

Json json_of(const Finding& finding) {
  return {{"kind", name_of(finding.kind)},
          {"severity", severity_of(finding.kind)},
          {"message", finding.message},
          {"location", finding.location},
          {"notes", finding.notes},
          {"kernel", finding.kernel},
          {"lane", finding.lane ? Json(*finding.lane) : Json()},
          {"count", finding.count}};
}

// SARIF gives meaning to brackets (links) and braces (placeholders) in a message.
Json sarif_message(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\') plain += '\\';
    if (c == '{' || c == '}') plain += c;
    plain += c;
  }
  return {{"text", plain}};
}

std::string uri_of(const std::string& file) {
  const std::string path = display_path(file);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                       std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

Json sarif_location(const Location& location) {
  const Frame& source = location.source;
  const std::string& function = source.function.empty() ? location.symbol : source.function;
  Json json{{"logicalLocations",
             Json::array({Json{{"fullyQualifiedName", function}, {"kind", "function"}}})}};
  if (source.file.empty()) return json;
  Json& physical = json["physicalLocation"];
  physical["artifactLocation"]["uri"] = uri_of(source.file);
  if (source.line != 0) physical["region"]["startLine"] = source.line;
  if (source.line != 0 && source.column != 0) physical["region"]["startColumn"] = source.column;
  return json;
}

Json sarif_result(const Finding& finding) {
  Json related = Json::array();
  const auto relate = [&](const Location& location, std::string_view message) {
    Json json = sarif_location(location);
    json["id"] = related.size();
    json["message"] = sarif_message(message);
    related.push_back(json);
  };
  for (const Note& note : finding.notes) relate(note.location, note.message);
  for (const Frame& frame : finding.location.callees) relate({.source = frame}, "inside");
  for (const Frame& frame : finding.location.callers) relate({.source = frame}, "called from");
  return {{"ruleId", name_of(finding.kind)},
          {"level", severity_of(finding.kind)},
          {"message", sarif_message(finding.message)},
          {"locations", Json::array({sarif_location(finding.location)})},
          {"relatedLocations", related},
          {"occurrenceCount", finding.count},
          {"properties", {{"kernel", finding.kernel}}}};
}

}  // namespace

std::string to_json_line(const Finding& finding) {
  Json json = json_of(finding);
  json["suppressed"] = finding.suppressed;
  return dump(json, -1);
}

Finding from_json_line(std::string_view line) {
  try {
    const Json json = Json::parse(line);
    Finding finding;
    finding.kind = kind_named(json.at("kind").get<std::string>());
    json.at("message").get_to(finding.message);
    json.at("location").get_to(finding.location);
    json.at("notes").get_to(finding.notes);
    json.at("kernel").get_to(finding.kernel);
    if (!json.at("lane").is_null()) finding.lane = json.at("lane").get<Lane>();
    json.at("count").get_to(finding.count);
    finding.suppressed = json.value("suppressed", false);
    return finding;
  } catch (const Json::exception& error) {
    throw std::invalid_argument(fmt::format("not a finding: {}", error.what()));
  }
}

std::string render_json(const Report& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push_back(json_of(finding));
  Json json{{"format", "wavecheck-findings"},
            {"version", kReportVersion},
            {"subject", report.subject},
            {"target", report.target},
            {"findings", findings},
            {"suppressed", report.suppressed},
            {"unsupported", report.unsupported},
            {"approximate_instructions", report.approximate_instructions},
            {"program_status", report.program_status}};
  if (report.configs_passed)
    json.update({{"configs_passed", *report.configs_passed}, {"failures", report.failures}});
  return dump(json, 2) + '\n';
}

std::string render_sarif(const Report& report) {
  Json rules = Json::array();
  for (const Kind kind : all_kinds())
    rules.push_back(
        {{"id", name_of(kind)}, {"defaultConfiguration", {{"level", severity_of(kind)}}}});
  Json notifications = Json::array();
  for (const std::string& reason : report.unsupported)
    notifications.push_back({{"level", "error"}, {"message", sarif_message(reason)}});

  Json run;
  run["tool"]["driver"] = {{"name", "wavecheck"}, {"version", WAVECHECK_VERSION}, {"rules", rules}};
  run["invocations"].push_back(
      {{"executionSuccessful", report.unsupported.empty() && report.program_status == 0},
       {"exitCode", report.program_status},
       {"toolExecutionNotifications", notifications}});
  run["properties"] = {{"subject", report.subject}, {"target", report.target}};
  run["results"] = Json::array();
  for (const Finding& finding : report.findings) run["results"].push_back(sarif_result(finding));
  for (const FailedConfig& failed : report.failures)
    run["results"].push_back(
        {{"ruleId", failed.kind},
         {"level", "error"},
         {"message", sarif_message(failed.text)},
         {"locations", Json::array({sarif_location({.source = failed.place})})},
         {"properties", {{"config", failed.config}, {"saved_as", failed.saved_as}}}});
  const Json json{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({run})}};
  return dump(json, 2) + '\n';
}

}  // namespace wavecheck::finding
