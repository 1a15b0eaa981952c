#include "model/spool/shared_page.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace wavecheck::spool {
namespace {

namespace fs = std::filesystem;

class File {
 public:
  File(const fs::path& path, int flags) : descriptor(open(path.c_str(), flags | O_CLOEXEC, 0600)) {}
  File(const File&) = delete;
  ~File() {
    if (descriptor >= 0) close(descriptor);
  }

  const int descriptor;
};

void require(bool condition, const fs::path& path) {
  if (!condition) throw std::system_error(errno, std::generic_category(), path.string());
}

std::shared_ptr<void> map(const File& file, const fs::path& path, std::size_t bytes) {
  void* const page = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
  require(page != MAP_FAILED, path);
  return {page, [bytes](void* start) { munmap(start, bytes); }};
}

}  // namespace

std::shared_ptr<void> create_page(const fs::path& path, std::size_t bytes) {
  // Under its own name, nobody may see it short or without its lock.
  const fs::path unfinished = path.string() + ".new";
  const File file(unfinished, O_RDWR | O_CREAT | O_EXCL);
  require(file.descriptor >= 0 && flock(file.descriptor, LOCK_EX) == 0, path);
  // On a full disk, a store into a hole would be a SIGBUS.
  errno = posix_fallocate(file.descriptor, 0, static_cast<off_t>(bytes));
  require(errno == 0, path);
  std::shared_ptr<void> page = map(file, path, bytes);
  fs::rename(unfinished, path);
  return page;
}

std::shared_ptr<void> open_page(const fs::path& path, std::size_t bytes) {
  const File file(path, O_RDWR);
  struct stat status{};
  require(file.descriptor >= 0 && fstat(file.descriptor, &status) == 0, path);
  errno = ENODATA;
  require(status.st_size == static_cast<off_t>(bytes), path);
  return map(file, path, bytes);
}

bool owner_is_alive(const fs::path& page) {
  const File file(page, O_RDONLY);
  // A process that is merely out of descriptors learns nothing.
  if (file.descriptor < 0) return errno != ENOENT;
  return flock(file.descriptor, LOCK_SH | LOCK_NB) != 0;
}

}  // namespace wavecheck::spool
