// rocprim_driver (reduce | scan | radix_sort): compares one of rocPRIM's device-wide algorithms
// with the standard library, on sizes that take one workgroup and many.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <random>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <string>
#include <vector>

namespace {

using Values = std::vector<unsigned>;

void require(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorName(error));
  std::exit(2);
}

// Like all of rocPRIM's algorithms, this one is called twice: first for the size of its storage.
template <class Algorithm>
Values on_device(const Values& input, size_t output_count, Algorithm algorithm) {
  Values output(output_count);
  unsigned* from = nullptr;
  unsigned* to = nullptr;
  void* storage = nullptr;
  size_t storage_bytes = 0;
  require(hipMalloc(&from, input.size() * sizeof(unsigned)));
  require(hipMalloc(&to, output.size() * sizeof(unsigned)));
  require(hipMemcpy(from, input.data(), input.size() * sizeof(unsigned), hipMemcpyHostToDevice));
  require(algorithm(storage, storage_bytes, from, to, input.size()));
  require(hipMalloc(&storage, storage_bytes));
  require(algorithm(storage, storage_bytes, from, to, input.size()));
  require(hipMemcpy(output.data(), to, output.size() * sizeof(unsigned), hipMemcpyDeviceToHost));
  for (void* buffer : {static_cast<void*>(from), static_cast<void*>(to), storage})
    require(hipFree(buffer));
  return output;
}

bool agrees(const std::string& algorithm, const Values& input) {
  Values expected = input;
  if (algorithm == "reduce") {
    expected = {std::accumulate(input.begin(), input.end(), 0U)};
    return expected == on_device(input, 1, [](auto&&... all) { return rocprim::reduce(all...); });
  }
  if (algorithm == "scan") {
    std::partial_sum(input.begin(), input.end(), expected.begin());
    return expected == on_device(input, input.size(),
                                 [](auto&&... all) { return rocprim::inclusive_scan(all...); });
  }
  std::sort(expected.begin(), expected.end());
  return expected == on_device(input, input.size(),
                               [](auto&&... all) { return rocprim::radix_sort_keys(all...); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::string algorithm = argc == 2 ? argv[1] : "";
  if (algorithm != "reduce" && algorithm != "scan" && algorithm != "radix_sort") return 2;
  std::mt19937 random(1);
  for (const size_t count : {1U, 1000U, 70'001U, 1'100'000U}) {
    Values input(count);
    for (unsigned& value : input) value = static_cast<unsigned>(random());
    if (!agrees(algorithm, input)) {
      std::printf("%s of %zu values differs\n", algorithm.c_str(), count);
      return 1;
    }
  }
  return 0;
}
