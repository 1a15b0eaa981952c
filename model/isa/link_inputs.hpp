// Files that a linker takes, and a loader does not.
#pragma once

#include <functional>

#include "model/isa/image.hpp"

namespace wavecheck::isa {

// A static library, thin or not.
bool is_archive(std::span<const std::byte> file);

// Calls `visit` with the name and the bytes of each member. Throws std::invalid_argument if the
// archive is damaged.
void for_each_member(const std::filesystem::path& archive,
                     const std::function<void(const std::string&, const Bytes&)>& visit);

// Whether this is bitcode, or an object file whose device code is, as -fgpu-rdc makes them.
bool holds_bitcode(std::span<const std::byte> file);

}  // namespace wavecheck::isa
