// The JSON in which Python asks and the bridge answers. Both sides are installed together, so its
// form is no promise.
#pragma once

#include <bit>
#include <nlohmann/json.hpp>
#include <span>

#include "python/tensor_view.hpp"

namespace wavecheck::python {

using Json = nlohmann::json;

inline std::span<std::byte> host_bytes(u64 address, u64 bytes) {
  return {std::bit_cast<std::byte*>(address), bytes};
}

inline std::span<std::byte> host_bytes(const Json& range) {
  return host_bytes(range.at("address"), range.at("bytes"));
}

inline TensorView view_of(const Json& fields) {
  return {fields.at(0), fields.at(1), fields.at(2), fields.at(3)};
}

}  // namespace wavecheck::python
