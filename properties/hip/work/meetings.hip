// Kernels that wait for the host, or for work in other streams.
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "properties/hip/work/scenes.hpp"

namespace scene {
namespace {

constexpr int kRounds = 50;

__global__ void count_while_waiting(int* words) {
  int polls = 0;
  while (acquire(words + kFlag) == 0) ++polls;
  words[kResult] = polls;
}

// It reads the flags in turn at one instruction, so no read repeats the one before.
__global__ void wait_for_all(int* flags, int count) {
  for (int missing = 1; missing != 0;) {
    missing = 0;
#pragma nounroll
    for (int i = 0; i < count; ++i) missing += acquire(flags + i) == 0 ? 1 : 0;
  }
}

__global__ void beat_until_stopped(int* words, int* beats) {
  while (acquire(words + kFlag) == 0) words[kResult] = atomicAdd(beats, 1);
}

// The two sides take turns at adding to the data.
__global__ void rally(int* words, int side) {
  for (int round = 1; round <= kRounds; ++round) {
    while (acquire(words + (side == 0 ? kAnswer : kFlag)) != round - 1 + side) {
    }
    ++words[kData];
    release(words + (side == 0 ? kFlag : kAnswer), round);
  }
}

__global__ void take_tickets_after_flag(int* words, int* tickets) {
  if (threadIdx.x != 0) return;
  while (acquire(words + kFlag) == 0) {
  }
  tickets[atomicAdd(words + kAnswer, 1)] = static_cast<int>(blockIdx.x);
}

__global__ void set_flag_too_early(int* words) {
  release(words + kFlag, 1);
  words[kData] = 42;
}

__global__ void overrun_then_wait(int* words) {
  words[kWords] = 1;
  while (acquire(words + kFlag) == 0) {
  }
}

// Nothing in it looks like a poll, so it is not suspended.
__global__ void run_until_cleared(int* words) {
  release(words + kAnswer, 1);
  for (int turns = 0; words[kFlag] == 0; ++turns) asm volatile("" : "+v"(turns) : : "memory");
}

void set_from_host(int* flag, int value) { __atomic_store_n(flag, value, __ATOMIC_RELEASE); }

void wait_on_host(const int* flag, int value) {
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != value) std::this_thread::yield();
}

void rally_of_streams() {
  int* words = device_zeros();
  for (const int side : {1, 0}) rally<<<1, 1, 0, new_stream()>>>(words, side);
  EXPECT(value_at(words + kData) == 2 * kRounds);
}

void rally_with_host() {
  int* words = pinned_zeros();
  rally<<<1, 1>>>(words, 0);
  for (int round = 1; round <= kRounds; ++round) {
    wait_on_host(words + kFlag, round);
    set_from_host(words + kAnswer, round);
  }
  EXPECT(value_at(words + kData) == kRounds);
}

void several_flags() {
  int* flags = device_zeros();
  wait_for_all<<<1, 1, 0, new_stream()>>>(flags, 2);
  hipStream_t other = new_stream();
  produce<<<1, 1, 0, other>>>(flags);
  produce<<<1, 1, 0, other>>>(flags + 1);
  OK(hipDeviceSynchronize());
}

void heartbeat() {
  int* words = pinned_zeros();
  beat_until_stopped<<<1, 1>>>(words, device_zeros());
  EXPECT(hipStreamQuery(nullptr) == hipErrorNotReady);
  set_from_host(words + kFlag, 1);
  EXPECT(value_at(words + kResult) > 0);
}

void flag_from_copy() {
  int* words = device_zeros();
  hipStream_t waiter = new_stream(), other = new_stream();
  consume<<<1, 1, 0, waiter>>>(words);
  // A copy from pageable memory does not wait for its stream, and has read its source on return.
  int value = 7;
  OK(hipMemcpyAsync(words + kAnswer, &value, sizeof value, hipMemcpyHostToDevice, waiter));
  value = 0;
  set<<<1, 1, 0, other>>>(words + kData, 42);
  OK(hipMemsetAsync(words + kFlag, 1, sizeof(int), other));
  EXPECT(value_at(words + kResult) == 42);
  EXPECT(value_at(words + kAnswer) == 7);
}

void flag_from_host_function() {
  int* words = pinned_zeros();
  hipStream_t other = new_stream();
  consume<<<1, 1, 0, new_stream()>>>(words);
  set<<<1, 1, 0, other>>>(words + kData, 42);
  const hipStreamCallback_t open = [](hipStream_t, hipError_t, void* flag) {
    usleep(5000);
    set_from_host(static_cast<int*>(flag), 1);
  };
  OK(hipStreamAddCallback(other, open, words + kFlag, 0));
  EXPECT(value_at(words + kResult) == 42);
}

void flag_from_later_thread() {
  int* words = device_zeros();
  consume<<<1, 1, 0, new_stream()>>>(words);
  std::thread late([words] {
    usleep(200'000);
    produce<<<1, 1, 0, new_stream()>>>(words);
  });
  EXPECT(value_at(words + kResult) == 42);
  late.join();
}

void calls_beside_running_kernel() {
  int* words = pinned_zeros();
  hipStream_t busy = new_stream();
  std::thread launcher([=] { run_until_cleared<<<1, 1, 0, busy>>>(words); });
  wait_on_host(words + kAnswer, 1);
  EXPECT(hipStreamQuery(busy) == hipErrorNotReady);
  int* other = device_zeros();
  hipStream_t own = new_stream();
  set<<<1, 1, 0, own>>>(other, 5);
  OK(hipStreamSynchronize(own));
  set_from_host(words + kFlag, 1);
  launcher.join();
  EXPECT(value_at(other) == 5);
}

__global__ void count_slowly(int* count, int rounds) {
  int done = 0;
  for (int round = 0; round < rounds; ++round) {
    asm volatile("" : "+v"(done));
    ++done;
  }
  atomicAdd(count, done / rounds);
}

// The long kernel is preempted, and the other thread's launches queue up behind it.
void launches_without_end() {
  constexpr int kWorkgroups = 64, kRounds = 1000000;
  int* count = device_zeros();
  int* other = device_zeros();
  std::atomic<bool> is_over = false;
  std::thread launcher([&] {
    while (!is_over) set<<<1, 1, 0, hipStreamPerThread>>>(other, 5);
  });
  count_slowly<<<kWorkgroups, 1>>>(count, kRounds);
  int counted = 0;
  OK(hipMemcpy(&counted, count, sizeof counted, hipMemcpyDeviceToHost));
  is_over = true;
  launcher.join();
  EXPECT(counted == kWorkgroups);
}

void threads_with_own_streams() {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back(rally_of_streams);
  for (std::thread& thread : threads) thread.join();
}

// The waiting stream comes after the value's writer, and after nothing else.
void awaited_value(int word) {
  int* words = device_zeros();
  hipStream_t waiter = new_stream();
  set<<<1, 1, 0, new_stream()>>>(words + kAnswer, 42);
  OK(hipStreamWaitValue32(waiter, words + kFlag, 1, hipStreamWaitValueEq, ~0U));
  copy<<<1, 1, 0, waiter>>>(words + kResult, words + word);
  produce<<<1, 1, 0, new_stream()>>>(words);
  EXPECT(value_at(words + kResult) == 42);
}

void query(bool is_heeded) {
  int* words = device_zeros();
  hipStream_t first = new_stream();
  set<<<1, 1, 0, first>>>(words + kData, 42);
  while (hipStreamQuery(first) != hipSuccess && is_heeded) {
  }
  copy<<<1, 1, 0, new_stream()>>>(words + kResult, words + kData);
  OK(hipDeviceSynchronize());
}

void discarded_queries() {
  int* words = device_zeros();
  hipStream_t first = new_stream();
  hipEvent_t event = nullptr;
  OK(hipEventCreate(&event));
  set<<<1, 1, 0, first>>>(words + kData, 42);
  OK(hipEventRecord(event, first));
  for (int i = 0; i < 200; ++i) (void)hipStreamQuery(first);
  for (int i = 0; i < 200; ++i) (void)hipEventQuery(event);
  OK(hipSetDevice(0));
  copy<<<1, 1, 0, new_stream()>>>(words + kResult, words + kData);
  OK(hipDeviceSynchronize());
}

void query_with_new_work() {
  int* words = device_zeros();
  do set<<<1, 1>>>(words, 1);
  while (hipStreamQuery(nullptr) != hipSuccess);
}

void late_data() {
  int* words = device_zeros();
  consume<<<1, 1, 0, new_stream()>>>(words);
  set_flag_too_early<<<1, 1, 0, new_stream()>>>(words);
  OK(hipDeviceSynchronize());
}

void race_after_many_launches() {
  int* words = device_zeros();
  hipStream_t later = new_stream();
  set<<<1, 1, 0, new_stream()>>>(words + kData, 1);
  for (int i = 0; i < 40'000; ++i) set<<<1, 1, 0, later>>>(words + kAnswer, i);
  copy<<<1, 1, 0, later>>>(words + kResult, words + kData);
  OK(hipDeviceSynchronize());
}

void many_readers(int not_awaited) {
  constexpr int kReaders = 100;
  int *words = device_zeros(), *copies = device_zeros(kReaders);
  std::vector<hipStream_t> streams(kReaders);
  for (int i = 0; i < kReaders; ++i)
    copy<<<1, 1, 0, streams[i] = new_stream()>>>(copies + i, words);
  for (int i = 0; i < kReaders; ++i)
    if (i != not_awaited) OK(hipStreamSynchronize(streams[i]));
  set<<<1, 1, 0, new_stream()>>>(words, 1);
  OK(hipDeviceSynchronize());
}

void deadlock() {
  int* words = device_zeros();
  consume<<<1, 1, 0, new_stream()>>>(words);
  wait_for_all<<<1, 1, 0, new_stream()>>>(words + kAnswer, 2);
  OK(hipDeviceSynchronize());
}

void value_never_written() {
  int* words = device_zeros();
  set<<<1, 1>>>(words + kData, 1);
  OK(hipStreamWaitValue32(nullptr, words, 1, hipStreamWaitValueEq, ~0U));
  OK(hipDeviceSynchronize());
}

void leave_fault_pending() {
  int* words = pinned_zeros();
  consume<<<1, 1>>>(words);
  set<<<1, 1>>>(words + kWords, 1);
  set_from_host(words + kFlag, 1);
}

void host_waits_for_itself() {
  consume<<<1, 1>>>(pinned_zeros());
  OK(hipDeviceSynchronize());
}

void exit_at_once() {
  consume<<<1, 1>>>(pinned_zeros());
  _exit(0);
}

void abort_with_fault() {
  overrun_then_wait<<<1, 1>>>(pinned_zeros());
  std::abort();
}

void print_schedule(useconds_t pause) {
  constexpr int kWorkgroups = 8;
  int *words = device_zeros(), *tickets = device_zeros();
  count_while_waiting<<<1, 1, 0, new_stream()>>>(words);
  take_tickets_after_flag<<<kWorkgroups, 64, 0, new_stream()>>>(words, tickets);
  usleep(pause);
  produce<<<1, 1, 0, new_stream()>>>(words);
  for (int i = 0; i < kWorkgroups; ++i) std::printf("%d ", value_at(tickets + i));
  std::printf("after %d polls\n", value_at(words + kResult));
}

}  // namespace
}  // namespace scene

int main(int /*count*/, char** arguments) {
  using namespace scene;
  return play(arguments[1], {{"rally of streams", rally_of_streams},
                             {"rally with the host", rally_with_host},
                             {"several flags", several_flags},
                             {"heartbeat", heartbeat},
                             {"flag from a copy", flag_from_copy},
                             {"flag from a host function", flag_from_host_function},
                             {"flag from a later thread", flag_from_later_thread},
                             {"calls beside a running kernel", calls_beside_running_kernel},
                             {"launches without end", launches_without_end},
                             {"threads with their own streams", threads_with_own_streams},
                             {"awaited value", [] { awaited_value(kData); }},
                             {"awaited value of another stream", [] { awaited_value(kAnswer); }},
                             {"heeded query", [] { query(true); }},
                             {"ignored query", [] { query(false); }},
                             {"discarded queries", discarded_queries},
                             {"query with new work", query_with_new_work},
                             {"late data", late_data},
                             {"race after many launches", race_after_many_launches},
                             {"many readers", [] { many_readers(-1); }},
                             {"many readers but one", [] { many_readers(37); }},
                             {"deadlock", deadlock},
                             {"deadlock in a thread", [] { std::thread(deadlock).join(); }},
                             {"value never written", value_never_written},
                             {"host never answers", [] { consume<<<1, 1>>>(pinned_zeros()); }},
                             {"host waits for itself", host_waits_for_itself},
                             {"pending fault", leave_fault_pending},
                             {"exit at once", exit_at_once},
                             {"abort", abort_with_fault},
                             {"schedule", [] { print_schedule(0); }},
                             {"schedule with a pause", [] { print_schedule(1'200'000); }}});
}
