// uninitialized. model/wave follows the undefined bits; this puts their history into words.
#pragma once

#include <memory>
#include <string_view>

#include "model/check/common/setup.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_uninitialized_checker(const CheckerSetup& setup);

// Reports what kernels computed from undefined values, if the host's `call` copies any of it to
// where the host can read it. Both ranges are valid.
void check_copy_to_host(const CheckerSetup& setup, u64 destination, u64 source, u64 bytes,
                        std::string_view call);

}  // namespace wavecheck::check
