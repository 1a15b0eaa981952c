// The preloaded library's own copy of fmt, whose shared library would load the system's libstdc++.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace wavecheck::card {

// Taking their addresses makes the compiler emit them, for the other objects to call.
[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = fmt::vformat;
[[gnu::used]] void (*const kPrint)(std::FILE*, fmt::string_view, fmt::format_args) = fmt::vprint;

}  // namespace wavecheck::card
