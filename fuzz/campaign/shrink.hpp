#pragma once

#include "fuzz/subject/subject.hpp"

namespace wavecheck::fuzz {

// A failure of the same fault, in which no one parameter, no two together by a step, and no number
// of the problem can be made simpler. After a stop it is the simplest so far. `point` is where in
// the space the failure's config lies.
Failure shrink(Failure failure, Point point, const Space& space, Subject& subject,
               const std::stop_token& stop);

}  // namespace wavecheck::fuzz
