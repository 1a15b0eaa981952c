// A case's launches as data, for `wavecheck why` and its kin.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model_runner.hpp"

namespace wavecheck::saved {
struct Launch;
}

namespace wavecheck::harness {

// Where mismatches leave their launches.
constexpr std::string_view kLaunchFolder = "wavecheck-launches";

// Runs the job as run_on_model does, and adds each of its launches to `launches`.
Outcome run_and_save(const Job& job, std::string_view code_object, const Target& target,
                     std::uint64_t schedule_seed, std::vector<saved::Launch>& launches);

// Runs a case that gives a wrong result again, and saves as `stem`.launch the launch that made its
// first wrong element. Gives a line with the command that asks about it, or with why the file
// cannot be written. Empty if nothing is wrong this time.
std::string point_at_mismatch(const Family& family, const Case& tested,
                              std::string_view code_object, const std::filesystem::path& stem);

}  // namespace wavecheck::harness
