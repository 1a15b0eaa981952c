#include "model/spool/results.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "model/finding/json_text.hpp"

namespace wavecheck::spool {
namespace {

using Json = nlohmann::json;

template <class Value>
struct Field {
  const char* key;
  Value Results::* member;
};
constexpr std::array<Field<Names>, 6> kSets{
    {{"kernels", &Results::kernels},
     {"approximate_instructions", &Results::approximate_instructions},
     {"unsupported", &Results::unsupported},
     {"errors", &Results::errors},
     {"unfinished", &Results::unfinished},
     {"notes", &Results::notes}}};
constexpr std::array<Field<std::map<std::string, Names>>, 2> kSetsByProgram{
    {{"targets", &Results::targets}, {"built_for", &Results::built_for}}};

std::string line_of(const char* key, const Json& value) {
  return finding::dump(Json{{key, value}}) + '\n';
}

Results results_in(const Json& json) {
  Results results{.launches = json.value("launches", std::uint64_t{0})};
  if (json.contains("findings"))
    for (const Json& found : json["findings"])
      results.findings.push_back(finding::from_json_line(found.dump()));
  if (json.contains("profile"))
    for (const Json& row : json["profile"]) add_record(results.profile, row.get<std::string>());
  if (json.contains("coverage"))
    for (const Json& row : json["coverage"]) results.coverage[{row.at(0), row.at(1)}] = row.at(2);
  for (const auto& [key, member] : kSets)
    if (json.contains(key)) json[key].get_to(results.*member);
  for (const auto& [key, member] : kSetsByProgram)
    if (json.contains(key)) json[key].get_to(results.*member);
  return results;
}

}  // namespace

Names Results::targets_run() const {
  Names all;
  for (const auto& [program, names] : targets) all.insert(names.begin(), names.end());
  return all;
}

Names Results::targets_not_run() const {
  Names left_out;
  for (const auto& [program, names] : built_for) {
    const auto ran = targets.find(program);
    for (const std::string& name : names)
      if (ran == targets.end() || !ran->second.contains(name)) left_out.insert(name);
  }
  return left_out;
}

void add(Results& total, const Results& more) {
  total.findings.insert(total.findings.end(), more.findings.begin(), more.findings.end());
  total.launches += more.launches;
  for (const auto& [line, counts] : more.profile) total.profile[line] += counts;
  finding::add(total.coverage, more.coverage);
  for (const auto& [key, member] : kSets)
    (total.*member).insert((more.*member).begin(), (more.*member).end());
  for (const auto& [key, member] : kSetsByProgram)
    for (const auto& [program, names] : more.*member)
      (total.*member)[program].insert(names.begin(), names.end());
}

std::string to_json_lines(const Results& results) {
  std::string text;
  for (const finding::Finding& found : results.findings)
    text += R"({"findings":[)" + to_json_line(found) + "]}\n";
  if (results.launches != 0) text += line_of("launches", results.launches);
  for (const auto& [key, member] : kSets)
    if (!(results.*member).empty()) text += line_of(key, results.*member);
  for (const auto& [key, member] : kSetsByProgram)
    if (!(results.*member).empty()) text += line_of(key, results.*member);
  Json rows = Json::array();
  for (const auto& [line, counts] : results.profile) rows.push_back(to_record(line, counts));
  if (!rows.empty()) text += line_of("profile", rows);
  Json lines = Json::array();
  for (const auto& [line, count] : results.coverage) lines.push_back({line.file, line.line, count});
  if (!lines.empty()) text += line_of("coverage", lines);
  return text;
}

void add_json_line(Results& total, std::string_view line) {
  try {
    add(total, results_in(Json::parse(line)));
  } catch (const Json::exception& error) {
    throw std::invalid_argument(error.what());
  }
}

std::string notes_on(const Results& results) {
  std::string text = results.profile.empty() ? "" : to_text(results.profile);
  if (!results.approximate_instructions.empty()) {
    text += "wavecheck: note: approximate instructions were used:";
    for (const std::string& name : results.approximate_instructions) text += " " + name;
    text += "\n";
  }
  for (const std::string& error : results.errors) text += "wavecheck: error: " + error + "\n";
  for (const std::string& what : results.unsupported)
    text += "wavecheck: unsupported: " + what + "\n";
  return text;
}

}  // namespace wavecheck::spool
