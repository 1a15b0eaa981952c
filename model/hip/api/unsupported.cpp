// A weak definition of every entry point, which stops the run by name. The other files of this
// folder override those that are modelled.
#include "model/target/unsupported.hpp"

#include <string>

#include "model/hip/call.hpp"

namespace wavecheck::hip {
namespace {

[[gnu::noinline]] Error stop_at(const char* name) {
  return call(name,
              [&](ProcessState&) { throw Unsupported(name + std::string(" is not modelled")); });
}

}  // namespace

#define WAVECHECK_UNLESS_DEFINED(name) \
  WAVECHECK_HIP_API __attribute__((weak)) Error name() { return stop_at(#name); }
#include "exports.inc"

}  // namespace wavecheck::hip
