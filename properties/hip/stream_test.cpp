#include <atomic>
#include <future>
#include <thread>

#include "properties/hip/device_values.hpp"
#include "properties/hip/kernels.hpp"

// The headers declare these only for programs that are built for per-thread default streams.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" hipError_t hipStreamQuery_spt(hipStream_t);
extern "C" hipError_t hipLaunchKernel_spt(const void*, dim3, dim3, void**, size_t, hipStream_t);
// NOLINTEND(readability-identifier-naming)

namespace wavecheck::test {
namespace {

// Holds a stream up, with a callback that returns when the gate is opened.
class Gate {
 public:
  explicit Gate(hipStream_t stream) {
    const hipStreamCallback_t wait = [](hipStream_t, hipError_t, void* gate) {
      static_cast<Gate*>(gate)->opened_.get_future().wait();
    };
    REQUIRE_OK(hipStreamAddCallback(stream, wait, this, 0));
  }
  Gate(const Gate&) = delete;
  ~Gate() {
    if (!is_open_) open();
    CHECK(hipDeviceSynchronize() == hipSuccess);
  }

  void open() {
    is_open_ = true;
    opened_.set_value();
  }

 private:
  std::promise<void> opened_;
  bool is_open_ = false;
};

TEST_CASE("a stream keeps its flags and priority until it is destroyed") {
  hipStream_t stream = nullptr;
  REQUIRE_OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, -100));
  unsigned flags = 0;
  int priority = 0;
  REQUIRE_OK(hipStreamGetFlags(stream, &flags));
  REQUIRE_OK(hipStreamGetPriority(stream, &priority));
  CHECK(flags == hipStreamNonBlocking);
  CHECK(priority == -1);
  REQUIRE_OK(hipStreamDestroy(stream));
  CHECK(hipStreamSynchronize(stream) == hipErrorContextIsDestroyed);
  CHECK(hipStreamDestroy(nullptr) == hipErrorInvalidHandle);
}

TEST_CASE("a callback runs between the work before it and the work after it") {
  hipStream_t stream = nullptr;
  int* values = nullptr;
  REQUIRE_OK(hipStreamCreate(&stream));
  REQUIRE_OK(hipHostMalloc(&values, 8));
  launch_iota(values, 21, 1, 1, stream);
  const hipStreamCallback_t twice = [](hipStream_t, hipError_t, void* data) {
    static_cast<int*>(data)[1] = 2 * static_cast<int*>(data)[0];
  };
  REQUIRE_OK(hipStreamAddCallback(stream, twice, values, 0));
  launch_iota(values, 5, 1, 1, stream);
  REQUIRE_OK(hipStreamSynchronize(stream));
  CHECK(Values(values, values + 2) == Values{5, 42});
}

TEST_CASE("only events that were recorded with timing have a time") {
  hipEvent_t timed = nullptr, untimed = nullptr;
  REQUIRE_OK(hipEventCreate(&timed));
  REQUIRE_OK(hipEventCreateWithFlags(&untimed, hipEventDisableTiming));
  float milliseconds = -1;
  CHECK(hipEventElapsedTime(&milliseconds, timed, timed) == hipErrorInvalidHandle);
  REQUIRE_OK(hipEventRecord(timed, nullptr));
  REQUIRE_OK(hipEventRecord(untimed, nullptr));
  REQUIRE_OK(hipStreamWaitEvent(nullptr, untimed, 0));
  REQUIRE_OK(hipEventElapsedTime(&milliseconds, timed, timed));
  CHECK(milliseconds == 0);
  CHECK(hipEventElapsedTime(&milliseconds, timed, untimed) == hipErrorInvalidHandle);
  REQUIRE_OK(hipEventDestroy(timed));
  CHECK(hipEventQuery(timed) == hipErrorInvalidHandle);
}

TEST_CASE("a callback that waits holds up what depends on its stream, and nothing else") {
  hipStream_t held = new_stream(), follower = new_stream(hipStreamNonBlocking), free = new_stream();
  hipEvent_t event = new_event();
  int* values = pinned_zeros(4);
  Gate gate(held);
  launch_iota(values, 1, 1, 2, held);
  REQUIRE_OK(hipEventRecord(event, held));
  REQUIRE_OK(hipStreamWaitEvent(follower, event, 0));
  REQUIRE_OK(hipMemcpyAsync(values + 2, values + 1, 4, hipMemcpyDefault, follower));
  launch_iota(values + 3, 9, 1, 1, free);
  REQUIRE_OK(hipStreamSynchronize(free));

  CHECK(Values(values, values + 4) == Values{0, 0, 0, 9});
  for (hipStream_t stream : {held, follower, hipStream_t{}})
    CHECK(hipStreamQuery(stream) == hipErrorNotReady);
  CHECK(hipEventQuery(event) == hipErrorNotReady);
  float milliseconds = 0;
  CHECK(hipEventElapsedTime(&milliseconds, event, event) == hipErrorNotReady);
  CHECK(hipGetLastError() == hipSuccess);

  gate.open();
  REQUIRE_OK(hipStreamSynchronize(follower));
  CHECK(Values(values, values + 4) == Values{1, 2, 2, 9});
}

TEST_CASE("a thread that waits for a stream lets other threads call HIP") {
  hipStream_t held = new_stream(hipStreamNonBlocking);
  int* values = pinned_zeros(2);
  Gate gate(held);
  launch_iota(values, 1, 1, 1, held);
  auto waiter =
      std::async(std::launch::async, GENERATE(&hipStreamSynchronize, &hipStreamDestroy), held);
  CHECK(waiter.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout);
  launch_iota(values + 1, 2, 1, 1);
  REQUIRE_OK(hipStreamSynchronize(nullptr));
  gate.open();
  REQUIRE_OK(waiter.get());
  CHECK(Values(values, values + 2) == Values{1, 2});
}

TEST_CASE("memory is freed in its stream's order") {
  hipStream_t stream = new_stream();
  int* result = pinned_zeros(1);
  int* values = nullptr;
  Gate gate(stream);
  REQUIRE_OK(hipMallocAsync(reinterpret_cast<void**>(&values), 4, stream));
  launch_iota(values, 8, 1, 1, stream);
  REQUIRE_OK(hipMemcpyAsync(result, values, 4, hipMemcpyDefault, stream));
  REQUIRE_OK(hipFreeAsync(values, stream));
  CHECK(hipFreeAsync(values, stream) == hipErrorInvalidValue);
  gate.open();
  REQUIRE_OK(hipStreamSynchronize(stream));
  CHECK(*result == 8);
}

TEST_CASE("a stream waits for a value from another stream or from the host") {
  // Each test fails for 4 and holds for 3, in the low four bits.
  const auto [test, value] = GENERATE(table<unsigned, unsigned>(
      {{hipStreamWaitValueEq, 3}, {hipStreamWaitValueAnd, 1}, {hipStreamWaitValueNor, 0xb}}));
  hipStream_t waiter = new_stream(), writer = new_stream();
  int* values = pinned_zeros(2);
  values[0] = 4;
  REQUIRE_OK(hipStreamWaitValue32(waiter, values, value, test, 0xf));
  launch_iota(values + 1, 7, 1, 1, waiter);
  CHECK(hipStreamQuery(waiter) == hipErrorNotReady);
  CHECK(values[1] == 0);
  if (GENERATE(true, false)) {
    REQUIRE_OK(hipStreamWriteValue32(writer, values, 0x73, 0));
  } else {
    std::atomic_ref<int>(values[0]).store(0x73);
  }
  REQUIRE_OK(hipStreamSynchronize(waiter));
  CHECK(values[1] == 7);
  CHECK(hipStreamWaitValue32(waiter, values + 2, 0, test, 1) == hipErrorInvalidValue);
}

TEST_CASE("the host can write a signal, which has eight bytes") {
  void* signal = nullptr;
  CHECK(hipExtMallocWithFlags(&signal, 4, hipMallocSignalMemory) == hipErrorInvalidValue);
  REQUIRE_OK(hipExtMallocWithFlags(&signal, 8, hipMallocSignalMemory));
  const std::atomic_ref value(*static_cast<std::uint64_t*>(signal));
  value = 5;
  REQUIRE_OK(hipStreamWaitValue64(nullptr, signal, 1ULL << 32, hipStreamWaitValueGte, ~0ULL));
  CHECK(hipStreamQuery(nullptr) == hipErrorNotReady);
  value = 3ULL << 32;
  REQUIRE_OK(hipFree(signal));
}

TEST_CASE("with per-thread default streams, the null stream is each thread's own") {
  int* values = pinned_zeros(1);
  int first = 6;
  void* arguments[] = {static_cast<void*>(&values), &first};
  Gate gate(hipStreamPerThread);
  REQUIRE_OK(hipLaunchKernel_spt(iota_kernel(), 1, 1, arguments, 0, nullptr));
  CHECK(hipStreamQuery_spt(nullptr) == hipErrorNotReady);
  CHECK(std::async(std::launch::async, hipStreamQuery_spt, nullptr).get() == hipSuccess);
  CHECK(*values == 0);
  gate.open();
  REQUIRE_OK(hipStreamSynchronize(hipStreamPerThread));
  CHECK(*values == 6);
}

TEST_CASE("a stream's mask of compute units is cut to those that exist") {
  hipStream_t stream = nullptr;
  std::vector<std::uint32_t> mask(10, 0xff00'00ff);
  REQUIRE_OK(hipExtStreamCreateWithCUMask(&stream, 10, mask.data()));
  REQUIRE_OK(hipExtStreamGetCUMask(stream, 10, mask.data()));
  CHECK(mask[8] == 0xff00'00ff);
  CHECK(mask[9] == 0xff);  // of 304
  CHECK(hipExtStreamGetCUMask(stream, 9, mask.data()) == hipErrorInvalidValue);
}

TEST_CASE("flags of an event that contradict each other are refused") {
  hipEvent_t event = nullptr;
  CHECK(hipEventCreateWithFlags(&event, hipEventInterprocess) == hipErrorInvalidValue);
  CHECK(hipEventCreateWithFlags(&event, hipEventReleaseToDevice | hipEventReleaseToSystem) ==
        hipErrorInvalidValue);
}

}  // namespace
}  // namespace wavecheck::test
