#pragma once

#include <string>
#include <string_view>

namespace wavecheck::finding {

// Any bytes as the text of an XML element or of a quoted attribute. Newlines and tabs stay; other
// control characters, which XML cannot hold, become U+FFFD.
std::string xml_escaped(std::string_view text);

}  // namespace wavecheck::finding
