#pragma once

#include "fuzz/subject/subject.hpp"

namespace wavecheck::fuzz {

// A failure of the same fault, in which no parameter and no number of the problem can be made
// simpler; nor can any two parameters by a step, or a group that the rules tie together. After a
// stop it is the simplest so far. `point` is where in the space the failure's config lies.
Failure shrink(Failure failure, Point point, const Space& space, Subject& subject,
               const std::stop_token& stop);

}  // namespace wavecheck::fuzz
