#include "model/finding/json.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecheck::finding {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Fields that the first release did not write may be absent.
template <class T>
void read_optional(const Json& json, const char* key, std::optional<T>& value) {
  if (json.contains(key) && !json[key].is_null()) value = json[key].get<T>();
}

template <class Enum>
Enum enum_named(std::span<const std::string_view> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("not a finding: unknown name " + name);
  return static_cast<Enum>(found - names.begin());
}

// A Finding and a Note have these fields in common.
template <class Party>
Json json_of_party(const Party& party) {
  return {{"location", party.location}, {"message", party.message},
          {"kernel", party.kernel},     {"lane", or_null(party.lane)},
          {"call", party.call},         {"access", or_null(party.access)}};
}

template <class Party>
void read_party(const Json& json, Party& party) {
  json.at("location").get_to(party.location);
  json.at("message").get_to(party.message);
  party.kernel = json.value("kernel", "");
  party.call = json.value("call", "");
  read_optional(json, "lane", party.lane);
  read_optional(json, "access", party.access);
}

}  // namespace

static void to_json(Json& json, const Frame& frame) {
  json = {{"function", frame.function},
          {"file", frame.file},
          {"line", frame.line},
          {"column", frame.column},
          {"in_library", frame.in_library}};
}

static void from_json(const Json& json, Frame& frame) {
  frame = {json.at("function"), json.at("file"), json.at("line"), json.at("column"),
           json.value("in_library", false)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, source, callees, callers, symbol, offset, instruction)

static void to_json(Json& json, const Lane& lane) {
  json = {{"workgroup", lane.workgroup},
          {"wave", lane.wave},
          {"lane", lane.lane == Lane::kUnknown ? Json() : Json(lane.lane)}};
}

static void from_json(const Json& json, Lane& lane) {
  json.at("workgroup").get_to(lane.workgroup);
  json.at("wave").get_to(lane.wave);
  lane.lane = json.at("lane").is_null() ? Lane::kUnknown : json.at("lane").get<std::uint32_t>();
}

static void to_json(Json& json, const Access& access) {
  json = {{"kind", name_of(access.kind)}, {"space", name_of(access.space)},
          {"buffer", access.buffer},      {"offset", access.offset},
          {"size", access.size},          {"address", access.address}};
}

static void from_json(const Json& json, Access& access) {
  access = {enum_named<AccessKind>(kAccessKindNames, json.at("kind")),
            enum_named<Space>(kSpaceNames, json.at("space")),
            json.at("buffer"),
            json.at("offset"),
            json.at("size"),
            json.at("address")};
}

static void to_json(Json& json, const UndefinedValue& value) {
  json = {{"space", value.space ? Json(name_of(*value.space)) : Json()},
          {"buffer", value.buffer},
          {"kernel", value.kernel}};
}

static void from_json(const Json& json, UndefinedValue& value) {
  value = {.buffer = json.at("buffer"), .kernel = json.at("kernel")};
  if (!json.at("space").is_null()) value.space = enum_named<Space>(kSpaceNames, json.at("space"));
}

static void to_json(Json& json, const Note& note) { json = json_of_party(note); }

static void from_json(const Json& json, Note& note) { read_party(json, note); }

static void to_json(Json& json, const Finding& finding) {
  json = json_of_party(finding);
  json.update({{"kind", name_of(finding.kind)},
               {"severity", name_of(severity_of(finding))},
               {"notes", finding.notes},
               {"count", finding.count},
               {"error", finding.error},
               {"symptom", name_of(finding.symptom)},
               {"undefined", or_null(finding.undefined)},
               {"config", finding.config},
               {"launched_from", finding.launched_from}});
  if (finding.suppressed)
    json.update({{"suppressed", true}, {"suppressed_by", finding.suppressed_by}});
}

static void from_json(const Json& json, Finding& finding) {
  finding = {.kind = kind_named(json.at("kind").get<std::string>())};
  read_party(json, finding);
  json.at("notes").get_to(finding.notes);
  json.at("count").get_to(finding.count);
  finding.suppressed = json.value("suppressed", false);
  finding.suppressed_by = json.value("suppressed_by", "");
  finding.error = json.value("error", "");
  finding.symptom = enum_named<Symptom>(kSymptomNames, json.value("symptom", "none"));
  read_optional(json, "undefined", finding.undefined);
  finding.config = json.value("config", "");
  finding.launched_from = json.value("launched_from", std::vector<Frame>());
}

const char* severity_of(Kind kind) { return is_warning(kind) ? "warning" : "error"; }

Json json_of(const Frame& frame) { return frame; }

Json json_of(const Finding& finding) { return finding; }

std::string to_json_line(const Finding& finding) { return dump(Json(finding)); }

Finding from_json_line(std::string_view line) {
  try {
    return Json::parse(line).get<Finding>();
  } catch (const Json::exception& error) {
    throw std::invalid_argument(fmt::format("not a finding: {}", error.what()));
  }
}

}  // namespace wavecheck::finding
