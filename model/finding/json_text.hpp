#pragma once

#include <string>

namespace wavecheck::finding {

// The text of one of nlohmann's JSON values, on one line if `indent` is -1. Bytes that are not
// UTF-8, as in some file names, become U+FFFD.
template <class Json>
std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace wavecheck::finding
