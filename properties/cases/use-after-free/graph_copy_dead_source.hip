// arch: gfx942
// says: it was freed here
// flags: -Xarch_host -fsanitize=address
// A captured copy keeps the address of its host source, a vector that is destroyed before the graph
// is launched. The freed bytes happen to survive.
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int N = 64, HEADER = 8;

__global__ void gather(const int* table, int* out) { out[threadIdx.x] = 7 * table[threadIdx.x]; }

void enqueue(int* table, int* out, hipStream_t stream) {
#ifdef FIXED
  static
#endif
      std::vector<int>
          plan(HEADER + 3 * N + 1);  // fault
  for (int i = 0; i < N; ++i) plan[HEADER + i] = N - i;
  CHECK(hipMemcpyAsync(table, &plan[HEADER], N * sizeof(int), hipMemcpyHostToDevice,
                       stream));  // fault
  gather<<<1, N, 0, stream>>>(table, out);
}

int main() {
  int *table, *out, got[N];
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t replay;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMalloc(&table, sizeof got));
  CHECK(hipMalloc(&out, sizeof got));
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  enqueue(table, out, stream);
  CHECK(hipStreamEndCapture(stream, &graph));
  CHECK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  CHECK(hipGraphLaunch(replay, stream));  // fault
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipMemcpy(got, out, sizeof got, hipMemcpyDeviceToHost));
  for (int i = 0; i < N; ++i)
    if (got[i] != 7 * (N - i)) return 1;
  return 0;
}
