#include "model/finding/json.hpp"

#include <fmt/core.h>

namespace wavecheck::finding {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, function, file, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, source, callees, callers, symbol, offset, instruction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, location, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lane, workgroup, wave, lane)

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const char* severity_of(Kind kind) { return is_warning(kind) ? "warning" : "error"; }

Json json_of(const Frame& frame) { return frame; }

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

}  // namespace wavecheck::finding
