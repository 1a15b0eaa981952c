#include "fuzz/campaign/saved_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "fuzz/compile/digest.hpp"
#include "fuzz/space/json_file.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormat = "wavecheck-case";
constexpr std::int64_t kVersion = 2;
constexpr std::size_t kMostReportBytes = 1 << 16, kDigits = 10, kMostBytes = 1 << 20;

std::string prefix_of(const Origin& origin) {
  return fmt::format("{}-{}-", fs::path(origin.name()).stem().string(), origin.arch);
}

// What tells one case from another. Its digest is in the names of stored files, so it is still as
// version 1 has it.
Json identity_of(const Origin& origin, const Failure& failure, const fs::path& folder) {
  Json json{{"format", kFormat}, {"version", 1}, {"arch", origin.arch}};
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

std::vector<std::string> words_at(const JsonPlace& root, const std::string& key) {
  std::vector<std::string> words;
  if (root.has(key))
    for (const JsonPlace& word : root[key].elements()) words.push_back(word.text());
  return words;
}

// Reports and config spaces may lie in the same folder.
bool looks_like_a_case(const Origin& origin, const fs::path& path) {
  if (path.extension() != ".json") return false;
  if (path.filename().string().starts_with(prefix_of(origin)) &&
      path.stem().string().size() == prefix_of(origin).size() + kDigits)
    return true;
  return is_a_case(path);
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

// By trying, since access() allows root what a file system then refuses.
void require_room_for_cases(const fs::path& folder) {
  if (folder.empty()) throw std::invalid_argument("the folder for failures has no name");
  fs::path existing = fs::absolute(folder);
  for (std::error_code none; !exists(fs::symlink_status(existing, none));)
    existing = existing.parent_path();
  std::string probe = existing / ".wavecheck-XXXXXX";
  if (mkdtemp(probe.data()) == nullptr)
    throw std::invalid_argument(fmt::format("cannot save failures in {}: {}", folder.string(),
                                            std::generic_category().message(errno)));
  fs::remove(probe);
}

void save_case(const SavedCase& saved, const fs::path& path) {
  const auto& [origin, failure, shrunk] = saved;
  toolchain::make_folder(path.parent_path());
  Json json = identity_of(origin, failure, path.parent_path());
  json["version"] = kVersion;
  json["program_arguments"] = failure.trial.arguments;
  json["check_arguments"] = origin.check_arguments;
  json["directory"] =
      fs::relative(fs::current_path() / origin.directory, fs::absolute(path).parent_path());
  json["report"] = failure.report.substr(0, kMostReportBytes);
  json["shrunk"] = shrunk;
  toolchain::replace_file(path, dump(json, 2) + '\n');
}

SavedCase load_case(const fs::path& path) {
  const Json json = read_json(path);
  const JsonPlace root(json, path);
  if (!json.is_object() || json.value("format", Json()) != kFormat)
    root.reject("this is no saved case");
  if (const std::int64_t version = root["version"].integer(); version < 1 || version > kVersion)
    root["version"].reject(
        fmt::format("this wavecheck reads versions 1 to {}, not {}", kVersion, version));
  root.allow_only({"format", "version", "arch", "family", "source", "compiler_arguments", "config",
                   "kind", "problem", "seed", "report", "shrunk", "program_arguments",
                   "check_arguments", "directory"});

  SavedCase saved{
      {root["arch"].text()},
      {{root["config"].settings(), root["problem"].settings(), root["seed"].unsigned_integer()},
       root["kind"].text(),
       root["report"].text()}};
  if (root.has("shrunk")) saved.shrunk = root["shrunk"].flag();
  const fs::path folder = fs::absolute(path).parent_path();
  if (root.has("directory"))
    saved.origin.directory = fs::weakly_canonical(folder / root["directory"].text());
  saved.origin.check_arguments = words_at(root, "check_arguments");
  saved.failure.trial.arguments = words_at(root, "program_arguments");
  if (root.has("family")) {
    saved.origin.family = root["family"].text();
    return saved;
  }
  saved.origin.source = fs::weakly_canonical(folder / root["source"].text());
  saved.origin.compiler_arguments = words_at(root, "compiler_arguments");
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

bool is_a_case(const fs::path& path) {
  try {
    return fs::is_regular_file(path) &&
           read_text(path, kMostBytes).find(fmt::format("\"{}\"", kFormat)) != std::string::npos;
  } catch (const std::invalid_argument&) {
    return false;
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
