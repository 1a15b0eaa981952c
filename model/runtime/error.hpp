#pragma once

#include <stdexcept>
#include <string>

namespace wavecheck::runtime {

// A call that a real device would refuse too. Nothing has changed when it is thrown.
class Refused : public std::invalid_argument {
 public:
  enum class Cause {
    out_of_memory,
    bad_pointer,
    already_registered,
    bad_image,
    no_code_for_target,
    bad_launch_shape,  // the grid or the workgroup
    bad_cluster_size,
    past_launch_bounds,
    bad_arguments,
    out_of_resources,  // LDS or scratch
  };

  Refused(Cause why, const std::string& message) : std::invalid_argument(message), cause(why) {}

  Cause cause;
};

// A kernel trapped (a failed assert, or abort) or ran into bytes that are no code. The message
// starts with the source line. An instruction that is not modelled throws Unsupported instead.
class KernelAborted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A kernel came to the barrier of its whole grid in a launch that has none, or freed what it may
// not.
class KernelMisuse : public KernelAborted {
 public:
  using KernelAborted::KernelAborted;
};

// A launch was given up, after a `hang` finding that says where its waves were.
class KernelHung : public KernelAborted {
 public:
  using KernelAborted::KernelAborted;
};

}  // namespace wavecheck::runtime
