#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <thread>
#include <vector>

#include "properties/host/scenes.hpp"

__global__ void fill(int* out) {
  out[threadIdx.x] = 7;  // kernel_result registered_heap other_thread parked_thread after_event
}

__global__ void total(int* sum) {
  atomicAdd(sum, 1);  // atomic_sum abort_on_old_value
}

enum class Way { release, relaxed, fenced, plain, counter };

__global__ void produce(int* data, int* flag, Way way) {
  data[threadIdx.x] = 7;  // flag_ignored
  if (way != Way::release) __threadfence_system();
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (way == Way::release) __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
  if (way == Way::relaxed) __hip_atomic_store(flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  if (way == Way::fenced) *static_cast<volatile int*>(flag) = 1;
  if (way == Way::counter) atomicAdd(flag, 1);
}

__global__ void set_plainly(int* flag) { *flag = 1; }

__global__ void serve(volatile int* request, volatile int* reply, int* data, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (*request != round) {
    }
    __threadfence_system();
    data[1] = 2 * data[0];
    __threadfence_system();
    *reply = round;
  }
}

__global__ void set_twice(int* flag, int* same_flag, int* other) {
  *flag = 1;
  *other = 2;
  *same_flag = 1;
}

__global__ void set_to(int* word, int value) {
  *word = value;  // loop_until_done
}

int* pinned(size_t bytes = 4096) {
  int* memory;
  OK(hipHostMalloc(&memory, bytes));
  std::memset(memory, 0, bytes);
  return memory;
}

int* on_device() {
  int* memory;
  OK(hipMalloc(&memory, 4096));
  OK(hipMemset(memory, 1, 4096));
  OK(hipDeviceSynchronize());
  return memory;
}

// The first kCount values of the page are being written, and the rest are free.
int* half_in_use() {
  int *host = pinned(), *from = on_device();
  OK(hipMemcpyAsync(host, from, kBytes, hipMemcpyDefault));  // beside_free_bytes write_call
  return host;
}

void use_free_bytes(int* host) {
  int ends[2];
  EXPECT(pipe(ends) == 0);
  for (int i = kCount; i < 2 * kCount; ++i) host[i] = i;
  const iovec piece{host + kCount, kBytes};
  EXPECT(writev(ends[1], &piece, 1) == kBytes);
  EXPECT(read(ends[0], host + 2 * kCount, kBytes) == kBytes);
  EXPECT(host[3 * kCount - 1] == 2 * kCount - 1);
  std::FILE* file = std::tmpfile();
  std::setvbuf(file, nullptr, _IONBF, 0);
  EXPECT(std::fwrite(host + kCount, 1, kBytes, file) == kBytes);
}

SCENE(kernel_result) {
  int* managed;
  OK(hipMallocManaged(&managed, kBytes));
  fill<<<1, kCount>>>(managed);
  sink = managed[5];  // kernel_result
}

SCENE(beside_free_bytes) {
  int* host = half_in_use();
  use_free_bytes(host);
  sink = host[kCount - 1];  // beside_free_bytes
}

SCENE(write_call) {
  int* host = half_in_use();
  EXPECT(write(fileno(std::tmpfile()), host, kBytes) == kBytes);  // write_call
}

SCENE(registered_heap) {
  std::vector<int> before(4), values(kCount), after(4);
  OK(hipHostRegister(values.data(), kBytes, 0));
  fill<<<1, kCount>>>(values.data());
  before[0] = after[0] = 1;
  std::printf("%d\n", before[0]);
  std::fflush(stdout);
  sink = values[9];  // registered_heap
  OK(hipHostUnregister(values.data()));
}

SCENE(registered_stack) {
  int values[kCount] = {}, *device = on_device();
  OK(hipHostRegister(values, kBytes, 0));
  OK(hipMemcpyAsync(device, values, kBytes, hipMemcpyHostToDevice));  // registered_stack
  values[3] = 1;
  OK(hipHostUnregister(values));  // registered_stack
}

SCENE(other_thread) {
  int* host = pinned(kBytes);
  fill<<<1, kCount>>>(host);
  std::thread([&] { sink = host[0]; }).join();  // other_thread
}

SCENE(parked_thread) {
  static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&held);
  std::thread([] { pthread_mutex_lock(&held); }).detach();
  // The mutex says so once the thread is about to sleep on it.
  while (__atomic_load_n(&held.__data.__lock, __ATOMIC_RELAXED) != 2) std::this_thread::yield();
  int* host = pinned();
  for (int i = 0; i < 100; ++i) {
    fill<<<1, kCount>>>(host);
    sink = host[0];  // parked_thread
    OK(hipDeviceSynchronize());
    usleep(1000);
  }
}

SCENE(after_event) {
  int* host = pinned();
  hipEvent_t first_is_done;
  OK(hipEventCreate(&first_is_done));
  fill<<<1, kCount>>>(host);
  OK(hipEventRecord(first_is_done));
  fill<<<1, kCount>>>(host + kCount);
  OK(hipEventSynchronize(first_is_done));
  EXPECT(host[kCount - 1] == 7);
  sink = host[kCount];  // after_event
}

SCENE(atomic_sum) {
  int* sum = pinned();
  total<<<1, kCount>>>(sum);
  sink = *sum;  // atomic_sum
}

SCENE(abort_on_old_value) {
  int* sum = pinned();
  total<<<1, kCount>>>(sum);
  if (*sum != kCount) std::abort();  // abort_on_old_value
}

SCENE(loop_until_done) {
  int* steps = pinned();
  for (int step = 1;; ++step) {
    set_to<<<1, 1>>>(steps, step);
    if (*steps >= 3) break;  // loop_until_done
  }
}

SCENE(after_unchanged_word) {
  int *data = pinned(kBytes), *error = pinned();
  OK(hipMemcpyAsync(data, on_device(), kBytes, hipMemcpyDefault));  // after_unchanged_word
  set_to<<<1, 1>>>(error, 0);
  if (*error == 0) sink = data[0];  // after_unchanged_word
}

SCENE(short_memcpy) {
  int *host = pinned(), *from = on_device(), copy[8];
  OK(hipMemcpyAsync(host, from, sizeof copy, hipMemcpyDefault));  // short_memcpy
  sink = sizeof copy;
  std::memcpy(copy, host, sink);  // short_memcpy
  sink = copy[0];
}

// As a thread of OpenMP's pool is.
SCENE(woken_thread) {
  int *host = pinned(kBytes), *from = on_device();
  sem_t start, end;
  sem_init(&start, 0, 0);
  sem_init(&end, 0, 0);
  std::thread([&] {
    while (sem_wait(&start) == 0) {
      sink = host[0];  // woken_thread
      sem_post(&end);
    }
  }).detach();
  for (int i = 0; i < 20; ++i) {
    usleep(1000);
    OK(hipMemcpyAsync(host, from, kBytes, hipMemcpyDefault));  // woken_thread
    sem_post(&start);
    sem_wait(&end);
  }
  std::exit(0);  // while the semaphores live
}

SCENE(flag_ignored) {
  int *data = pinned(kBytes), *flag = pinned();
  produce<<<1, kCount>>>(data, flag, Way::release);
  sink = data[0];  // flag_ignored
}

SCENE(ok_free_bytes) {
  use_free_bytes(half_in_use());
  int* source = pinned();
  OK(hipMemcpyAsync(on_device(), source, 4096, hipMemcpyHostToDevice));
  EXPECT(source[0] == 0 && write(fileno(std::tmpfile()), source, 4096) == 4096);
}

SCENE(ok_hot_loop) {
  volatile int* host = half_in_use();
  for (int i = 0; i < 20'000'000; ++i) host[kCount] = host[kCount] + 1;
  EXPECT(host[kCount] == 20'000'000);
}

SCENE(ok_string_at_end_of_page) {
  char* page = reinterpret_cast<char*>(pinned());
  std::strcpy(page + 4090, "text");
  OK(hipMemcpyAsync(page + 4000, on_device(), 90, hipMemcpyDeviceToHost));
  char* volatile text = page + 4090;
  EXPECT(std::strlen(text) == 4);
}

SCENE(ok_polls) {
  for (const Way way : {Way::release, Way::relaxed, Way::fenced, Way::plain, Way::counter}) {
    int *data = pinned(kBytes), *flag = pinned();
    produce<<<1, kCount>>>(data, flag, way);
    if (way == Way::plain) set_plainly<<<1, 1>>>(flag);
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) usleep(1);
    EXPECT(data[kCount - 1] == 7);
    OK(hipDeviceSynchronize());
  }
}

SCENE(ok_polls_for_either_stream) {
  int* count = pinned();
  for (int i = 0; i < 2; ++i) total<<<1, 1, 0, new_stream()>>>(count);
  while (__atomic_load_n(count, __ATOMIC_ACQUIRE) == 0) {
  }
}

SCENE(ok_polls_word_with_two_writers) {
  int *data = pinned(kBytes), *flag = pinned(), *other = on_device();
  fill<<<1, kCount>>>(data);
  set_twice<<<1, 1>>>(flag, flag, other);
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) {
  }
  EXPECT(data[0] == 7);
}

SCENE(ok_keeps_four_launches_queued) {
  int* ended = pinned();
  for (int launched = 0; launched < 22; ++launched) {
    while (launched - __atomic_load_n(ended, __ATOMIC_ACQUIRE) >= 4) {
    }
    total<<<1, 1>>>(ended);
  }
}

SCENE(ok_unchanged_error_word) {
  int* error = pinned();
  for (int i = 0; i < 100; ++i) {
    set_to<<<1, 1>>>(error, 0);
    EXPECT(__atomic_load_n(error, __ATOMIC_RELAXED) == 0);
  }
}

SCENE(ok_polls_what_streams_write) {
  int *data = pinned(kBytes), *flag = pinned(), *ones = on_device();
  fill<<<1, kCount>>>(data);
  OK(hipStreamWriteValue32(nullptr, flag, 1, 0));
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) {
  }
  data[0] = 0;
  fill<<<1, kCount>>>(data);
  OK(hipMemcpyAsync(flag + 1, ones, sizeof(int), hipMemcpyDeviceToHost));
  while (__atomic_load_n(flag + 1, __ATOMIC_ACQUIRE) == 0) (void)hipStreamQuery(nullptr);
  EXPECT(data[0] == 7);
}

SCENE(ok_other_thread_polls) {
  int *data = pinned(kBytes), *flag = pinned();
  std::thread poller([&] {
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) std::this_thread::yield();
    EXPECT(write(fileno(std::tmpfile()), data, kBytes) == kBytes);
  });
  produce<<<1, kCount>>>(data, flag, Way::release);
  poller.join();
  EXPECT(data[0] == 7);
}

SCENE(ok_mailbox) {
  int* box = pinned();
  serve<<<1, 1, 0, new_stream()>>>(box, box + 1, box + 2, 5);
  for (int round = 1; round <= 5; ++round) {
    box[2] = round;
    __atomic_store_n(box, round, __ATOMIC_RELEASE);
    while (__atomic_load_n(box + 1, __ATOMIC_ACQUIRE) != round) std::this_thread::yield();
    EXPECT(box[3] == 2 * round);
  }
  OK(hipDeviceSynchronize());
}

SCENE(ok_host_function) {
  int* host = half_in_use();
  const auto check = [](hipStream_t, hipError_t, void* values) {
    EXPECT(*static_cast<int*>(values) == 0x01010101);
  };
  OK(hipStreamAddCallback(nullptr, check, host, 0));
  OK(hipDeviceSynchronize());
}

SCENE(ok_thread_that_blocks_signals) {
  int* host = half_in_use();
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    use_free_bytes(host);
    use_free_bytes(half_in_use());
  }).join();
}

SCENE(ok_children) {
  int* host = half_in_use();
  EXPECT(std::system("true") == 0);  // NOLINT(bugprone-command-processor): it is what is tested
  host = half_in_use();
  if (fork() == 0) _exit(host[kCount]);
  int status = -1;
  EXPECT(wait(&status) > 0 && status == 0);
}

SCENE(ok_own_handlers) {
  static int* host;
  static void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static volatile sig_atomic_t faults, traps, alarms;
  signal(SIGSEGV, [](int) {
    faults = faults + 1;
    mprotect(page, 4096, PROT_READ);
  });
  signal(SIGTRAP, [](int) { traps = traps + 1; });
  host = half_in_use();
  sink = *static_cast<volatile int*>(page);
  host = half_in_use();
  asm volatile("int3");
  EXPECT(faults == 1 && traps == 1);

  for (const bool blocks_all : {false, true}) {
    struct sigaction action{};
    action.sa_handler = [](int) {
      alarms = 1 + host[kCount] + static_cast<int>(write(2, host + kCount, 0));
    };
    if (blocks_all) sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, nullptr);
    host = half_in_use();
    alarms = 0;
    ualarm(1000, 0);
    while (alarms == 0) {
      if (!blocks_all) usleep(500);
      std::time(nullptr);  // ThreadSanitizer holds a signal back until a call of the C library
    }
  }
}

// Its signals also arrive while pages are being opened and closed.
SCENE(ok_fast_timer) {
  static volatile int* ticks;
  int *host = pinned(), *from = on_device();
  ticks = host + kCount;
  signal(SIGALRM, [](int) { *ticks = *ticks + 1; });
  const itimerval often{{0, 300}, {0, 300}}, never{};
  setitimer(ITIMER_REAL, &often, nullptr);
  for (int round = 0; round < 400; ++round) {
    OK(hipMemcpyAsync(host, from, kBytes, hipMemcpyDefault));
    ticks[1] = getppid();
    OK(hipDeviceSynchronize());
  }
  setitimer(ITIMER_REAL, &never, nullptr);
}

SCENE(ok_registered_thread_local) {
  thread_local int values[kCount];
  OK(hipHostRegister(values, kBytes, 0));
  fill<<<1, kCount>>>(values);
  usleep(1);
  OK(hipHostUnregister(values));
  EXPECT(values[0] == 7);
}

SCENE(ok_registered_among_other_data) {
  for (int round = 0; round < 20; ++round) {
    std::vector<int> values(kCount);
    OK(hipHostRegister(values.data(), kBytes, 0));
    fill<<<1, kCount>>>(values.data());
    std::vector<std::string> others(8, std::string(100, 'x'));
    std::printf("%s\n", others[7].c_str());
    std::fflush(stdout);
    OK(hipDeviceSynchronize());
    EXPECT(values[kCount - 1] == 7);
    OK(hipHostUnregister(values.data()));
  }
}

int main(int count, char** arguments) { return play(count, arguments); }
