#include "model/hip/state/shared_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "model/hip/failure.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {
namespace {

// Kernels may read a little past the end of an allocation's data.
constexpr u64 kPadding = 128;

std::atomic<int> mappings = 0;

}  // namespace

SharedFile::SharedFile(IpcHandle::Kind kind, u64 bytes) : handle_{.kind = kind, .bytes = bytes} {
  const int descriptor = memfd_create("wavecheck-ipc", MFD_CLOEXEC);
  probe(descriptor >= 0, Answer::out_of_memory);
  if (ftruncate(descriptor, static_cast<off_t>(bytes + kPadding)) == 0) map(descriptor);
  if (mapping_) return;
  ::close(descriptor);
  throw failure_of(Answer::out_of_memory);
}

SharedFile::SharedFile(IpcHandle::Kind kind, const IpcHandle& handle) : handle_(handle) {
  require(handle.kind == kind, "the handle is not one that HIP gave for this");
  require(std::cmp_not_equal(handle.process, getpid()), Error::invalid_context,
          "the handle is this process's own");
  const std::string path = fmt::format("/proc/{}/fd/{}", handle.process, handle.descriptor);
  // The descriptor may be some other file's by now, which must not even be opened.
  struct stat file{};
  const bool is_there = stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
                        file.st_ino == handle.inode &&
                        std::cmp_equal(file.st_size, handle.bytes + kPadding);
  const int descriptor = is_there ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
  require(descriptor >= 0,
          kind == IpcHandle::Kind::memory ? Error::invalid_device_pointer : Error::invalid_value,
          "the process that gave the handle has released it, or has ended");
  map(descriptor);
  if (mapping_) return;
  ::close(descriptor);
  throw failure_of(Answer::out_of_memory);
}

SharedFile::~SharedFile() { ::close(static_cast<int>(handle_.descriptor)); }

void SharedFile::map(int descriptor) {
  const u64 bytes = handle_.bytes + kPadding;
  struct stat file{};
  if (fstat(descriptor, &file) != 0) return;
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return;
  ++mappings;
  mapping_ = {static_cast<std::byte*>(start), [bytes](std::byte* data) {
                munmap(data, bytes);
                --mappings;
              }};
  handle_.process = static_cast<u64>(getpid());
  handle_.descriptor = static_cast<u64>(descriptor);
  handle_.inode = file.st_ino;
}

bool SharedMemory::is_in_use() { return mappings != 0; }

IpcHandle SharedMemory::export_from(runtime::Device& device, const runtime::Allocation& allocation,
                                    Address address) {
  const auto [entry, is_new] =
      exports_.try_emplace(allocation.address, IpcHandle::Kind::memory, allocation.size);
  const SharedFile& file = entry->second;
  if (is_new) {
    std::memcpy(file.mapping().get(), allocation.data, allocation.size);
    device.system().memory.export_to(allocation.address, file.mapping());
  }
  IpcHandle handle = file.handle();
  handle.offset = address - allocation.address;
  return handle;
}

Address SharedMemory::open(runtime::Device& device, const IpcHandle& handle, std::string name) {
  const SharedFile file(IpcHandle::Kind::memory, handle);
  require(handle.offset < handle.bytes, "the handle is damaged");
  if (const auto known = imports_.find(handle.inode); known != imports_.end()) {
    ++known->second.times_opened;
    return known->second.start + handle.offset;
  }
  const Address start = device.allocate(runtime::MemoryKind::device, handle.bytes, std::move(name));
  memory::AddressSpace& memory = device.system().memory;
  memory.export_to(start, file.mapping());
  // Opening enables peer access to it.
  memory.set_access(start, device.ordinal(), ~u64{0});
  imports_[handle.inode] = {start};
  return start + handle.offset;
}

bool SharedMemory::is_open(Address start) const {
  return std::ranges::any_of(imports_,
                             [&](const auto& each) { return each.second.start == start; });
}

void SharedMemory::close(runtime::Device& device, Address start) {
  const auto import =
      std::ranges::find(imports_, start, [](const auto& each) { return each.second.start; });
  if (import == imports_.end() || --import->second.times_opened != 0) return;
  imports_.erase(import);
  device.discard(start);
}

}  // namespace wavecheck::hip
