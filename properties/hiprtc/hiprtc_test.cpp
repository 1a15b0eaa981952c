#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <array>

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

// What HIP 5.2's header does not declare yet. The names are our own, so that a newer one fits too.
extern "C" {
int get_bitcode(hiprtcProgram, char*) __asm__("hiprtcGetBitcode");
int get_bitcode_size(hiprtcProgram, std::size_t*) __asm__("hiprtcGetBitcodeSize");
int link_create(unsigned, const int*, void**, void**) __asm__("hiprtcLinkCreate");
int link_add_data(void*, int, const void*, std::size_t, const char*, unsigned, int*,
                  void**) __asm__("hiprtcLinkAddData");
int link_add_file(void*, int, const char*, unsigned, int*, void**) __asm__("hiprtcLinkAddFile");
int link_complete(void*, void**, std::size_t*) __asm__("hiprtcLinkComplete");
int link_destroy(void*) __asm__("hiprtcLinkDestroy");
}

namespace wavecheck::test {
namespace {

using Texts = std::vector<const char*>;

constexpr int kBitcode = 100, kBundle = 101, kArchive = 102, kLinkingError = 100;

struct Program {
  explicit Program(const char* source, const char* name = "test.cu", Texts texts = {},
                   Texts names = {}) {
    REQUIRE(hiprtcCreateProgram(&handle, source, name, static_cast<int>(texts.size()), texts.data(),
                                names.data()) == HIPRTC_SUCCESS);
  }
  Program(const Program&) = delete;
  ~Program() { hiprtcDestroyProgram(&handle); }

  hiprtcResult compile(Texts options = {}) const {
    return hiprtcCompileProgram(handle, static_cast<int>(options.size()), options.data());
  }
  void require_compiles(Texts options = {}) const {
    const hiprtcResult result = compile(std::move(options));
    INFO(log());
    REQUIRE(result == HIPRTC_SUCCESS);
  }
  std::string read(auto get_size, auto get) const {
    std::size_t size = 0;
    REQUIRE(get_size(handle, &size) == 0);
    std::string bytes(size, '\0');
    REQUIRE(get(handle, bytes.data()) == 0);
    return bytes;
  }
  std::string log() const { return read(hiprtcGetProgramLogSize, hiprtcGetProgramLog); }
  std::string code() const { return read(hiprtcGetCodeSize, hiprtcGetCode); }
  std::string lowered(const char* expression) const {
    const char* name = "none";
    hiprtcGetLoweredName(handle, expression, &name);
    return name;
  }

  hiprtcProgram handle = nullptr;
};

// What one wave of the kernel leaves in its argument, an int.
int result_of(const void* code, const std::string& name) {
  hipModule_t module = nullptr;
  hipFunction_t kernel = nullptr;
  void* result = nullptr;
  REQUIRE(hipModuleLoadData(&module, code) == hipSuccess);
  REQUIRE(hipModuleGetFunction(&kernel, module, name.c_str()) == hipSuccess);
  REQUIRE(hipMalloc(&result, sizeof(int)) == hipSuccess);
  REQUIRE(hipMemset(result, 0, sizeof(int)) == hipSuccess);
  void* argument = static_cast<void*>(&result);
  REQUIRE(hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, &argument, nullptr) ==
          hipSuccess);
  int value = 0;
  REQUIRE(hipMemcpy(&value, result, sizeof value, hipMemcpyDeviceToHost) == hipSuccess);
  return value;
}

TEST_CASE("a program has HIP's device API and its own headers, but no C++ library") {
  const Program program(R"(
    #include <hip/hip_runtime.h>
    #include "math/one.h"
    #include <../two.h>
    #include "/no/such/folder/three.h"
    namespace std { template <class T> struct array { T only; }; }
    extern "C" __global__ void sum(int* out) {
      int unused;
      const std::array<float> half{__half2float(__float2half(0.5f))};
      __syncthreads();
      atomicAdd(out, int(2 * half.only) * (ONE + TWO + THREE + FOUR) + __shfl_xor(0, 1));
    })",
                        "sum.cu", {"#define ONE 1", "#define TWO 2", "#define THREE 3"},
                        {"math/one.h", "../two.h", "/no/such/folder/three.h"});
  program.require_compiles({"-DFOUR=4", "", "-hip-pch", "-Wall"});
  CHECK_THAT(program.log(), Catch::StartsWith("sum.cu:8:11: warning: unused variable"));
  CHECK(result_of(program.code().data(), "sum") == 640);
  std::size_t size = 0;
  CHECK(get_bitcode_size(program.handle, &size) == HIPRTC_ERROR_INVALID_PROGRAM);
}

TEST_CASE("name expressions instantiate templates and give symbols") {
  const Program program(R"(
    namespace space { __device__ int count; }
    template <int N, class T> __global__ void set(T* out) { if (threadIdx.x == 0) *out = N; }
    extern "C" __global__ void plain() {}
    __global__ void twice(int) {}
    __global__ void twice(float) {} // no newline follows)",
                        nullptr);
  const char* overload = "static_cast<void (*)(float)>(twice)";
  for (const char* expression : {"set<7, int>", "&set<8, int>", "&space::count", "plain", overload})
    REQUIRE(hiprtcAddNameExpression(program.handle, expression) == HIPRTC_SUCCESS);
  CHECK(program.lowered("plain") == "none");
  program.require_compiles({"-Werror", "-Wall"});
  CHECK(program.lowered("&space::count") == "_ZN5space5countE");
  CHECK(program.lowered("&plain") == "plain");
  CHECK(program.lowered(overload) == "_Z5twicef");
  CHECK(program.lowered("set<9, int>") == "none");
  CHECK(result_of(program.code().data(), program.lowered("set<7, int>")) == 7);
  CHECK(result_of(program.code().data(), program.lowered("&set<8, int>")) == 8);
}

TEST_CASE("a failed compilation leaves its cause in the log, and can be repeated") {
  const Program program("__global__ void idle() {\n  MISSING;\n}", "some/folder/idle.cu");
  CHECK(program.compile() == HIPRTC_ERROR_COMPILATION);
  CHECK_THAT(program.log(), contains("idle.cu:2:3: error") && contains("ROCM_PATH"));
  CHECK(program.code().empty());
  CHECK(program.compile({"--no-such-option"}) == HIPRTC_ERROR_COMPILATION);
  CHECK_THAT(program.log(), contains("--no-such-option"));
  program.require_compiles({"-DMISSING=", "--gpu-architecture=gfx1201"});
  CHECK(program.log().empty());
  CHECK((program.code().find("amdhsa--gfx1201") != std::string::npos));
}

TEST_CASE("bitcode, bundles and archives of them link into one code object") {
  const Program caller(R"(
    __device__ int tens(), hundreds();
    extern "C" __device__ int ones();
    template <int N> __global__ void add(int* out) {
      if (threadIdx.x == 0) *out = N + hundreds() + tens() + ones();
    })");
  REQUIRE(hiprtcAddNameExpression(caller.handle, "add<4000>") == HIPRTC_SUCCESS);
  caller.require_compiles({"-fgpu-rdc"});
  const std::string bitcode = caller.read(get_bitcode_size, get_bitcode);
  const std::string text =
      "target triple = \"amdgcn-amd-amdhsa\"\ndefine i32 @ones() { ret i32 1 }";

  const toolchain::TemporaryDirectory folder;
  const auto bundle = [&](const std::string& name, const std::string& value) {
    const std::string path = folder.path() / name;
    toolchain::write_file(path + ".hip",
                          "__attribute__((device)) int " + name + "() { return " + value + "; }");
    REQUIRE(wavecheck({"cc", "--offload-arch=gfx90a,gfx942", "-fgpu-rdc", "--cuda-device-only",
                       "--gpu-bundle-output", "-emit-llvm", "-nogpuinc", "-c", path + ".hip", "-o",
                       path + ".bc"})
                .status == 0);
    return path + ".bc";
  };
  const std::string archive = folder.path() / "hundreds.a";
  REQUIRE(toolchain::capture({{AR, "rcS", archive, bundle("hundreds", "300")}}).status == 0);

  // The error log and its size, and flags for the compiler with their count.
  std::array<char, 200> log{};
  Texts flags{"-mllvm", "-inline-threshold=1"};
  const std::array options{5, 6, 10000, 10001};
  // NOLINTBEGIN(performance-no-int-to-ptr): the API passes numbers so
  std::array<void*, 4> values{log.data(), reinterpret_cast<void*>(log.size()),
                              static_cast<void*>(flags.data()), reinterpret_cast<void*>(2)};
  // NOLINTEND(performance-no-int-to-ptr)
  void *linker = nullptr, *code = nullptr;
  std::size_t size = 0;
  REQUIRE(link_create(4, options.data(), values.data(), &linker) == 0);
  CHECK(link_add_data(linker, kBitcode, bitcode.data(), bitcode.size(), "", 0, {}, {}) == 0);
  CHECK(link_add_data(linker, kBitcode, text.c_str(), text.size() + 1, nullptr, 0, {}, {}) == 0);
  CHECK(link_add_file(linker, kArchive, archive.c_str(), 0, {}, {}) == 0);
  CHECK(link_complete(linker, &code, &size) == kLinkingError);
  CHECK_THAT(log.data(), contains("undefined") && contains("tens()"));

  CHECK(link_add_file(linker, kBundle, bundle("tens", "20").c_str(), 0, {}, {}) == 0);
  REQUIRE(link_complete(linker, &code, &size) == 0);
  CHECK(result_of(code, caller.lowered("add<4000>")) == 4321);

  CHECK(link_add_file(linker, kBitcode, "/no/such", 0, {}, {}) ==
        HIPRTC_ERROR_PROGRAM_CREATION_FAILURE);
  CHECK(link_add_data(linker, 1, "ptx", 3, "", 0, {}, {}) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(link_destroy(linker) == 0);
  CHECK(link_destroy(linker) == HIPRTC_ERROR_INVALID_INPUT);
}

TEST_CASE("null pointers and dead handles are refused") {
  hiprtcProgram program = nullptr;
  std::size_t size = 0;
  int major = 0, minor = 0;
  CHECK(hiprtcCreateProgram(nullptr, "x", "", 0, {}, {}) == HIPRTC_ERROR_INVALID_PROGRAM);
  CHECK(hiprtcCreateProgram(&program, nullptr, "", 0, {}, {}) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcCreateProgram(&program, "x", "", 1, {}, {}) == HIPRTC_ERROR_INVALID_INPUT);
  REQUIRE(hiprtcCreateProgram(&program, "x", "", 0, {}, {}) == HIPRTC_SUCCESS);
  CHECK(hiprtcCompileProgram(program, 1, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcGetCode(program, nullptr) == HIPRTC_ERROR_INVALID_INPUT);
  CHECK(hiprtcDestroyProgram(&program) == HIPRTC_SUCCESS);
  CHECK(hiprtcGetCodeSize(program, &size) == HIPRTC_ERROR_INVALID_PROGRAM);
  CHECK(hiprtcVersion(&major, &minor) == HIPRTC_SUCCESS);
  CHECK(major == 9);
  CHECK(hiprtcGetErrorString(HIPRTC_ERROR_INTERNAL_ERROR) ==
        std::string("HIPRTC_ERROR_INTERNAL_ERROR"));
}

TEST_CASE(
    "under run, any name for hipRTC finds the drop-in, and findings have the source's lines") {
  const char* library = GENERATE("libhiprtc.so.7", "/opt/rocm/lib/libhiprtc.so",
                                 "/wheel/libhiprtc-1a2b.so.6", "libamdhip64.so.5");
  const toolchain::Captured run =
      wavecheck({"run", "--arch", "gfx1100", "--", CLIENT, library,
                 "extern \"C\" __global__ void kernel(int* out) {\n  out[threadIdx.x] = 1;\n}"});
  CAPTURE(library);
  CHECK_THAT(run.errors, contains("fill.cu:2:") && contains("out-of-bounds"));
  CHECK(run.status == 66);
}

TEST_CASE("without a compiler, hipRTC says so") {
  const toolchain::Captured run = toolchain::capture(
      {{WAVECHECK, "run", "--", CLIENT, "libhiprtc.so", "int x;"}, {{"WAVECHECK_CLANG", "/no"}}});
  CHECK_THAT(run.errors, contains("hipRTC: cannot run /no"));
  CHECK(run.status != 0);
}

}  // namespace
}  // namespace wavecheck::test
