// Saves the launches that a program makes on a card. It is for one thread at a time.
#pragma once

#include <functional>
#include <set>

#include "crosscheck/card/allocations.hpp"
#include "crosscheck/card/kernels.hpp"
#include "model/finding/filter.hpp"
#include "model/saved/folder.hpp"

namespace wavecheck::card {

struct LaunchCall {
  const void* function;
  runtime::LaunchShape shape;
  void** arguments = nullptr;  // a pointer to each
  void** extra = nullptr;      // or a list that holds one buffer with all
};

class Recorder {
 public:
  // Takes its settings from the environment.
  Recorder();

  [[nodiscard]] bool wants(const LaunchCall& call);
  // `launch` makes the call, once. Gives its error.
  int record(const Runtime& runtime, const LaunchCall& call, const std::function<int()>& launch);
  // On standard error, once.
  void note(const std::string& text);

  Allocations allocations;
  Kernels kernels;
  int captures = 0;  // streams that are being captured into graphs

 private:
  std::optional<saved::Launch> before(const Runtime& runtime, const LaunchCall& call);

  bool is_on_;
  finding::Filter filter_;
  saved::Folder folder_;
  std::set<std::string> notes_;
  std::map<std::string, bool> chosen_;  // by mangled name
};

}  // namespace wavecheck::card
