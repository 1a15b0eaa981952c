// out-of-bounds, use-after-free and misaligned. In global memory the first two are reported
// whatever is selected: the model has to drop such an access, and a card might have faulted.
#pragma once

#include <memory>
#include <string_view>

#include "model/check/checkers.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_stray_access_checker(const Context& context);

// Whether the host's `call` may touch this range. If not, that is reported.
bool check_host_access(const Context& context, wave::AccessKind kind, wave::u64 address,
                       wave::u64 bytes, std::string_view call);

// The same for a range of a __device__ variable of `size` bytes.
bool check_variable_access(const Context& context, wave::AccessKind kind, wave::u64 size,
                           wave::u64 offset, wave::u64 bytes, std::string_view call);

}  // namespace wavecheck::check
