// Launches to save. The first argument chooses one.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <vector>

#include "include/wavecheck/annotate.h"

namespace {

void check(hipError_t error) {
  if (error == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorString(error));
  std::exit(2);
}

// It holds 1, 2, 3 and so on.
template <class Number>
Number* counting(std::size_t count) {
  std::vector<Number> values(count);
  std::iota(values.begin(), values.end(), Number{1});
  Number* buffer = nullptr;
  check(hipMalloc(&buffer, count * sizeof(Number)));
  check(hipMemcpy(buffer, values.data(), count * sizeof(Number), hipMemcpyHostToDevice));
  return buffer;
}

// Three pages of addresses, of which the first two are mapped: to one backing, or to two.
int* mapped_pages(bool are_aliases) {
  constexpr std::size_t kPage = 4096;
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location = {hipMemLocationTypeDevice, 0};
  void* start = nullptr;
  check(hipMemAddressReserve(&start, 3 * kPage, 0, nullptr, 0));
  hipMemGenericAllocationHandle_t backing{};
  for (std::size_t page = 0; page < 2; ++page) {
    if (page == 0 || !are_aliases) check(hipMemCreate(&backing, kPage, &properties, 0));
    check(hipMemMap(static_cast<char*>(start) + page * kPage, kPage, 0, backing, 0));
  }
  const hipMemAccessDesc access{properties.location, hipMemAccessFlagsProtReadWrite};
  check(hipMemSetAccess(start, 2 * kPage, &access, 1));
  check(hipMemset(start, 0, 2 * kPage));
  return static_cast<int*>(start);
}

}  // namespace

extern "C" __global__ void first_lanes(int* to) {
  __shared__ int partial[2];
  if (threadIdx.x % 64 == 0) partial[threadIdx.x / 64] = static_cast<int>(threadIdx.x);  // share
  __syncthreads();
  const int sum = partial[0] + partial[1];      // add
  if (threadIdx.x < 64) to[threadIdx.x] = sum;  // store
}

// Each eight lanes add up their elements.
extern "C" __global__ void sum_of_eight(const float* from, float* to) {
  float sum = from[threadIdx.x];                                         // load
  for (int step = 1; step < 8; step *= 2) sum += __shfl_xor(sum, step);  // shuffle
  to[threadIdx.x] = sum;
}

extern "C" __global__ void accumulate(const double* from, double* total) {
  if (threadIdx.x == 0) atomicAdd(total, from[blockIdx.x]);  // atomic
}

extern "C" __global__ void exponentials(float* values) {
  values[threadIdx.x] = __expf(values[threadIdx.x] / 64);  // exponential
}

// The first difference nearly cancels.
extern "C" __global__ void differences(float* values) {
  values[threadIdx.x] = __expf(values[threadIdx.x] / 64) - 1.0157F;
}

extern "C" __global__ void overrun(int* to) {
  to[threadIdx.x] = 1;  // overrun
}

extern "C" __global__ void aborts(int* to) {
  if (to[0] == 1) __builtin_trap();  // trap
}

struct Tables {
  int scale;
  const int* const* rows;
  int* to;
};

__device__ int bias;

// Its input lies behind a table of pointers, and in a variable.
extern "C" __global__ void gather(Tables tables) {
  tables.to[threadIdx.x] = tables.scale * tables.rows[threadIdx.x % 2][threadIdx.x] + bias;
  __syncthreads();
  if (threadIdx.x == 0) bias = 0;
}

extern "C" __global__ void far_apart(char* bytes) { bytes[std::size_t{threadIdx.x} << 30] = 7; }

extern "C" __global__ void transpose(const float* from, float* to) {
  __shared__ float tile[32][32];
  for (unsigned row = threadIdx.y; row < 32; row += blockDim.y)
    tile[row][threadIdx.x] = from[row * 32 + threadIdx.x];
  __syncthreads();
#pragma nounroll
  for (unsigned row = threadIdx.y; row < 32; row += blockDim.y)
    to[row * 64 + blockIdx.x * 32 + threadIdx.x] = tile[threadIdx.x][row];  // column
}

// A store of several narrow elements.
template <class Narrow>
__global__ void narrow(const float* from, Narrow* to) {
  using Four = Narrow __attribute__((ext_vector_type(4)));
  const float x = from[threadIdx.x];
  reinterpret_cast<Four*>(to)[threadIdx.x] =
      Four{Narrow(x), Narrow(x * 3), Narrow(x * 5), Narrow(x * 7)};
}

// Its result is the order in which the waves ran.
extern "C" __global__ void tickets(int* counter, int* to) {
  if (threadIdx.x % 32 == 0)
    to[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = atomicAdd(counter, 1);
}

int main(int, char** argv) {
  const std::string_view name = argv[1];
  if (name == "first_lanes") first_lanes<<<1, 128>>>(counting<int>(64));
  if (name == "sum_of_eight" || name == "exponentials") {
    auto* from = counting<float>(32);
    if (name == "exponentials") exponentials<<<1, 32>>>(from);
    if (name == "sum_of_eight") sum_of_eight<<<1, 32>>>(from, counting<float>(32));
  }
  if (name == "accumulate") accumulate<<<3, 32>>>(counting<double>(3), counting<double>(1));
  if (name == "fp16")
    narrow<<<1, 32>>>(counting<float>(32), reinterpret_cast<_Float16*>(counting<double>(32)));
  if (name == "bf16")
    narrow<<<1, 32>>>(counting<float>(32), reinterpret_cast<__bf16*>(counting<double>(32)));
  if (name == "overrun") overrun<<<1, 32>>>(counting<int>(31));
  if (name == "aborts") aborts<<<1, 32>>>(counting<int>(1));
  if (name == "transpose")
    transpose<<<2, dim3(32, 4)>>>(counting<float>(1024), counting<float>(2048));
  if (name == "freed") {
    int* to = counting<int>(32);
    check(hipFree(to));
    overrun<<<1, 32>>>(to);
  }
  if (name == "unwritten") {
    float* from = nullptr;
    check(hipMalloc(&from, 32 * sizeof(float)));
    sum_of_eight<<<1, 32>>>(from, counting<float>(32));
  }
  if (name == "gather") {
    const int* rows[] = {counting<int>(32), counting<int>(32)};
    const int** table = nullptr;
    check(hipMalloc(&table, sizeof rows));
    check(hipMemcpy(static_cast<void*>(table), static_cast<void*>(rows), sizeof rows,
                    hipMemcpyHostToDevice));
    const int hundred = 100;
    check(hipMemcpyToSymbol(bias, &hundred, sizeof hundred));
    counting<int>(8);  // which the kernel cannot reach
    gather<<<1, 32>>>({3, table, counting<int>(32)});
  }
  if (name == "mapped") overrun<<<1, 32>>>(mapped_pages(false) + 1008);
  if (name == "unmapped") overrun<<<1, 32>>>(mapped_pages(false) + 2032);
  if (name == "aliased") overrun<<<1, 32>>>(mapped_pages(true));
  if (name == "managed" || name == "managed_unwritten") {
    float* from = nullptr;
    check(hipMallocManaged(&from, 32 * sizeof(float)));
    std::iota(from, from + (name == "managed" ? 32 : 31), 1.0F);
    sum_of_eight<<<1, 32>>>(from, counting<float>(32));
  }
  if (name == "pooled" || name == "partly_written") {
    int* pool = nullptr;
    check(hipMalloc(&pool, 1024));
    if (name == "pooled") wavecheck_carve(pool + 64, 32 * sizeof(int), "block");
    overrun<<<1, 32>>>(pool + 64);
  }
  if (name == "unwritten_to_unwritten") {
    float* values = nullptr;
    check(hipMalloc(&values, 64 * sizeof(float)));
    sum_of_eight<<<1, 32>>>(values, values + 32);
  }
  if (name == "differences") differences<<<1, 32>>>(counting<float>(32));
  if (name == "like_a_pointer") {
    auto* data = counting<unsigned long long>(64);
    const auto* inside = data + 1;
    check(hipMemcpy(data, static_cast<const void*>(&inside), sizeof(void*), hipMemcpyHostToDevice));
    sum_of_eight<<<1, 32>>>(reinterpret_cast<float*>(data), counting<float>(32));
  }
  if (name == "far_apart") {
    char* bytes = nullptr;
    check(hipMalloc(&bytes, std::size_t{8} << 30));
    far_apart<<<1, 8>>>(bytes);
  }
  if (name == "many") {
    int *counter = counting<int>(1), *to = counting<int>(64);
    for (int i = 0; i < 3; ++i) {
      tickets<<<8, 256>>>(counter, to);
      first_lanes<<<1, 128>>>(to);
    }
  }
  check(hipGetLastError());
  check(hipDeviceSynchronize());
}
