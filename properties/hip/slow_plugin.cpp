// A library that calls HIP late in its start-up, for all of which the loader holds its lock.
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <tuple>

namespace {

[[gnu::constructor]] void start_slowly() {
  usleep(300'000);
  std::ignore = hipSetDevice(0);
}

}  // namespace
