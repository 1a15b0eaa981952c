// The different failures of a campaign, and their files.
#pragma once

#include <set>

#include "fuzz/campaign/saved_case.hpp"

namespace wavecheck::fuzz {

struct SavedFailure {
  Failure failure;
  std::filesystem::path path;
  bool shrunk = false;  // otherwise it is being shrunk, or a stop came first
};

// A finding is one failure in however many configs it shows. Other failures are one if they shrink
// to one config. A wrong result is none of its own where a finding's smallest case shows it too.
class FailureList {
 public:
  FailureList(const Origin& origin, std::filesystem::path folder)
      : origin_(origin), folder_(std::move(folder)) {}

  [[nodiscard]] const std::vector<SavedFailure>& all() const { return failures_; }
  // Any thread may call this one.
  [[nodiscard]] std::filesystem::path path_of(const Failure& failure) const {
    return case_path(origin_, failure, folder_);
  }

  // Lists and saves it, unless the list has it already.
  bool add(const SavedFailure& found);
  // `found` has been shrunk, to the end or not. Returns the entry that stands for it now.
  SavedFailure replace(const Failure& found, const Failure& smallest, bool to_the_end);

 private:
  [[nodiscard]] bool is_kept(const std::filesystem::path& path) const;

  const Origin& origin_;
  std::filesystem::path folder_;
  std::vector<SavedFailure> failures_;
  std::set<std::filesystem::path> written_;  // by this campaign
};

}  // namespace wavecheck::fuzz
