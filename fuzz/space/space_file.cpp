#include "fuzz/space/space_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fuzz/space/json_file.hpp"

namespace wavecheck::fuzz {
namespace {

constexpr std::size_t kMostParameters = 256;
constexpr std::int64_t kLargestExtent = std::int64_t{1} << 31;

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

std::vector<GivenProblem> test_params_in(const JsonPlace& place) {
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

// A bare list of values has the names arg1, arg2 and so on.
Problem listed_problem_in(const JsonPlace& place) {
  if (!place.json().is_array()) return place.settings();
  Problem problem;
  for (const Value& value : values_in(place))
    problem.set(fmt::format("arg{}", problem.entries().size() + 1), value);
  return problem;
}

void read_problems(const JsonPlace& place, Problems& problems) {
  if (!place.json().is_array()) {
    for (const JsonPlace& member : place.members()) {
      add_axis(problems.space, member);
      const Axis& axis = problems.space.axes.back();
      for (const std::uint64_t end : {std::uint64_t{0}, axis.size() - 1})
        if (axis.is_range() && std::abs(std::get<std::int64_t>(axis[end])) > kLargestExtent)
          member.reject("the range of a problem must lie within 2^31 of zero");
    }
    return;
  }
  for (const JsonPlace& element : place.elements()) {
    const Problem problem = listed_problem_in(element);
    const Problem ordered = problems.listed.empty() ? problem : problems.completed(problem);
    if (!std::ranges::is_permutation(problem.entries(), ordered.entries()))
      element.reject("each problem must have the names that the first has");
    problems.listed.push_back(ordered);
  }
}

// A value that reached no argument would be the same run again, and pass.
void read_arguments(const JsonPlace& place, SpaceFile& file) {
  std::vector<std::string> unused = file.problems.names();
  const std::vector<std::string> names = unused;
  file.problems.arguments.emplace();
  for (const JsonPlace& element : place.elements()) {
    const std::string& argument =
        file.problems.arguments->emplace_back(harness::to_text(element.value()));
    for (const std::string& name : placeholders_in(argument)) {
      if (std::ranges::count(names, name) == 0 && file.space.find(name) == nullptr)
        element.reject(fmt::format("neither the problems nor the parameters have '{}'", name));
      std::erase(unused, name);
    }
  }
  if (!unused.empty()) place.reject(fmt::format("none of these has {{{}}}", unused.front()));
}

void read_problems_and_arguments(const JsonPlace& root, SpaceFile& file) {
  const JsonPlace place = root["problems"];
  read_problems(place, file.problems);
  if (file.problems.names().empty()) place.reject("there is no problem here");
  for (const std::string& name : file.problems.names())
    if (file.space.find(name) != nullptr)
      place.reject(fmt::format("'{}' is the name of a parameter too", name));
  if (root.has("arguments")) read_arguments(root["arguments"], file);
}

void read_constraints(const JsonPlace& place, Constraints& constraints) {
  for (const JsonPlace& each : place.json().is_string() ? std::vector{place} : place.elements())
    constraints.add(each.text(), each.where());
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
      file.test_params = test_params_in(member);
    else if (key == "constraints")
      read_constraints(member, file.constraints);
    else if (key == "problem")
      member.allow_only({"description"});
    else if (key != "tile_config" && key != "trait_config" && key != "problems" &&
             !(key == "arguments" && root.has("problems")))
      add_axis(file.space, member);
  }
  if (file.space.axes.empty()) root.reject("it has no parameter");
  if (root.has("problems")) read_problems_and_arguments(root, file);
  return file;
}

}  // namespace wavecheck::fuzz
