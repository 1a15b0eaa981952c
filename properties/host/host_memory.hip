#include <algorithm>
#include <vector>

#include "properties/host/scenes.hpp"

__global__ void fill(int* out, int value) {
  out[threadIdx.x] = value;  // aliases_race past_mapping unmapped read_only unmap_races graph_freed
}

__global__ void sum_fours(const int* in, int* out) {
  const int4 four = *reinterpret_cast<const int4*>(in + 4 * threadIdx.x);
  out[threadIdx.x] = four.x + four.y + four.z + four.w;  // mapping_unwritten managed_tail
}

struct Padded {
  double value;
  int count;
};

__global__ void copy_padded(const Padded* in, Padded* out) { out[threadIdx.x] = in[threadIdx.x]; }

constexpr size_t kGranule = 4096;
constexpr int kInts = kGranule / sizeof(int);

hipMemGenericAllocationHandle_t create() {
  hipMemAllocationProp properties{};
  properties.type = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  size_t granule = 0;
  OK(hipMemGetAllocationGranularity(&granule, &properties, hipMemAllocationGranularityMinimum));
  EXPECT(granule == kGranule);
  hipMemGenericAllocationHandle_t handle;
  OK(hipMemCreate(&handle, kGranule, &properties, 0));
  return handle;
}

int* reserve() {
  constexpr size_t kAlignment = size_t{1} << 21;
  void* start;
  OK(hipMemAddressReserve(&start, size_t{32} << 30, kAlignment, nullptr, 0));
  EXPECT(reinterpret_cast<size_t>(start) % kAlignment == 0);
  return static_cast<int*>(start);
}

int* map(int* place, hipMemGenericAllocationHandle_t handle,
         hipMemAccessFlags flags = hipMemAccessFlagsProtReadWrite) {
  OK(hipMemMap(place, kGranule, 0, handle, 0));
  const hipMemAccessDesc access{{hipMemLocationTypeDevice, 0}, flags};
  OK(hipMemSetAccess(place, kGranule, &access, 1));
  return place;
}

int read(const int* place) {
  int value = 0;
  OK(hipMemcpy(&value, place, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

// As llama.cpp's pool grows, and as PyTorch moves a segment.
SCENE(ok_growing_pool) {
  size_t free_before, free_after, total;
  OK(hipMemGetInfo(&free_before, &total));
  int* pool = reserve();
  for (int i = 0; i < 3; ++i) {
    const auto handle = create();
    map(pool + i * kInts, handle);
    OK(hipMemRelease(handle));
  }
  const std::vector<int> ones(2 * kInts, 1);
  OK(hipMemcpy(pool, ones.data(), 2 * kGranule, hipMemcpyHostToDevice));
  sum_fours<<<1, 64>>>(pool + kInts - 6, pool + 2 * kInts);  // one lane is in two mappings
  EXPECT(read(pool + 2 * kInts + 1) == 4);

  void* start;
  size_t bytes;
  OK(hipMemGetAddressRange(&start, &bytes, pool + kInts + 1));
  EXPECT(start == pool + kInts && bytes == kGranule);
  hipMemGenericAllocationHandle_t last;
  OK(hipMemRetainAllocationHandle(&last, pool + 2 * kInts));
  OK(hipMemUnmap(pool, 3 * kGranule));
  sum_fours<<<1, 1>>>(map(pool, last), pool + 100);
  EXPECT(read(pool + 100) == 16);
  OK(hipMemUnmap(pool, kGranule));
  OK(hipMemRelease(last));
  OK(hipMemAddressFree(pool, size_t{32} << 30));
  OK(hipMemGetInfo(&free_after, &total));
  EXPECT(free_after == free_before);
}

SCENE(ok_ring_of_two_mappings) {
  const auto handle = create();
  int* ring = map(reserve(), handle);
  map(ring + kInts, handle);
  fill<<<1, 64>>>(ring + kInts - 32, 5);
  sum_fours<<<1, 1>>>(ring, ring + 100);
  EXPECT(read(ring + kInts + 100) == 20);
}

SCENE(aliases_race) {
  const auto handle = create();
  int *first = map(reserve(), handle), *second = map(reserve(), handle);
  fill<<<1, 64, 0, new_stream()>>>(first, 1);
  OK(hipMemsetAsync(second, 0, 16, new_stream()));  // aliases_race
}

SCENE(past_mapping) { fill<<<1, 64>>>(map(reserve(), create()) + kInts - 63, 1); }

SCENE(read_only) { fill<<<1, 64>>>(map(reserve(), create(), hipMemAccessFlagsProtRead), 1); }

SCENE(unmapped) {
  int* place = map(reserve(), create());
  OK(hipMemUnmap(place, kGranule));
  fill<<<1, 64>>>(place, 1);
}

SCENE(unmap_races) {
  int* place = map(reserve(), create());
  fill<<<1, 64, 0, new_stream()>>>(place, 1);
  OK(hipMemUnmap(place, kGranule));  // unmap_races
}

SCENE(mapping_unwritten) {
  int* place = map(reserve(), create());
  fill<<<1, 64>>>(place, 1);
  OK(hipMemUnmap(place, kGranule));
  sum_fours<<<1, 1>>>(map(place, create()), place + 100);
  sink = read(place + 100);
}

SCENE(graph_freed) {
  const hipStream_t stream = new_stream();
  int* scratch;
  hipGraph_t graph;
  hipGraphExec_t replay;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync(&scratch, kBytes, stream));
  OK(hipMemsetAsync(scratch, 0, kBytes, stream));
  OK(hipFreeAsync(scratch, stream));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 2; ++i) OK(hipGraphLaunch(replay, stream));
  fill<<<1, 64, 0, stream>>>(scratch, 1);
}

SCENE(managed_tail) {
  int *in, *out;
  OK(hipMallocManaged(&in, kBytes));
  OK(hipMallocManaged(&out, kBytes));
  std::fill_n(in, kCount - 1, 1);
  sum_fours<<<1, kCount / 4>>>(in, out);
  OK(hipDeviceSynchronize());
}

SCENE(ok_managed) {
  Padded* padded;
  int *values, *device;
  OK(hipMallocManaged(&padded, 128 * sizeof(Padded)));
  OK(hipMallocManaged(&values, kBytes));
  OK(hipMalloc(&device, kBytes));
  for (int i = 0; i < 64; ++i) padded[i].value = padded[i].count = i;
  copy_padded<<<1, 64>>>(padded, padded + 64);
  std::fill_n(values, kCount, 0);
  OK(hipMemcpy(device, values, kBytes, hipMemcpyDefault));
  sum_fours<<<1, kCount / 4>>>(device, values);
  OK(hipDeviceSynchronize());
  EXPECT(padded[127].count == 63 && values[0] == 0);
}

__device__ int variable;

SCENE(variable_from_host) {
  void* address;
  OK(hipGetSymbolAddress(&address, HIP_SYMBOL(variable)));
  *static_cast<volatile int*>(address) = 1;  // variable_from_host
}

SCENE(device_memory_in_library) {
  std::vector<int> values(kCount);
  int* device;
  OK(hipMalloc(&device, kBytes));
  sink = kBytes;
  __builtin_memcpy(values.data(), device + 3, sink / 2);  // device_memory_in_library
  sink = values[1];
}

int main(int count, char** arguments) { return play(count, arguments); }
