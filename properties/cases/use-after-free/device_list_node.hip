// arch: gfx942 gfx1201
// says: of device malloc #
// says: which had 16 bytes and has been freed
// Each lane builds a list with new, and reads a node's link after it has deleted the node.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

struct Node {
  Node* next;
  int value;
};

__global__ void build(Node** lists) {
  Node* head = nullptr;
  for (int value = 1; value <= 3; ++value) head = new Node{head, value};
  lists[blockIdx.x * blockDim.x + threadIdx.x] = head;
}

__global__ void drain(Node** lists, int* sum) {
  for (Node* node = lists[blockIdx.x * blockDim.x + threadIdx.x]; node != nullptr;) {
    atomicAdd(sum, node->value);
    Node* const volatile* link = &node->next;
#ifdef FIXED
    Node* const next = *link;
    delete node;
    node = next;
#else
    delete node;
    node = *link;  // fault
#endif
  }
}

int main() {
  Node** lists;
  int* sum;
  CHECK(hipMalloc(&lists, 256 * sizeof(Node*)));
  CHECK(hipMallocManaged(&sum, sizeof(int)));
  *sum = 0;
  build<<<4, 64>>>(lists);
  drain<<<4, 64>>>(lists, sum);
  CHECK(hipDeviceSynchronize());
  return *sum != 256 * 6;
}
