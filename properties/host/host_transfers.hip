// Reads and writes of files, while another thread can run and so system calls cannot be trapped.
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "properties/host/scenes.hpp"

constexpr long kPage = 4096;

__global__ void fill(char* page) {
  page[blockIdx.x * blockDim.x + threadIdx.x] = 7;  // write_call fwrite_call writev_call read_call
}

// The first of two pages is free, and the second is being written.
char* free_and_used_page() {
  std::thread([] {
    for (;;) usleep(1000);
  }).detach();
  char* pages;
  OK(hipHostMalloc(&pages, 2 * kPage));
  fill<<<kPage / kCount, kCount>>>(pages + kPage);
  return pages;
}

SCENE(write_call) {
  const char* pages = free_and_used_page();
  EXPECT(write(fileno(std::tmpfile()), pages + kPage, kPage) == kPage);  // write_call
}

SCENE(fwrite_call) {
  const char* pages = free_and_used_page();
  EXPECT(std::fwrite(pages, kPage, 2, std::tmpfile()) == 2);  // fwrite_call
}

SCENE(writev_call) {
  char* pages = free_and_used_page();
  const iovec pieces[] = {{pages, 8}, {pages + kPage, 8}};
  EXPECT(writev(fileno(std::tmpfile()), pieces, 2) == 16);  // writev_call
}

SCENE(read_call) {
  char* pages = free_and_used_page();
  EXPECT(read(open("/dev/zero", O_RDONLY), pages + kPage, 8) == 8);  // read_call
}

SCENE(ok_free_page) {
  char* pages = free_and_used_page();
  EXPECT(read(open("/dev/zero", O_RDONLY), pages, kPage) == kPage);
}

SCENE(ok_read_that_stops_short) {
  char* pages = free_and_used_page();
  std::FILE* file = std::tmpfile();
  EXPECT(write(fileno(file), "text", 4) == 4);
  EXPECT(pread(fileno(file), pages, 2 * kPage, 0) == 4 && pages[3] == 't');
}

SCENE(ok_errors_stay) {
  char* pages = free_and_used_page();
  EXPECT(read(-1, pages, 2 * kPage) == -1 && errno == EBADF);
}

int main(int count, char** arguments) { return play(count, arguments); }
