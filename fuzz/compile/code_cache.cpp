#include "fuzz/compile/code_cache.hpp"

#include <set>
#include <vector>

#include "fuzz/compile/digest.hpp"

namespace wavecheck::fuzz {

CodeCache::CodeCache(CacheOptions options, const harness::Headers& headers, const Target& target)
    : folder_(std::move(options)), headers_(headers), target_(target) {
  // An empty unit's code object holds the compiler's version, and shows the target and the flags.
  std::string context = WAVECHECK_VERSION + harness::compile(headers, {}, target);
  for (const auto& [path, text] : headers) context.append(digest_of(path)).append(digest_of(text));
  context_ = digest_of(context);
}

std::string CodeCache::compile(std::span<const std::string> texts, const std::stop_token& stop) {
  std::string code = harness::compile(headers_, texts, target_, stop);
  std::vector<std::string> keys;
  for (const std::string& text : texts) keys.push_back(context_ + text);
  folder_.put(keys, code);
  return code;
}

void CodeCache::add(std::span<const std::string> texts, const std::stop_token& stop) {
  std::set<std::string> missing;  // two configs may differ only in what their kernel ignores
  for (const std::string& text : texts)
    if (!folder_.has(context_ + text)) missing.insert(text);
  if (!missing.empty()) compile(std::vector(missing.begin(), missing.end()), stop);
}

std::string CodeCache::get(const std::string& text, const std::stop_token& stop) {
  std::optional<std::string> code = folder_.find(context_ + text);
  return code ? std::move(*code) : compile({&text, 1}, stop);
}

}  // namespace wavecheck::fuzz
