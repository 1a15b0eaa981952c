// The *.launch file, which docs/reference/launch-files.md describes.
#pragma once

#include <filesystem>
#include <iosfwd>

#include "model/saved/launch.hpp"

namespace wavecheck::saved {

constexpr std::string_view kExtension = ".launch";

// The most that a file may hold.
constexpr u64 kMostHeaderBytes = u64{64} << 20;
constexpr u64 kMostBlocks = u64{1} << 22;

void write_launch(const Launch& launch, std::ostream& file);
// Others see no file or a whole one. Throws std::invalid_argument with the path and the cause.
void save_launch(const Launch& launch, const std::filesystem::path& path);

// Both throw std::invalid_argument for a file that is cut, damaged, or of another kind.
Launch read_launch(std::istream& file);
Launch load_launch(const std::filesystem::path& path);

}  // namespace wavecheck::saved
