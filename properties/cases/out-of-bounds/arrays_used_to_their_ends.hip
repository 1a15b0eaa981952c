// arch: gfx942 gfx1201
// What correct kernels do to arrays, none of which may fail the compiler's bounds checks. Every
// index comes from memory, so that no check is folded away.
#include <hip/hip_runtime.h>

constexpr int kThreads = 64, kResults = 10;

struct Packet {
  int count;
  int items[1];  // and more, in the storage that follows
};
struct Flexible {
  int count;
  int items[];
};
struct Table {
  int entries[kThreads];
};

__device__ int pool[1 + kThreads];
__constant__ int squares[4] = {0, 1, 4, 9};

__global__ void use(const int* indices, Table table, int* out) {
  const int t = indices[threadIdx.x];
  out += t * kResults;
  extern __shared__ int dynamic[];
  alignas(16) __shared__ int rows[8][8];
  __shared__ int ping[kThreads], pong[kThreads];
  __shared__ char bytes[sizeof(int) * (1 + kThreads)] __attribute__((aligned(4)));
  __shared__ union {
    char small[4];
    int large[kThreads];
  } either;

  auto* packet = reinterpret_cast<Packet*>(bytes);
  auto* flexible = reinterpret_cast<Flexible*>(pool);
  dynamic[t] = ping[t] = either.large[t] = packet->items[t] = flexible->items[t] = t;
  (&rows[0][0])[t] = t;  // past the first row
  __syncthreads();

  int* from = ping;
  int* to = pong;
  for (int turn = 0; turn < indices[3]; ++turn) {
    to[t] = from[kThreads - 1 - t];
    __syncthreads();
    int* const last = from;
    from = to;
    to = last;
  }
  const int* const end = from + kThreads;  // one past, and never read
  int own[7];
  for (int* item = own; item != own + indices[7]; ++item) *item = t;

  const int other = kThreads - 1 - t;
  out[0] = dynamic[other];
  out[1] = either.large[other];
  out[2] = packet->items[other];
  out[3] = flexible->items[other];
  out[4] = reinterpret_cast<const int4*>(rows)[other / 4].w - 3 + other % 4;
  out[5] = end[-1 - other];
  out[6] = (t + 1 < kThreads ? rows[(t + 1) / 8][(t + 1) % 8] : kThreads) + other - t - 1;
  out[7] = own[t % 7] + other - t;
  out[8] = table.entries[other];
  out[9] = squares[t % 4] - t % 4 * (t % 4) + other;
}

int main() {
  int* indices = nullptr;
  int* out = nullptr;
  if (hipMallocManaged(&indices, kThreads * sizeof(int)) != hipSuccess ||
      hipMallocManaged(&out, kThreads * kResults * sizeof(int)) != hipSuccess)
    return 2;
  Table table{};
  for (int t = 0; t < kThreads; ++t) indices[t] = table.entries[t] = t;
  use<<<1, kThreads, kThreads * sizeof(int)>>>(indices, table, out);
  if (hipDeviceSynchronize() != hipSuccess) return 2;
  for (int i = 0; i < kThreads * kResults; ++i)
    if (out[i] != kThreads - 1 - i / kResults) return 1;
}
