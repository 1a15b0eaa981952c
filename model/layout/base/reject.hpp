#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace wavecheck::layout {

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> sentence, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(sentence, std::forward<Arguments>(arguments)...));
}

}  // namespace wavecheck::layout
