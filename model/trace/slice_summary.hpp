// What can be said of a slice's values only once all of them are known.
#pragma once

#include "model/trace/slice.hpp"

namespace wavecheck::trace {

// A condition that comes from ids and arguments alone is arithmetic on indices, which would bury
// the data.
void drop_conditions_without_data(Slice& slice, const saved::Launch& launch);

// Loads, stores and moves have no type. Their values take that of the arithmetic which made them,
// or else of that which uses them.
void infer_formats(Slice& slice, const Recording& recording, Dependence& dependence);

}  // namespace wavecheck::trace
