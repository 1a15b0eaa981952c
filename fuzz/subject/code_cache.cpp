#include "fuzz/subject/code_cache.hpp"

#include <cstdlib>
#include <set>

#include "fuzz/subject/digest.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {

namespace fs = std::filesystem;

CodeCache::CodeCache(fs::path folder, const harness::Headers& headers, const Target& target)
    : folder_(std::move(folder)), headers_(headers), target_(target) {
  toolchain::make_folder(folder_);
  // An empty unit's code object holds the compiler's version, and shows the target and the flags.
  std::string context = WAVECHECK_VERSION + harness::compile(headers, {}, target);
  for (const auto& [path, text] : headers) context.append(digest_of(path)).append(digest_of(text));
  context_ = digest_of(context);
}

fs::path CodeCache::usual_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  const fs::path root = variable("XDG_CACHE_HOME");
  return (root.empty() ? variable("HOME") / ".cache" : root) / "wavecheck" / "kernels";
}

fs::path CodeCache::path_of(const std::string& text) const {
  return folder_ / digest_of(context_ + text);
}

// An entry begins with the digest of the rest, so one that a crash of the machine has cut is a
// miss.
std::optional<std::string> CodeCache::find(const std::string& text) const {
  const fs::path path = path_of(text);
  if (!fs::exists(path)) return std::nullopt;
  std::string entry = toolchain::read_file(path);
  std::string code = entry.substr(std::min(context_.size(), entry.size()));
  if (entry.starts_with(digest_of(code))) return code;
  fs::remove(path);
  return std::nullopt;
}

std::string CodeCache::compile(std::span<const std::string> texts,
                               const std::stop_token& stop) const {
  std::string code = harness::compile(headers_, texts, target_, stop);
  const fs::path first = path_of(texts.front());
  toolchain::replace_file(first, digest_of(code) + code);
  // Another process may have been there first, or the file system may have no links.
  std::error_code not_linked;
  for (const std::string& text : texts.subspan(1))
    fs::create_hard_link(first, path_of(text), not_linked);
  return code;
}

void CodeCache::add(std::span<const std::string> texts, const std::stop_token& stop) const {
  std::set<std::string> missing;  // two configs may differ only in what their kernel ignores
  for (const std::string& text : texts)
    if (!fs::exists(path_of(text))) missing.insert(text);
  if (!missing.empty()) compile(std::vector(missing.begin(), missing.end()), stop);
}

std::string CodeCache::get(const std::string& text, const std::stop_token& stop) const {
  std::optional<std::string> code = find(text);
  return code ? std::move(*code) : compile({&text, 1}, stop);
}

}  // namespace wavecheck::fuzz
