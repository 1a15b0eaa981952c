#include "fuzz/compile/code_cache.hpp"

#include <set>
#include <vector>

#include "fuzz/compile/digest.hpp"

namespace wavecheck::fuzz {

using harness::SourceLines;

CodeCache::CodeCache(CacheOptions options, const harness::Headers& headers, const Target& target)
    : folder_(std::move(options)), headers_(headers), target_(target) {
  // An empty unit's code object holds the compiler's version, and shows the target and the flags.
  std::string context = WAVECHECK_VERSION + harness::compile(headers, {}, target);
  for (const auto& [path, text] : headers) context.append(digest_of(path)).append(digest_of(text));
  context_ = digest_of(context);
}

std::string CodeCache::key_of(const std::string& text, SourceLines lines) const {
  return context_ + (lines == SourceLines::with ? '+' : '-') + text;
}

std::string CodeCache::compile(std::span<const std::string> texts, SourceLines lines,
                               const std::stop_token& stop) {
  std::string code = harness::compile(headers_, texts, target_, stop, lines);
  std::vector<std::string> keys;
  for (const std::string& text : texts) keys.push_back(key_of(text, lines));
  folder_.put(keys, code);
  return code;
}

void CodeCache::add(std::span<const std::string> texts, SourceLines lines,
                    const std::stop_token& stop) {
  std::set<std::string> missing;  // two configs may differ only in what their kernel ignores
  for (const std::string& text : texts)
    if (!folder_.has(key_of(text, SourceLines::with)) &&
        !folder_.has(key_of(text, SourceLines::without)))
      missing.insert(text);
  if (!missing.empty()) compile(std::vector(missing.begin(), missing.end()), lines, stop);
}

std::string CodeCache::get(const std::string& text, const std::stop_token& stop) {
  std::optional<std::string> code = folder_.find(key_of(text, SourceLines::with));
  return code ? std::move(*code) : compile({&text, 1}, SourceLines::with, stop);
}

std::optional<std::string> CodeCache::find_without_lines(const std::string& text) {
  if (folder_.has(key_of(text, SourceLines::with))) return std::nullopt;
  return folder_.find(key_of(text, SourceLines::without));
}

}  // namespace wavecheck::fuzz
