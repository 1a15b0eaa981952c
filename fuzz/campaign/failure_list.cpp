#include "fuzz/campaign/failure_list.hpp"

#include <algorithm>

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

bool is_same(const Failure& a, const Failure& b) {
  return a.fault() == b.fault() && (!a.identity.empty() || a.trial.config == b.trial.config);
}

// Its report shows the other failure too, and there is no simpler case to be had.
bool explains(const SavedFailure& listed, const Failure& other) {
  const Failure& own = listed.failure;
  return listed.shrunk && own.trial.config == other.trial.config &&
         (other.kind == own.kind || other.kind == kWrongResult || other.kind == kAbort) &&
         std::ranges::count(own.faults_of_run, other.fault()) != 0;
}

}  // namespace

// A shrunk case from before may be someone's regression test, so it is neither changed nor removed.
bool FailureList::is_kept(const fs::path& path) const {
  if (written_.contains(path)) return false;
  const std::optional<SavedCase> saved = load_case_if_there(path);
  return saved && saved->shrunk;
}

bool FailureList::add(const SavedFailure& found) {
  if (std::ranges::any_of(failures_, [&](const SavedFailure& listed) {
        return is_same(listed.failure, found.failure) || explains(listed, found.failure);
      }))
    return false;
  if (!is_kept(found.path)) {
    save_case({origin_, found.failure, found.shrunk}, found.path);
    written_.insert(found.path);
  }
  failures_.push_back(found);
  return true;
}

SavedFailure FailureList::replace(const Failure& found, const Failure& smallest, bool to_the_end) {
  const SavedFailure result{smallest, path_of(smallest), to_the_end};
  std::vector<fs::path> outdone;
  std::erase_if(failures_, [&](const SavedFailure& listed) {
    const bool is_outdone =
        listed.shrunk ? explains(result, listed.failure) && listed.failure.kind != smallest.kind
                      : is_same(listed.failure, found) || is_same(listed.failure, smallest);
    if (is_outdone) outdone.push_back(listed.path);
    return is_outdone;
  });
  add(result);
  for (const fs::path& path : outdone)
    if (std::ranges::count(failures_, path, &SavedFailure::path) == 0 && !is_kept(path))
      fs::remove(path);
  return *std::ranges::find_if(failures_, [&](const SavedFailure& listed) {
    return is_same(listed.failure, smallest) || explains(listed, smallest);
  });
}

}  // namespace wavecheck::fuzz
