#include "fuzz/space/space_file.hpp"

#include <fmt/core.h>

#include <set>

#include "fuzz/space/json_file.hpp"

namespace wavecheck::fuzz {
namespace {

constexpr std::size_t kMostParameters = 256;

std::vector<Value> values_in(const JsonPlace& list) {
  std::vector<Value> values;
  for (const JsonPlace& element : list.elements()) values.push_back(element.value());
  return values;
}

Axis::Range range_in(const JsonPlace& place) {
  const std::int64_t least = place["min"].integer(), most = place["max"].integer();
  const std::int64_t step = place.has("step") ? place["step"].integer() : 1;
  if (step <= 0) place["step"].reject(fmt::format("a step of {} goes nowhere", step));
  if (least > most) place.reject(fmt::format("the range from {} to {} is empty", least, most));
  return {least, step, static_cast<std::uint64_t>((most - least) / step) + 1};
}

Axis axis_in(const JsonPlace& place) {
  if (place.json().is_array()) return {place.key(), values_in(place)};
  if (!place.json().is_object()) return {place.key(), {place.value()}};
  place.allow_only({"values", "min", "max", "step", "exclude"});
  const bool is_range = !place.has("values");
  std::vector<Value> excluded;
  if (place.has("exclude"))
    for (const JsonPlace& element : place["exclude"].elements())
      excluded.push_back(is_range ? element.integer() : element.value());
  if (is_range) return {place.key(), range_in(place), excluded};
  std::vector<Value> values = values_in(place["values"]);
  std::set<std::string> unwanted;  // 4 and "4" make the same macro
  for (const Value& value : excluded) unwanted.insert(harness::to_text(value));
  std::erase_if(values,
                [&](const Value& value) { return unwanted.contains(harness::to_text(value)); });
  return {place.key(), values};
}

void add_axis(Space& space, const JsonPlace& place) {
  if (space.find(place.key()) != nullptr) place.reject("this parameter is given twice");
  if (space.axes.size() == kMostParameters)
    place.reject(fmt::format("there may be {} parameters", kMostParameters));
  if (space.axes.emplace_back(axis_in(place)).size() == 0) place.reject("no value is left");
}

std::vector<GivenProblem> problems_in(const JsonPlace& place) {
  place.allow_only({"problem_sizes_2d", "problem_sizes_3d"});
  std::vector<GivenProblem> problems;
  for (const JsonPlace& list : place.members())
    for (const JsonPlace& problem : list.elements()) {
      Problem& sizes =
          problems.emplace_back(GivenProblem{list.key().substr(list.key().size() - 2)}).problem;
      for (const JsonPlace& size : problem.members()) sizes.set(size.key(), size.integer());
    }
  return problems;
}

}  // namespace

SpaceFile read_space_file(const std::string& path) {
  const Json json = read_json(path);
  const JsonPlace root(json, path);
  SpaceFile file{.name = path};
  const std::vector<JsonPlace> members = root.members();
  // Tiles vary slowest, wherever the file has them.
  for (const char* section : {"tile_config", "trait_config"})
    if (root.has(section))
      for (const JsonPlace& parameter : root[section].members()) add_axis(file.space, parameter);
  for (const JsonPlace& member : members) {
    const std::string& key = member.key();
    if (key == "test_params")
      file.problems = problems_in(member);
    else if (key == "problem")
      member.allow_only({"description"});
    else if (key != "tile_config" && key != "trait_config")
      add_axis(file.space, member);
  }
  if (file.space.axes.empty()) root.reject("it has no parameter");
  return file;
}

}  // namespace wavecheck::fuzz
