// `show launch`: the layouts that a saved launch really used.
#pragma once

#include <string>
#include <vector>

#include "cli/show/requests.hpp"

namespace wavecheck::saved {
struct Launch;
}

namespace wavecheck::cli::show {

struct LaunchRequest {
  std::string file, buffer;
  std::string tile, stride, at, dtype, same_as;  // for a buffer
  bool reads = false;
  std::string line;  // for LDS
  std::vector<std::string> libraries;
};

bool show(const LaunchRequest& request, const CommonOptions& common, const Output& output);
void show_lds(const saved::Launch& launch, const LaunchRequest& request, const Output& output);

}  // namespace wavecheck::cli::show
