// The files that a command writes for the user. Whenever the command is killed, each of them is
// either absent or whole, and never left over from an earlier run.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace wavecheck::cli {

// Removes the outputs of an earlier run. Throws std::invalid_argument if one is an input or another
// output, under whatever name, or cannot be written. Inputs need not exist.
void prepare_outputs(std::span<const std::filesystem::path> outputs,
                     std::span<const std::filesystem::path> inputs);

// Follows symbolic links. Throws std::invalid_argument with the path and the cause.
void write_output(const std::filesystem::path& path, std::string_view bytes);

}  // namespace wavecheck::cli
