// What the compiler's start-up and exit code calls.
#include "model/hip/call.hpp"

namespace wavecheck::hip {

using Binary = Registry::Binary;

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chose these names.

WAVECHECK_HIP_API Binary* __hipRegisterFatBinary(const void* wrapper) {
  Binary* binary = nullptr;
  run_hook([&](ProcessState& hip) { binary = &hip.registry.add_binary(wrapper); });
  return binary;
}

WAVECHECK_HIP_API void __hipUnregisterFatBinary(Binary* binary) {
  run_hook([&](ProcessState& hip) {
    hip.queue.wait_before_exit();
    for (const auto& [device, module] : binary->modules) hip.forget_functions_of(module);
    hip.registry.remove_binary(*binary);
  });
}

// Further arguments follow in both, which are CUDA's and unused.
WAVECHECK_HIP_API void __hipRegisterFunction(Binary* binary, Address host_function,
                                             const char* /*host_name*/, const char* name) {
  run_hook([&](ProcessState& hip) { hip.registry.add_symbol(*binary, host_function, name); });
}

WAVECHECK_HIP_API void __hipRegisterVar(Binary* binary, Address host_variable,
                                        const char* host_name, const char* name) {
  __hipRegisterFunction(binary, host_variable, host_name, name);
}

// Having a texture or a surface is harmless. Binding it is what is unsupported.
WAVECHECK_HIP_API void __hipRegisterTexture(Binary* binary, Address host_variable,
                                            const char* host_name, const char* name) {
  __hipRegisterVar(binary, host_variable, host_name, name);
}

WAVECHECK_HIP_API void __hipRegisterSurface(Binary* binary, Address host_variable,
                                            const char* host_name, const char* name) {
  __hipRegisterVar(binary, host_variable, host_name, name);
}

WAVECHECK_HIP_API void __hipRegisterManagedVar(Binary* binary, void** pointer,
                                               const void* initial_value, const char* name,
                                               size_t bytes, u32 alignment) {
  run_hook([&](ProcessState& hip) {
    *pointer = hip.registry.add_managed_variable(*binary, name, initial_value, bytes, alignment);
  });
}

// Older compilers call these two for _Float16 on the host, and find them in ROCm's library.
WAVECHECK_HIP_API float __gnu_h2f_ieee(std::uint16_t bits) {
  return static_cast<float>(__builtin_bit_cast(_Float16, bits));
}

WAVECHECK_HIP_API std::uint16_t __gnu_f2h_ieee(float value) {
  return __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(value));
}

// NOLINTEND(bugprone-reserved-identifier)

}  // namespace wavecheck::hip
