// arch: gfx942
// flags: -Xarch_host -fsanitize=address
// A child is forked before HIP is used. LeakSanitizer must find nothing of the runtime's in it.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void idle() {}

int main() {
  if (fork() == 0) {
    idle<<<1, 1>>>();
    return hipDeviceSynchronize() != hipSuccess;
  }
  int status = -1;
  return wait(&status) < 0 || status != 0;
}
