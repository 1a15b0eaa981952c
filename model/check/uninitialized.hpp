// uninitialized. model/wave follows the undefined bits; this puts their history into words.
#pragma once

#include <memory>
#include <string_view>

#include "model/check/checkers.hpp"

namespace wavecheck::check {

std::unique_ptr<wave::Observer> make_uninitialized_checker(const Context& context);

// Reports what kernels computed from undefined values, if the host's `call` copies any of it to
// where the host can read it. Both ranges are valid.
void check_copy_to_host(const Context& context, wave::u64 destination, wave::u64 source,
                        wave::u64 bytes, std::string_view call);

}  // namespace wavecheck::check
