#include "fuzz/campaign/saved_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "fuzz/space/json_file.hpp"
#include "fuzz/subject/digest.hpp"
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

// What tells one case from another.
Json identity_of(const Origin& origin, const Failure& failure, const fs::path& folder) {
  Json json{{"format", kFormat}, {"version", kVersion}, {"arch", origin.arch}};
  if (origin.family.empty()) {
    json["source"] = fs::relative(origin.source, fs::absolute(folder)).string();
    json["compiler_arguments"] = origin.compiler_arguments;
  } else {
    json["family"] = origin.family;
  }
  json["config"] = json_of(failure.trial.config);
  json["problem"] = json_of(failure.trial.problem);
  json["seed"] = failure.trial.schedule_seed;
  json["kind"] = failure.kind;
  return json;
}

// Reports and config spaces may lie in the same folder.
bool looks_like_a_case(const Origin& origin, const fs::path& path) {
  if (path.extension() != ".json") return false;
  if (path.filename().string().starts_with(prefix_of(origin)) &&
      path.stem().string().size() == prefix_of(origin).size() + kDigits)
    return true;
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.view().find(fmt::format("\"{}\"", kFormat)) != std::string_view::npos;
}

// A source that has moved is known by its name.
bool is_same_subject(const Origin& saved, const Origin& origin) {
  if (saved.arch != origin.arch || saved.family != origin.family) return false;
  if (!origin.family.empty()) return true;
  return fs::exists(saved.source) ? fs::equivalent(saved.source, origin.source)
                                  : saved.name() == origin.name();
}

}  // namespace

fs::path case_path(const Origin& origin, const Failure& failure, const fs::path& folder) {
  const std::string digest = digest_of(dump(identity_of(origin, failure, folder)));
  return folder / fmt::format("{}{}.json", prefix_of(origin), digest.substr(0, kDigits));
}

void save_case(const SavedCase& saved, const fs::path& path) {
  const auto& [origin, failure, shrunk] = saved;
  toolchain::make_folder(path.parent_path());
  Json json = identity_of(origin, failure, path.parent_path());
  json["report"] = failure.report.substr(0, kMostReportBytes);
  json["shrunk"] = shrunk;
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
                   "kind", "problem", "seed", "report", "shrunk"});

  SavedCase saved{
      {root["arch"].text()},
      {{root["config"].settings(), root["problem"].settings(), root["seed"].unsigned_integer()},
       root["kind"].text(),
       root["report"].text()}};
  if (root.has("shrunk")) saved.shrunk = root["shrunk"].flag();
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

std::optional<SavedCase> load_case_if_there(const fs::path& path) {
  try {
    return load_case(path);
  } catch (const std::invalid_argument&) {
    if (fs::exists(path)) throw;
    return std::nullopt;
  }
}

std::vector<fs::path> cases_of(const Origin& origin, const fs::path& folder) {
  std::vector<fs::path> paths;
  if (!fs::is_directory(folder)) return paths;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (!looks_like_a_case(origin, path)) continue;
    const std::optional<SavedCase> saved = load_case_if_there(path);
    if (saved && is_same_subject(saved->origin, origin)) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace wavecheck::fuzz
