// Code objects that the program loads itself.
#include "model/hip/call.hpp"
#include "model/isa/image.hpp"

namespace wavecheck::hip {
namespace {

// Failing to read an image is an error that the program may handle.
template <class Read>
auto read_image(Error error, const Read& read) {
  try {
    return read();
  } catch (const std::invalid_argument& cause) {
    throw Failure{error, cause.what()};
  }
}

void load(ProcessState& hip, ModuleHandle* result, std::span<const std::byte> image) {
  require(result != nullptr);
  runtime::Module& module = hip.device(image).load_module(image);
  try {
    hip.device().allocate_managed_variables(module);
  } catch (const runtime::Refused&) {
    hip.queue.wait_for_all();
    hip.device().unload_module(module);
    throw;
  }
  *result = ModuleHandle{hip.new_handle()};
  hip.modules[*result] = &module;
}

Error load_data(const char* name, ModuleHandle* result, const void* image) {
  return call(name, [&](ProcessState& hip) {
    require(image != nullptr);
    load(hip, result, read_image(Error::invalid_image, [&] { return isa::image_at(image); }));
  });
}

void give_function(ProcessState& hip, const runtime::Kernel** result,
                   const runtime::Kernel& kernel) {
  at(result) = &kernel;
  hip.functions.insert(&kernel);
}

}  // namespace

WAVECHECK_HIP_API Error hipModuleLoad(ModuleHandle* result, const char* path) {
  return call(__func__, [&](ProcessState& hip) {
    require(result != nullptr && at(path) != '\0');
    const isa::Bytes file = read_image(Error::file_not_found, [&] { return isa::map_file(path); });
    load(hip, result, file.span);
  });
}

WAVECHECK_HIP_API Error hipModuleLoadData(ModuleHandle* result, const void* image) {
  return load_data(__func__, result, image);
}

// Options for CUDA's just-in-time compiler follow, which ROCm ignores too.
WAVECHECK_HIP_API Error hipModuleLoadDataEx(ModuleHandle* result, const void* image) {
  return load_data(__func__, result, image);
}

WAVECHECK_HIP_API Error hipModuleLoadFatBinary(ModuleHandle* result, const void* image) {
  return load_data(__func__, result, image);
}

WAVECHECK_HIP_API Error hipModuleUnload(ModuleHandle handle) {
  return call(__func__, [&](ProcessState& hip) {
    hip.queue.wait_for_all();
    runtime::Module& module = hip.module(handle);
    hip.forget_functions_of(&module);
    hip.modules.erase(handle);
    hip.device().unload_module(module);
  });
}

WAVECHECK_HIP_API Error hipModuleGetFunction(const runtime::Kernel** result, ModuleHandle module,
                                             const char* name) {
  return call(__func__, [&](ProcessState& hip) {
    require(result != nullptr && at(name) != '\0');
    const runtime::Kernel* kernel = hip.device().find_kernel(hip.module(module), name);
    require(kernel != nullptr, Error::not_found);
    give_function(hip, result, *kernel);
  });
}

WAVECHECK_HIP_API Error hipGetFuncBySymbol(const runtime::Kernel** result,
                                           const void* host_function) {
  return call(__func__,
              [&](ProcessState& hip) { give_function(hip, result, hip.kernel(host_function)); });
}

WAVECHECK_HIP_API Error hipModuleGetFunctionCount(u32* count, ModuleHandle module) {
  return call(__func__, [&](ProcessState& hip) {
    at(count) = static_cast<u32>(hip.device().kernel_names(hip.module(module)).size());
  });
}

WAVECHECK_HIP_API Error hipModuleGetGlobal(Address* address, size_t* bytes, ModuleHandle module,
                                           const char* name) {
  return call(__func__, [&](ProcessState& hip) {
    require((address != nullptr || bytes != nullptr) && at(name) != '\0');
    const auto global = hip.device().find_global(hip.module(module), name);
    require(global.has_value(), Error::not_found);
    store_if_wanted(address, global->address);
    store_if_wanted(bytes, global->size);
  });
}

// A library is a module, and its kernels are that module's functions.
WAVECHECK_HIP_API Error hipKernelGetFunction(const runtime::Kernel** result,
                                             const runtime::Kernel* kernel) {
  return call(__func__, [&](ProcessState& hip) { at(result) = &hip.function(kernel); });
}

}  // namespace wavecheck::hip
