#include "fuzz/saved_case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/digest.hpp"
#include "fuzz/json_file.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormat = "wavecheck-case";
constexpr std::int64_t kVersion = 1;
constexpr std::size_t kMostReportBytes = 1 << 16, kDigits = 10;

std::string prefix_of(const Origin& origin) {
  return fmt::format("{}-{}-", fs::path(origin.name()).stem().string(), origin.arch);
}

// What tells one fault from another.
Json identity_of(const Origin& origin, const Failure& failure, const fs::path& folder) {
  Json json{{"format", kFormat}, {"version", kVersion}, {"arch", origin.arch}};
  if (origin.family.empty()) {
    json["source"] = fs::relative(origin.source, fs::absolute(folder)).string();
    json["compiler_arguments"] = origin.compiler_arguments;
  } else {
    json["family"] = origin.family;
  }
  json["config"] = json_of(failure.trial.config);
  json["kind"] = failure.kind;
  return json;
}

}  // namespace

fs::path case_path(const Origin& origin, const Failure& failure, const fs::path& folder) {
  const std::string digest = digest_of(dump(identity_of(origin, failure, folder)));
  return folder / fmt::format("{}{}.json", prefix_of(origin), digest.substr(0, kDigits));
}

void save_case(const SavedCase& saved, const fs::path& path) {
  const auto& [origin, failure] = saved;
  toolchain::make_folder(path.parent_path());
  Json json = identity_of(origin, failure, path.parent_path());
  json["problem"] = json_of(failure.trial.problem);
  json["seed"] = failure.trial.schedule_seed;
  json["report"] = failure.report.substr(0, kMostReportBytes);
  toolchain::replace_file(path, dump(json, 2) + '\n');
}

SavedCase load_case(const fs::path& path) {
  const Json json = read_json(path);
  const JsonPlace root(json, path);
  if (!json.is_object() || json.value("format", Json()) != kFormat)
    root.reject("this is no saved case");
  if (const std::int64_t version = root["version"].integer(); version != kVersion)
    root["version"].reject(
        fmt::format("this wavecheck reads version {}, not {}", kVersion, version));
  root.allow_only({"format", "version", "arch", "family", "source", "compiler_arguments", "config",
                   "kind", "problem", "seed", "report"});
  if (!root["seed"].json().is_number_unsigned())
    root["seed"].reject("this must be a whole number, and not negative");

  SavedCase saved{
      {root["arch"].text()},
      {{root["config"].settings(), root["problem"].settings(), json["seed"].get<std::uint64_t>()},
       root["kind"].text(),
       root["report"].text()}};
  if (root.has("family")) {
    saved.origin.family = root["family"].text();
    return saved;
  }
  saved.origin.source =
      fs::weakly_canonical(fs::absolute(path).parent_path() / root["source"].text());
  for (const JsonPlace& argument : root["compiler_arguments"].elements())
    saved.origin.compiler_arguments.push_back(argument.text());
  return saved;
}

std::vector<fs::path> cases_of(const Origin& origin, const fs::path& folder) {
  std::vector<fs::path> paths;
  if (!fs::is_directory(folder)) return paths;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() != ".json" || !path.filename().string().starts_with(prefix_of(origin)))
      continue;
    const Origin its = load_case(path).origin;
    if (its.family == origin.family &&
        (!its.family.empty() || its.source == fs::weakly_canonical(origin.source)))
      paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace wavecheck::fuzz
