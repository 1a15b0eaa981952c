// out-of-bounds, use-after-free and misaligned. In global memory the first two are reported
// whatever is selected: the model has to drop such an access, and a card might have faulted.
#pragma once

#include <memory>
#include <string_view>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_stray_access_checker(const CheckerSetup& setup);

// Whether the host's `call` may touch this range. If not, that is reported.
bool check_host_access(const CheckerSetup& setup, wave::AccessKind kind, u64 address, u64 bytes,
                       std::string_view call);

// The same for a range of a __device__ variable of `size` bytes.
bool check_variable_access(const CheckerSetup& setup, wave::AccessKind kind, u64 size, u64 offset,
                           u64 bytes, std::string_view call);

}  // namespace wavecheck::check
