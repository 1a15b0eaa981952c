#include "model/hip/failure.hpp"

#include <stdexcept>
#include <utility>

#include "model/spool/settings.hpp"

namespace wavecheck::hip {
namespace {

Error error_of(Answer answer) {
  using enum Answer;
  switch (answer) {
    case not_ready: return Error::not_ready;
    case out_of_memory: return Error::out_of_memory;
    case no_such_device: return Error::invalid_device;
    case peer_enabled: return Error::peer_access_already_enabled;
    case peer_not_enabled: return Error::peer_access_not_enabled;
    case capture_under_way: return Error::capture_implicit;
    case no_such_limit: return Error::unsupported_limit;
    case not_supported: return Error::not_supported;
    case context_in_use: return Error::context_in_use;
    case no_such_file: return Error::file_not_found;
    case other_target: return Error::no_binary_for_gpu;
    case no_such_name:
    case foreign_range: return Error::not_found;
    case no_such_variable: return Error::invalid_symbol;
    case no_such_kernel: return Error::invalid_device_function;
    case already_registered: return Error::already_registered;
    case registration_refused: return Error::not_registered;
    case graph_differs: return Error::graph_update_failure;
    case capture_failed: return Error::capture_invalidated;
    case no_such_feature:
    case past_resources:
    case foreign_pointer:
    case no_bytes:
    case range_reported: return Error::invalid_value;
  }
  throw std::logic_error("an answer has no error");
}

}  // namespace

u32 device_count() {
  static const u32 count = spool::Settings::from_environment().devices;
  return count;
}

Failure failure_of(Answer answer, std::string reason) {
  return {error_of(answer), std::move(reason), false};
}

Failure failure_of(const runtime::Refused& refusal) {
  using enum runtime::Refused::Cause;
  switch (refusal.cause) {
    case out_of_memory: return failure_of(Answer::out_of_memory);
    case already_registered: return failure_of(Answer::already_registered);
    case no_code_for_target: return failure_of(Answer::other_target, refusal.what());
    case bad_image: return {Error::invalid_image, refusal.what()};
    case bad_launch_shape: return {Error::invalid_configuration, refusal.what()};
    case bad_cluster_size: return {Error::invalid_cluster_size, refusal.what()};
    case past_launch_bounds: return {Error::launch_failure, refusal.what()};
    case bad_pointer:
    case bad_arguments:
    case out_of_resources: return {Error::invalid_value, refusal.what()};
  }
  throw std::logic_error("a refusal has no error");
}

}  // namespace wavecheck::hip
