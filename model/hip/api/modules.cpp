// Code objects that the program loads itself.
#include "model/hip/call.hpp"
#include "model/isa/image.hpp"

namespace wavecheck::hip {
namespace {

isa::Bytes file_at(const char* path) {
  try {
    return isa::map_file(path);
  } catch (const std::invalid_argument& cause) {
    throw failure_of(Answer::no_such_file, cause.what());
  }
}

std::span<const std::byte> image_at(const void* start) {
  try {
    return isa::image_at(start);
  } catch (const std::invalid_argument& cause) {
    throw Failure{Error::invalid_image, cause.what()};
  }
}

void load(ProcessState& hip, ModuleHandle* result, std::span<const std::byte> image) {
  require_pointers(result);
  runtime::Module& module = hip.device(image).load_module(image);
  try {
    hip.device().allocate_managed_variables(module);
  } catch (const runtime::Refused&) {
    hip.queue.wait_for_all();
    hip.device().unload_module(module);
    throw;
  }
  *result = ModuleHandle{hip.new_handle()};
  hip.modules[*result] = {&module, hip.call.device};
}

Error load_data(const char* name, ModuleHandle* result, const void* image) {
  return call(name, [&](ProcessState& hip) {
    require_pointers(image);
    load(hip, result, image_at(image));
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
    require_pointers(result);
    require(at(path) != '\0', "the path is empty");
    load(hip, result, file_at(path).span);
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
  return release_call(__func__, handle, [&](ProcessState& hip) {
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
    require_pointers(result);
    require(at(name) != '\0', "the name is empty");
    const runtime::Kernel* kernel = hip.device().find_kernel(hip.module(module), name);
    probe(kernel != nullptr, Answer::no_such_name);
    give_function(hip, result, *kernel);
  });
}

WAVECHECK_HIP_API Error hipGetFuncBySymbol(const runtime::Kernel** result,
                                           const void* host_function) {
  return call(__func__, [&](ProcessState& hip) {
    give_function(hip, result, hip.probed_kernel(host_function));
  });
}

WAVECHECK_HIP_API Error hipModuleGetFunctionCount(u32* count, ModuleHandle module) {
  return call(__func__, [&](ProcessState& hip) {
    at(count) = static_cast<u32>(hip.device().kernel_names(hip.module(module)).size());
  });
}

WAVECHECK_HIP_API Error hipModuleGetGlobal(Address* address, size_t* bytes, ModuleHandle module,
                                           const char* name) {
  return call(__func__, [&](ProcessState& hip) {
    require(address != nullptr || bytes != nullptr, "both results are null pointers");
    require(at(name) != '\0', "the name is empty");
    const auto global = hip.device().find_global(hip.module(module), name);
    probe(global.has_value(), Answer::no_such_name);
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
