#pragma once

#include <map>

#include "model/check/common/host_copy.hpp"

namespace wavecheck::check {

// A note about the copy for each origin among its bytes that is_garbage.
std::map<memory::Origin, Sink::Remark> garbage_in(const CopyToHost& copy);

}  // namespace wavecheck::check
