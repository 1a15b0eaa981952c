#include "model/check/common/consequences.hpp"

#include "model/check/common/data_flow.hpp"

namespace wavecheck::check {

void Consequences::add(const WrongValue& value) {
  if (value.inputs.empty() && !wrong_loads_.insert(value.path).second) return;
  std::vector<u64> path = value.path;  // the walk stays in one function, so the calls are the same
  for (const wave::Operation* operation : addressed_by(*value.operation, value.inputs)) {
    path[0] = operation->address;
    wrong_addresses_.insert(path);
  }
}

}  // namespace wavecheck::check
