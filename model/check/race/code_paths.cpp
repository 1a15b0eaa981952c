#include "model/check/race/code_paths.hpp"

#include "model/check/common/access.hpp"

namespace wavecheck::check::race {

i32 CodePaths::Cursor::in_call(const wave::Site& site) {
  const auto calls = site.calls.first(std::min(site.calls.size(), wave::Site::kMostCalls));
  const auto [entry, is_new] = known_.try_emplace(variety_of({site.operation.address}, calls));
  if (is_new) entry->second = paths_.intern(site.path());
  return entry->second;
}

i32 CodePaths::intern(std::vector<u64> path) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = codes_.try_emplace(path, static_cast<i32>(4 * paths_.size() + 2));
  if (is_new) paths_.push_back(std::move(path));
  return entry->second;
}

std::vector<u64> CodePaths::path_of(i32 code, u64 entry) const {
  if (code % 4 == 0) return {entry + static_cast<u64>(i64{code})};
  const std::scoped_lock lock(mutex_);
  return paths_[static_cast<std::size_t>(code / 4)];
}

}  // namespace wavecheck::check::race
