// Does the step that its argument names, and then writes in a non-blocking stream to what that has
// written. Whether there is a race shows whether the host has waited.
#include <functional>
#include <map>
#include <string_view>

#include "properties/hip/kernels.hpp"

namespace {

using wavecheck::test::launch_iota;

struct Bench {
  int *device = nullptr, *spare = nullptr, *pinned = nullptr;
  int* contested = nullptr;  // at first `device`
  hipStream_t blocking = nullptr, first = nullptr, second = nullptr;
};

using Step = std::function<hipError_t(Bench&)>;

Step after_null_stream(hipError_t (*wait)(hipStream_t)) {
  return [wait](Bench& b) {
    launch_iota(b.device, 1, 1, 1);
    return wait(b.blocking);
  };
}

hipError_t query_until_ready(hipStream_t stream) {
  hipError_t answer = hipErrorNotReady;
  while (answer == hipErrorNotReady) answer = hipStreamQuery(stream);
  return answer;
}

// 5,000 slices of three rows, of four words each. The first two words of two rows are filled.
Step box_and_word(int word) {
  return [word](Bench& b) {
    b.contested = b.device + word;
    return hipMemset3DAsync({b.device, 16, 16, 3}, 1, {8, 2, 5000}, b.first);
  };
}

std::map<std::string_view, Step> steps() {
  return {
      // The launch that follows is the first, and so loads the module.
      {"load", [](Bench& b) { return hipMemsetAsync(b.device, 1, 4, b.first); }},
      {"fill", [](Bench& b) { return hipMemset(b.device, 1, 4); }},
      {"fill at an offset", [](Bench& b) { return hipMemset(b.contested = b.device + 1, 1, 4); }},
      {"fill of pinned", [](Bench& b) { return hipMemset(b.contested = b.pinned, 1, 4); }},
      {"copy in device",
       [](Bench& b) { return hipMemcpy(b.device, b.spare, 4, hipMemcpyDefault); }},
      {"copy to device",
       [](Bench& b) { return hipMemcpy(b.device, b.pinned, 4, hipMemcpyDefault); }},
      {"rows in device",
       [](Bench& b) {
         return hipMemcpy2D(b.device, 8, b.spare, 8, 4, 2, hipMemcpyDeviceToDevice);
       }},
      {"rows of no direction",
       [](Bench& b) { return hipMemcpy2D(b.device, 8, b.spare, 8, 4, 2, hipMemcpyDefault); }},
      {"async to device",
       [](Bench& b) { return hipMemcpyAsync(b.device, b.pinned, 4, hipMemcpyDefault, b.first); }},
      {"async in host",
       [](Bench& b) {
         return hipMemcpyAsync(b.contested = b.pinned, b.pinned + 1, 4, hipMemcpyDefault, b.first);
       }},
      {"synchronize another", after_null_stream(hipStreamSynchronize)},
      {"query another", after_null_stream(query_until_ready)},
      {"destroy another", after_null_stream(hipStreamDestroy)},
      {"box: first word", box_and_word(0)},
      {"box: last word", box_and_word(4999 * 12 + 5)},
      {"box: between rows", box_and_word(12 + 2)},
      {"box: between slices", box_and_word(12 + 8)},
      {"free of no pool",
       [](Bench& b) {
         launch_iota(b.device, 1, 1, 1, b.first);
         return hipFreeAsync(b.spare, b.blocking);
       }},
      {"callback",
       [](Bench& b) {
         launch_iota(b.device, 1, 1, 1, b.first);
         return hipStreamAddCallback(b.first, [](hipStream_t, hipError_t, void*) {}, nullptr, 0);
       }},
  };
}

}  // namespace

int main(int /*count*/, char** arguments) {
  Bench bench;
  if (hipMalloc(&bench.device, 1 << 20) != hipSuccess ||
      hipMalloc(&bench.spare, 16) != hipSuccess || hipHostMalloc(&bench.pinned, 16) != hipSuccess ||
      hipStreamCreate(&bench.blocking) != hipSuccess ||
      hipStreamCreateWithFlags(&bench.first, hipStreamNonBlocking) != hipSuccess ||
      hipStreamCreateWithFlags(&bench.second, hipStreamNonBlocking) != hipSuccess)
    return 1;
  bench.contested = bench.device;
  if (steps().at(arguments[1])(bench) != hipSuccess) return 1;
  launch_iota(bench.contested, 7, 1, 1, bench.second);
  return hipDeviceSynchronize();
}
