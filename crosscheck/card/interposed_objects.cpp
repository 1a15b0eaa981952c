// The calls that make and end memory, modules and functions.
#include "crosscheck/card/interposer.hpp"

namespace wavecheck::card {

using std::size_t;

// hipPitchedPtr and hipExtent
struct PitchedPointer {
  u64 start;
  size_t pitch, width, height;
};
struct Extent {
  size_t width, height, depth;
};

namespace {

using enum memory::MemoryKind;

template <class... Others>
int allocate(const char* name, memory::MemoryKind kind, u64* address, size_t bytes,
             Others... others) {
  return pass_on([&](Recorder& recorder) { recorder.allocations.add(name, kind, *address, bytes); },
                 name, address, bytes, others...);
}

// First, since another thread may get the address again as soon as it is free.
template <class... Others>
int release(const char* name, u64 address, Others... others) {
  with_recorder([&](Recorder& recorder) { recorder.allocations.remove(address); });
  return real_runtime().call(name, address, others...);
}

template <class... Others>
int load(const char* name, void** module, const void* image, Others... others) {
  return pass_on([&](Recorder& recorder) { recorder.kernels.add_module(*module, image); }, name,
                 module, image, others...);
}

// ROCm may give registered memory another address on the card, which is the one that kernels get.
u64 on_card(u64 registered_address) {
  u64 address = 0;
  return real_runtime().answers("hipHostGetDevicePointer", &address, registered_address, 0U)
             ? address
             : registered_address;
}

template <class Result, class... Arguments>
Result call_hook(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(real_runtime().find(name))(arguments...);
}

}  // namespace

WAVECHECK_INTERPOSED int hipMalloc(u64* address, size_t bytes) {
  return allocate(__func__, device, address, bytes);
}

WAVECHECK_INTERPOSED int hipExtMallocWithFlags(u64* address, size_t bytes, u32 flags) {
  return allocate(__func__, device, address, bytes, flags);
}

WAVECHECK_INTERPOSED int hipMallocAsync(u64* address, size_t bytes, void* stream) {
  return allocate(__func__, device, address, bytes, stream);
}

WAVECHECK_INTERPOSED int hipMallocFromPoolAsync(u64* address, size_t bytes, void* pool,
                                                void* stream) {
  return allocate(__func__, device, address, bytes, pool, stream);
}

WAVECHECK_INTERPOSED int hipMallocManaged(u64* address, size_t bytes, u32 flags) {
  return allocate(__func__, managed, address, bytes, flags);
}

WAVECHECK_INTERPOSED int hipHostMalloc(u64* address, size_t bytes, u32 flags) {
  return allocate(__func__, pinned, address, bytes, flags);
}

WAVECHECK_INTERPOSED int hipHostAlloc(u64* address, size_t bytes, u32 flags) {
  return allocate(__func__, pinned, address, bytes, flags);
}

WAVECHECK_INTERPOSED int hipMallocHost(u64* address, size_t bytes) {
  return allocate(__func__, pinned, address, bytes);
}

WAVECHECK_INTERPOSED int hipMallocPitch(u64* address, size_t* pitch, size_t width, size_t height) {
  const auto add = [&](Recorder& recorder) {
    recorder.allocations.add("hipMallocPitch", device, *address, *pitch * height);
  };
  return pass_on(add, __func__, address, pitch, width, height);
}

WAVECHECK_INTERPOSED int hipMalloc3D(PitchedPointer* pointer, Extent extent) {
  const auto add = [&](Recorder& recorder) {
    recorder.allocations.add("hipMalloc3D", device, pointer->start,
                             pointer->pitch * extent.height * extent.depth);
  };
  return pass_on(add, __func__, pointer, extent);
}

WAVECHECK_INTERPOSED int hipHostRegister(u64 address, size_t bytes, u32 flags) {
  const auto add = [&](Recorder& recorder) {
    recorder.allocations.add("hipHostRegister", registered, on_card(address), bytes);
  };
  return pass_on(add, __func__, address, bytes, flags);
}

WAVECHECK_INTERPOSED int hipMemMap(u64 address, size_t bytes, size_t offset, void* backing,
                                   u64 flags) {
  return pass_on([&](Recorder& recorder) { recorder.allocations.add_mapping(address, bytes); },
                 __func__, address, bytes, offset, backing, flags);
}

WAVECHECK_INTERPOSED int hipMemUnmap(u64 address, size_t bytes) {
  with_recorder([&](Recorder& recorder) { recorder.allocations.remove(address, bytes); });
  return real_runtime().call(__func__, address, bytes);
}

WAVECHECK_INTERPOSED int hipFree(u64 address) { return release(__func__, address); }
WAVECHECK_INTERPOSED int hipFreeAsync(u64 address, void* stream) {
  return release(__func__, address, stream);
}
WAVECHECK_INTERPOSED int hipFreeHost(u64 address) { return release(__func__, address); }
WAVECHECK_INTERPOSED int hipHostFree(u64 address) { return release(__func__, address); }
WAVECHECK_INTERPOSED int hipHostUnregister(u64 address) {
  with_recorder([&](Recorder& recorder) { recorder.allocations.remove(on_card(address)); });
  return real_runtime().call(__func__, address);
}

WAVECHECK_INTERPOSED int hipModuleLoad(void** module, const char* path) {
  return pass_on([&](Recorder& recorder) { recorder.kernels.add_module_file(*module, path); },
                 __func__, module, path);
}

WAVECHECK_INTERPOSED int hipModuleLoadData(void** module, const void* image) {
  return load(__func__, module, image);
}

WAVECHECK_INTERPOSED int hipModuleLoadDataEx(void** module, const void* image, u32 count,
                                             void* options, void* values) {
  return load(__func__, module, image, count, options, values);
}

WAVECHECK_INTERPOSED int hipModuleUnload(void* module) {
  with_recorder([&](Recorder& recorder) { recorder.kernels.remove(module); });
  return real_runtime().call(__func__, module);
}

WAVECHECK_INTERPOSED int hipModuleGetFunction(void** function, void* module, const char* name) {
  return pass_on(
      [&](Recorder& recorder) { recorder.kernels.add_function(module, *function, name); }, __func__,
      function, module, name);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chose these names.

WAVECHECK_INTERPOSED void* __hipRegisterFatBinary(const void* wrapper) {
  void* const binary = call_hook<void*>(__func__, wrapper);
  with_recorder([&](Recorder& recorder) { recorder.kernels.add_binary(binary, wrapper); });
  return binary;
}

WAVECHECK_INTERPOSED void __hipUnregisterFatBinary(void* binary) {
  with_recorder([&](Recorder& recorder) { recorder.kernels.remove(binary); });
  call_hook<void>(__func__, binary);
}

WAVECHECK_INTERPOSED void __hipRegisterFunction(void* binary, const void* function, char* host_name,
                                                const char* name, u32 limit, void* thread,
                                                void* block, void* block_size, void* grid_size,
                                                void* wave_size) {
  call_hook<void>(__func__, binary, function, host_name, name, limit, thread, block, block_size,
                  grid_size, wave_size);
  with_recorder([&](Recorder& recorder) { recorder.kernels.add_function(binary, function, name); });
}

WAVECHECK_INTERPOSED void __hipRegisterVar(void* binary, void* variable, char* host_name,
                                           char* name, int is_extern, size_t bytes, int is_constant,
                                           int is_global) {
  call_hook<void>(__func__, binary, variable, host_name, name, is_extern, bytes, is_constant,
                  is_global);
  with_recorder([&](Recorder& recorder) { recorder.kernels.add_variable(binary, variable, name); });
}

// NOLINTEND(bugprone-reserved-identifier)

}  // namespace wavecheck::card
