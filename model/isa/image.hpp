// Finds device code in what holds it. An image is a code object, one or more offload bundles
// (plain or compressed), or a program, library or object file with those in .hip_fatbin.
// A damaged image throws std::invalid_argument with the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/isa/target_id.hpp"
#include "model/target/target.hpp"

namespace wavecheck::isa {

// Bytes, and whatever keeps them alive. Without an owner, that is the caller's duty.
struct Bytes {
  std::span<const std::byte> span;
  std::shared_ptr<const void> owner;
};

// Maps a file, so that only the pages that are read cost anything.
Bytes map_file(const std::filesystem::path& path);

// What the wrapper that a program passes to __hipRegisterFatBinary points to; or else `start`.
const void* unwrapped(const void* start);

// The code object or single bundle that starts here, as long as its own header says that it is.
// Also takes a wrapper.
std::span<const std::byte> image_at(const void* start);

// The target ids that there is code for, such as "gfx942:xnack-", once each and in order.
// A program without device code has none; a file that is no image throws.
std::vector<std::string> target_ids_in(std::span<const std::byte> image);

// Whether code for this target id runs on the model of `target`. Generic ids count.
bool runs_on(std::string_view target_id, const Target& target);

// The target when nothing asks for another.
const Target& default_target();

// Of those that run any of this code, the default goes before the rest. Null if there is none.
const Target* best_target_for(std::span<const std::string> target_ids);

// The settings of a card that can run this code: the defaults, unless the code rules those out.
TargetFeatures features_for(std::span<const std::string> target_ids, const Target& target);

// The best code object for `target` from each bundle that has one. Without `features`, code for
// any of their settings counts.
std::vector<Bytes> code_objects_for(const Bytes& image, const Target& target,
                                    std::optional<TargetFeatures> features = {});

// For a message: "it has no code for WANTED; it was built for ...".
std::string why_no_code(std::span<const std::byte> image, std::string_view wanted);

}  // namespace wavecheck::isa
