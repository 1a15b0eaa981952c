// Asks the program's AddressSanitizer, if it has one, about the host's side of a copy.
#pragma once

#include "model/check/common/sink.hpp"

namespace wavecheck::runtime {

// Reports a range that leaves its object or lies in a dead one, and then returns false.
bool host_sanitizer_admits(check::Sink& sink, const wave::HostAccess& access);

// The address whose shadow byte would lie here, or 0 without the sanitizer. Its check of an address
// that the host cannot have faults there.
u64 address_of_shadow(u64 shadow);

}  // namespace wavecheck::runtime
