// The limits of `run --save` and of `record`.
#pragma once

#include <string>

#include "model/saved/folder.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's
class App;
class Option;
}  // namespace CLI

namespace wavecheck::cli {

// The quota must outlive the command. `folder` is the option without which they mean nothing.
void add_save_limits(CLI::App& command, saved::Quota& quota, CLI::Option* folder);

// "saved 3 launches in out: 0001-sum.launch to 0003-scale.launch"
std::string saved_launches_text(const saved::Quota& quota);

}  // namespace wavecheck::cli
