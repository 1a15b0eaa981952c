// The linker of HIP 7. ROCm's takes SPIR-V alone, which only AMD's own translator reads. So a
// program learns here what it would learn from ROCm's, until it hands over SPIR-V.
#include <set>

#include "model/hip/call.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hip {

enum class LinkerHandle : u64 {};

namespace {

// Never destroyed, since the program's own destructors may still call HIP.
std::set<LinkerHandle>& linkers() {
  static auto* const live = new std::set<LinkerHandle>;
  return *live;
}

void require_linker(LinkerHandle linker, Error otherwise) {
  require(linkers().contains(linker), otherwise, "there is no such linker");
}

[[noreturn]] void add_input(LinkerHandle linker, int type, Error if_unknown) {
  constexpr int kSpirv = 103;
  require(type == kSpirv, "ROCm links only SPIR-V here; hiprtcLinkAddData takes bitcode");
  require_linker(linker, if_unknown);
  throw Unsupported("linking SPIR-V");
}

}  // namespace

WAVECHECK_HIP_API Error hipLinkCreate(unsigned count, const int* options, void** values,
                                      LinkerHandle* result) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr int kLastOfCuda = 29;  // hipJitOptionNumOptions
    require_pointers(result);
    if (count != 0) require_pointers(options, values);
    for (const int option : std::span(options, count))
      require(option > kLastOfCuda, "ROCm refuses the options that come from CUDA");
    *result = *linkers().insert(LinkerHandle{hip.new_handle()}).first;
  });
}

WAVECHECK_HIP_API Error hipLinkAddData(LinkerHandle linker, int type, const void* bytes,
                                       std::size_t size, const char* /*name*/, unsigned /*count*/,
                                       const int* /*options*/, void** /*values*/) {
  return call(__func__, [&](ProcessState&) {
    require(bytes != nullptr && size != 0, Error::invalid_image, "the input is empty");
    add_input(linker, type, Error::invalid_handle);
  });
}

WAVECHECK_HIP_API Error hipLinkAddFile(LinkerHandle linker, int type, const char* /*path*/,
                                       unsigned /*count*/, const int* /*options*/,
                                       void** /*values*/) {
  return call(__func__, [&](ProcessState&) {
    require(linker != LinkerHandle{}, Error::invalid_handle, "the linker is null");
    add_input(linker, type, Error::invalid_value);
  });
}

WAVECHECK_HIP_API Error hipLinkComplete(LinkerHandle linker, void** code, std::size_t* size) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(code, size);
    require_linker(linker, Error::invalid_value);
    throw Failure{Error::invalid_configuration, "the linker has no input"};
  });
}

WAVECHECK_HIP_API Error hipLinkDestroy(LinkerHandle linker) {
  return release_call(__func__, linker, [&](ProcessState&) {
    require_linker(linker, Error::invalid_value);
    linkers().erase(linker);
  });
}

}  // namespace wavecheck::hip
