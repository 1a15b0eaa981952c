#include <numeric>

#include "properties/hip/device_values.hpp"
#include "properties/hip/kernels.hpp"

namespace wavecheck::test {
namespace {

TEST_CASE("copies and memsets move exactly the bytes asked for") {
  const DeviceValues source({1, 2, 3, 4});
  const DeviceValues target({9, 9, 9, 9, 9, 9});
  REQUIRE_OK(hipMemcpyAsync(target.data + 1, source.data + 2, 8, hipMemcpyDefault, nullptr));
  REQUIRE_OK(hipMemset(target.data + 3, 0x101, 2));
  REQUIRE_OK(hipMemsetD16(target.data + 4, 0x0102, 2));
  REQUIRE_OK(hipMemsetD32Async(target.data + 5, -7, 1, hipStreamPerThread));
  CHECK(target.read() == Values{9, 3, 4, 0x0101, 0x01020102, -7});
}

TEST_CASE("bad memory calls get HIP's errors") {
  int on_host = 0;
  void* memory = &on_host;
  CHECK(hipMalloc(&memory, size_t{1} << 60) == hipErrorOutOfMemory);
  CHECK(hipMalloc(&memory, SIZE_MAX) == hipErrorOutOfMemory);
  CHECK(hipHostMalloc(&memory, size_t{1} << 40) == hipErrorOutOfMemory);
  CHECK(hipMallocManaged(&memory, size_t{1} << 40) == hipErrorOutOfMemory);
  CHECK(hipMallocAsync(&memory, size_t{1} << 40, nullptr) == hipErrorOutOfMemory);
  CHECK(hipHostMalloc(&memory, 4, hipHostMallocCoherent | hipHostMallocNonCoherent) ==
        hipErrorInvalidValue);
  CHECK(hipMallocManaged(&memory, 0) == hipErrorInvalidValue);
  CHECK(hipHostRegister(Values(1).data(), size_t{1} << 36, 0) == hipErrorInvalidValue);
  CHECK(hipMalloc(nullptr, 4) == hipErrorInvalidValue);
  REQUIRE_OK(hipMalloc(&memory, 0));
  CHECK(memory == nullptr);
  REQUIRE_OK(hipFree(nullptr));
  CHECK(hipFree(&on_host) == hipErrorInvalidValue);
  CHECK(hipMemset(&on_host, 0, 4) == hipErrorInvalidValue);
  CHECK(hipMemcpy(nullptr, &on_host, 4, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  CHECK(hipMemcpy(&on_host, &on_host, 4, static_cast<hipMemcpyKind>(7)) ==
        hipErrorInvalidMemcpyDirection);
  size_t pitch = 0;
  CHECK(hipMallocPitch(&memory, &pitch, size_t{1} << 40, size_t{1} << 40) == hipErrorOutOfMemory);

  REQUIRE_OK(hipMalloc(&memory, 4));
  REQUIRE_OK(hipFree(memory));
  CHECK(hipFree(memory) == hipErrorInvalidValue);
}

TEST_CASE("free memory falls by what is allocated, and a reset gives it back") {
  const auto free_bytes = [] {
    size_t left = 0, total = 0;
    REQUIRE_OK(hipMemGetInfo(&left, &total));
    return left;
  };
  const size_t before = free_bytes();
  void* memory = nullptr;
  REQUIRE_OK(hipMallocAsync(&memory, size_t{8} << 30, nullptr));
  CHECK(before - free_bytes() == size_t{8} << 30);
  REQUIRE_OK(hipDeviceReset());
  CHECK(free_bytes() >= before);
  CHECK(hipFreeAsync(memory, nullptr) == hipErrorInvalidValue);
}

TEST_CASE("kernels write to pinned, managed and registered memory") {
  int* pinned = nullptr;
  int* managed = nullptr;
  Values own(4);
  REQUIRE_OK(hipHostMalloc(&pinned, 16, hipHostMallocMapped));
  REQUIRE_OK(hipMallocManaged(&managed, 16));
  REQUIRE_OK(hipHostRegister(own.data(), 16, hipExtHostRegisterCoarseGrained));
  CHECK(hipHostRegister(own.data() + 1, 4, 0) == hipErrorHostMemoryAlreadyRegistered);
  REQUIRE_OK(hipMemPrefetchAsync(managed, 16, 0, nullptr));
  CHECK(hipMemAdvise(pinned, 16, hipMemAdviseSetReadMostly, 0) == hipErrorInvalidValue);
  CHECK(hipMemAdvise(managed, 17, hipMemAdviseSetReadMostly, 0) == hipErrorInvalidValue);

  for (int* memory : {pinned, managed, own.data()}) {
    void* on_device = nullptr;
    REQUIRE_OK(hipHostGetDevicePointer(&on_device, memory, 0));
    launch_iota(static_cast<int*>(on_device), 5, 1, 4);
    REQUIRE_OK(hipDeviceSynchronize());
    CHECK(Values(memory, memory + 4) == Values{5, 6, 7, 8});
    hipPointerAttribute_t attributes{};
    REQUIRE_OK(hipPointerGetAttributes(&attributes, memory + 1));
    CHECK(attributes.hostPointer == memory + 1);
    CHECK(attributes.isManaged == int{memory == managed});
  }
  unsigned flags = 0;
  REQUIRE_OK(hipHostGetFlags(&flags, pinned));
  CHECK(flags == hipHostMallocMapped);

  CHECK(hipFree(own.data()) == hipErrorInvalidValue);
  REQUIRE_OK(hipHostUnregister(own.data()));
  CHECK(hipHostUnregister(own.data()) == hipErrorHostMemoryNotRegistered);
  REQUIRE_OK(hipHostFree(pinned));
  REQUIRE_OK(hipFree(managed));
}

TEST_CASE("a pointer into device memory leads back to its allocation") {
  const DeviceValues values({1, 2, 3});
  void* start = nullptr;
  size_t bytes = 0;
  REQUIRE_OK(hipMemGetAddressRange(&start, &bytes, values.data + 2));
  CHECK(start == values.data);
  CHECK(bytes == 12);
  hipMemoryType type{};
  REQUIRE_OK(hipPointerGetAttribute(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, values.data + 1));
  CHECK(type == hipMemoryTypeDevice);
}

TEST_CASE("2D copies and memsets follow the pitch") {
  const Values rows{1, 2, 3, 4, 5, 6};
  void* plane = nullptr;
  size_t pitch = 0;
  REQUIRE_OK(hipMallocPitch(&plane, &pitch, 12, 2));
  CHECK(pitch == 256);
  REQUIRE_OK(hipMemcpy2D(plane, pitch, rows.data(), 12, 12, 2, hipMemcpyHostToDevice));
  REQUIRE_OK(hipMemset2D(plane, pitch, 0, 4, 2));
  Values back(8, -1);
  REQUIRE_OK(hipMemcpy2D(back.data(), 16, plane, pitch, 12, 2, hipMemcpyDeviceToHost));
  CHECK(back == Values{0, 2, 3, -1, 0, 5, 6, -1});
  CHECK(hipMemcpy2D(back.data(), 8, plane, pitch, 12, 2, hipMemcpyDeviceToHost) ==
        hipErrorInvalidPitchValue);

  Values corner(2);
  const hip_Memcpy2D copy{.srcXInBytes = 4,
                          .srcY = 1,
                          .srcMemoryType = hipMemoryTypeDevice,
                          .srcDevice = plane,
                          .srcPitch = pitch,
                          .dstMemoryType = hipMemoryTypeHost,
                          .dstHost = corner.data(),
                          .dstPitch = 8,
                          .WidthInBytes = 8,
                          .Height = 1};
  REQUIRE_OK(hipMemcpyParam2D(&copy));
  CHECK(corner == Values{5, 6});
  REQUIRE_OK(hipFree(plane));
}

TEST_CASE("3D copies and memsets follow the pitch and the slice height") {
  Values cube(27);
  std::iota(cube.begin(), cube.end(), 0);
  hipPitchedPtr volume{};
  REQUIRE_OK(hipMalloc3D(&volume, {12, 3, 3}));
  const hipMemcpy3DParms in{.srcPtr = {cube.data(), 12, 12, 3},
                            .dstPtr = volume,
                            .extent = {12, 3, 3},
                            .kind = hipMemcpyHostToDevice};
  REQUIRE_OK(hipMemcpy3D(&in));
  REQUIRE_OK(hipMemset3D(volume, 0, {8, 2, 2}));

  Values corner(8);
  const HIP_MEMCPY3D out{.srcXInBytes = 4,
                         .srcY = 1,
                         .srcZ = 1,
                         .srcMemoryType = hipMemoryTypeDevice,
                         .srcDevice = volume.ptr,
                         .srcPitch = 256,
                         .srcHeight = 3,
                         .dstMemoryType = hipMemoryTypeHost,
                         .dstHost = corner.data(),
                         .dstPitch = 8,
                         .dstHeight = 2,
                         .WidthInBytes = 8,
                         .Height = 2,
                         .Depth = 2};
  REQUIRE_OK(hipDrvMemcpy3D(&out));
  CHECK(corner == Values{0, 14, 16, 17, 22, 23, 25, 26});
  REQUIRE_OK(hipFree(volume.ptr));
}

TEST_CASE("device and managed variables are shared with kernels") {
  const int replacement = 30;
  REQUIRE_OK(hipMemcpyToSymbol(table_symbol(), &replacement, 4, 8));
  CHECK(managed_total() == 1000);
  managed_total() = 2000;
  launch_sum_table();
  REQUIRE_OK(hipDeviceSynchronize());
  CHECK(managed_total() == 2037);

  Values table(4);
  REQUIRE_OK(hipMemcpyFromSymbol(table.data(), table_symbol(), 16));
  CHECK(table == Values{2, 4, 60, 8});
  size_t bytes = 0;
  REQUIRE_OK(hipGetSymbolSize(&bytes, table_symbol()));
  CHECK(bytes == 16);
  CHECK(hipGetSymbolSize(&bytes, static_cast<const void*>(&bytes)) == hipErrorInvalidSymbol);

  REQUIRE_OK(hipDeviceReset());
  REQUIRE_OK(hipMemcpyFromSymbol(table.data(), table_symbol(), 16));
  CHECK(table == Values{1, 2, 3, 4});
}

TEST_CASE("a pool counts what is used, and keeps what is freed up to its threshold") {
  hipMemPoolProps properties{};
  properties.allocType = hipMemAllocationTypePinned;
  properties.location.type = hipMemLocationTypeDevice;
  hipMemPool_t pool = nullptr;
  REQUIRE_OK(hipMemPoolCreate(&pool, &properties));
  const auto count = [&](hipMemPoolAttr attribute) {
    std::uint64_t bytes = 0;
    REQUIRE_OK(hipMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
  };
  std::uint64_t threshold = 250;
  REQUIRE_OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &threshold));
  CHECK(hipMemPoolSetAttribute(pool, hipMemPoolAttrUsedMemHigh, &threshold) ==
        hipErrorInvalidValue);

  void *kept = nullptr, *freed = nullptr;
  REQUIRE_OK(hipMallocFromPoolAsync(&kept, 100, pool, nullptr));
  REQUIRE_OK(hipDeviceSetMemPool(0, pool));
  REQUIRE_OK(hipMallocAsync(&freed, 200, nullptr));
  REQUIRE_OK(hipFreeAsync(freed, nullptr));
  CHECK(count(hipMemPoolAttrUsedMemCurrent) == 100);
  CHECK(count(hipMemPoolAttrUsedMemHigh) == 300);
  CHECK(count(hipMemPoolAttrReservedMemCurrent) == 300);
  REQUIRE_OK(hipStreamSynchronize(nullptr));
  CHECK(count(hipMemPoolAttrReservedMemCurrent) == 250);
  REQUIRE_OK(hipMemPoolTrimTo(pool, 0));
  CHECK(count(hipMemPoolAttrReservedMemCurrent) == 100);

  REQUIRE_OK(hipMemPoolDestroy(pool));
  REQUIRE_OK(hipFree(kept));
  REQUIRE_OK(hipDeviceGetMemPool(&pool, 0));
  CHECK(hipMemPoolDestroy(pool) == hipErrorInvalidValue);  // the default one
}

TEST_CASE("among several attributes, one that the memory lacks is null") {
  const DeviceValues values({1});
  hipPointer_attribute attributes[] = {HIP_POINTER_ATTRIBUTE_HOST_POINTER,
                                       HIP_POINTER_ATTRIBUTE_DEVICE_POINTER};
  void *on_host = values.data, *on_device = nullptr;
  void* results[] = {static_cast<void*>(&on_host), static_cast<void*>(&on_device)};
  REQUIRE_OK(hipDrvPointerGetAttributes(2, attributes, results, values.data));
  CHECK(on_host == nullptr);
  CHECK(on_device == values.data);
}

TEST_CASE("advice holds for whole pages, and a range has what all of its pages have") {
  constexpr size_t kPage = 4096;
  char* memory = nullptr;
  REQUIRE_OK(hipMallocManaged(&memory, 4 * kPage));
  char* const page = memory + (kPage - reinterpret_cast<size_t>(memory) % kPage) % kPage;
  const auto get = [&](hipMemRangeAttribute attribute, size_t pages) {
    int value = 99;
    REQUIRE_OK(hipMemRangeGetAttribute(&value, sizeof value, attribute, page, pages * kPage));
    return value;
  };
  REQUIRE_OK(hipMemAdvise(page, kPage + 1, hipMemAdviseSetReadMostly, 0));
  CHECK(get(hipMemRangeAttributeReadMostly, 2) == 1);
  CHECK(get(hipMemRangeAttributeReadMostly, 3) == 0);
  REQUIRE_OK(hipMemAdvise(page + kPage, 1, hipMemAdviseUnsetReadMostly, 0));
  CHECK(get(hipMemRangeAttributeReadMostly, 1) == 1);
  CHECK(get(hipMemRangeAttributeReadMostly, 2) == 0);
  REQUIRE_OK(hipMemPrefetchAsync(page, 1, hipCpuDeviceId, nullptr));
  CHECK(get(hipMemRangeAttributeLastPrefetchLocation, 1) == hipCpuDeviceId);
  CHECK(get(hipMemRangeAttributePreferredLocation, 1) == hipInvalidDeviceId);
  REQUIRE_OK(hipMemAdvise(page, 1, hipMemAdviseSetAccessedBy, 0));
  CHECK(get(hipMemRangeAttributeAccessedBy, 1) == 0);
  CHECK(hipMemAdvise(page, 1, hipMemAdviseSetAccessedBy, 1) == hipErrorInvalidDevice);
  REQUIRE_OK(hipFree(memory));
}

TEST_CASE("a box that would wrap into the next row or slice is not copied") {
  const DeviceValues source(Values(8, 1)), target(Values(8));
  hipMemcpy3DParms copy{};
  copy.srcPtr = {source.data, 8, 8, 2};
  copy.dstPtr = {target.data, 8, 8, 2};
  copy.extent = {8, 1, 2};
  copy.dstPos = GENERATE(hipPos{4, 0, 0}, hipPos{0, 2, 0}, hipPos{0, 0, size_t{1} << 60});
  copy.kind = hipMemcpyDeviceToDevice;
  CHECK(hipMemcpy3D(&copy) == hipErrorInvalidValue);
  CHECK(target.read() == Values(8));
  int value = 0;
  CHECK(hipMemcpyToSymbol(table_symbol(), &value, 4, 0, hipMemcpyDeviceToHost) ==
        hipErrorInvalidMemcpyDirection);
}

}  // namespace
}  // namespace wavecheck::test
