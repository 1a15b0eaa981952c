// Device memory that several processes map, as hipIpcGetMemHandle makes it.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "model/hip/abi.hpp"
#include "model/runtime/device.hpp"

namespace wavecheck::hip {

// hipIpcMemHandle_t and hipIpcEventHandle_t. It names a file that a process has open.
struct IpcHandle {
  enum class Kind : u64 { memory = 0x6d65'6d6f'7279, event = 0x65'7665'6e74 };

  Kind kind;
  u64 process, descriptor;
  u64 inode;  // tells the file from a later one with that descriptor
  u64 bytes, offset;
  u64 unused[2];
};
static_assert(sizeof(IpcHandle) == 64);

// A file without a name, and its mapping. Other processes can open it for as long as this lives.
class SharedFile {
 public:
  // It is filled with zeros.
  SharedFile(IpcHandle::Kind kind, u64 bytes);
  // Fails unless the handle is of that kind, and another process has the file open.
  SharedFile(IpcHandle::Kind kind, const IpcHandle& handle);
  ~SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  [[nodiscard]] const IpcHandle& handle() const { return handle_; }
  // It may outlive this.
  [[nodiscard]] const std::shared_ptr<std::byte>& mapping() const { return mapping_; }

 private:
  void map(int descriptor);

  IpcHandle handle_;
  std::shared_ptr<std::byte> mapping_;
};

class SharedMemory {
 public:
  // For an address within that allocation.
  IpcHandle export_from(runtime::Device& device, const runtime::Allocation& allocation,
                        Address address);
  void end_export(Address start) { exports_.erase(start); }

  // Opening the same memory again gives the same address, and needs one more `close`.
  Address open(runtime::Device& device, const IpcHandle& handle, std::string name);
  [[nodiscard]] bool is_open(Address start) const;
  void close(runtime::Device& device, Address start);

  // Whether another process may write to any memory of this one.
  [[nodiscard]] static bool is_in_use();

 private:
  struct Import {
    Address start;
    u64 times_opened = 1;
  };

  std::unordered_map<Address, SharedFile> exports_;
  std::unordered_map<u64, Import> imports_;  // by inode
};

}  // namespace wavecheck::hip
