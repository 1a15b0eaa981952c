// Usage: opencl_host WORKLOAD.cl [SCALE]
// Runs the OpenCL twin of a HIP workload. The file's name selects the workload and the kernel.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "workloads.hpp"

namespace wavecheck::bench {
namespace {

struct Dim {
  size_t x, y = 1;
};

// The kernels take their sizes as int.
float as_argument(float value) { return value; }
cl_int as_argument(size_t size) { return static_cast<cl_int>(size); }

// Calls kernel(input arrays..., result.out, scalars...) and reports the result.
template <class T, class... Scalars>
int run(cl::Kernel& kernel, Dim grid, Dim block, std::vector<std::vector<T>*> arrays,
        Result<T>& result, Scalars... scalars) {
  const cl::Context context = kernel.getInfo<CL_KERNEL_CONTEXT>();
  const cl::CommandQueue queue(context);
  arrays.push_back(&result.out);
  std::vector<cl::Buffer> buffers;
  cl_uint index = 0;
  for (std::vector<T>* host : arrays) {
    buffers.emplace_back(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                         host->size() * sizeof(T), host->data());
    kernel.setArg(index++, buffers.back());
  }
  (kernel.setArg(index++, as_argument(scalars)), ...);
  const Seconds seconds = timed([&] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange,
                               cl::NDRange(grid.x * block.x, grid.y * block.y),
                               cl::NDRange(block.x, block.y));
    queue.finish();
  });
  queue.enqueueReadBuffer(buffers.back(), CL_TRUE, 0, result.out.size() * sizeof(T),
                          result.out.data());
  return result.report(seconds);
}

cl::Program build(const std::string& source) {
  try {
    return {cl::Context(CL_DEVICE_TYPE_DEFAULT), source, /*build=*/true};
  } catch (const cl::BuildError& error) {
    for (const auto& log : error.getBuildLog()) std::fputs(log.second.c_str(), stderr);
    throw;
  }
}

int run_workload(const std::string& name, const std::string& source, size_t scale) {
  cl::Kernel kernel(build(source), name.c_str());
  if (name == "saxpy") {
    Saxpy p(scale);
    return run(kernel, {ceil_div(p.n, 256)}, {256}, {&p.x}, p, p.a, p.n);
  }
  if (name == "transpose") {
    Transpose p(scale);
    return run(kernel, {ceil_div(p.rows, 32), ceil_div(p.cols, 32)}, {32, 8}, {&p.in}, p, p.rows,
               p.cols);
  }
  if (name == "reduce") {
    Reduce p(scale);
    return run(kernel, {ceil_div(p.n, 256)}, {256}, {&p.in}, p, p.n);
  }
  if (name == "maxpool") {
    Maxpool p(scale);
    return run(kernel, {ceil_div(p.total, 256)}, {256}, {&p.in}, p, p.h, p.w, p.c, p.oh, p.ow,
               p.total);
  }
  if (name == "softmax") {
    Softmax p(scale);
    return run(kernel, {p.rows}, {256}, {&p.in}, p, p.cols);
  }
  if (name == "sgemm") {
    Sgemm p(scale);
    return run(kernel, {p.m / 64, p.n / 64}, {16, 16}, {&p.a, &p.b}, p, p.n, p.k);
  }
  std::fprintf(stderr, "unknown workload '%s'\n", name.c_str());
  return kCannotRun;
}

}  // namespace
}  // namespace wavecheck::bench

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  try {
    std::ifstream file(argc > 1 ? argv[1] : "");
    if (!file) {
      std::fputs("usage: opencl_host WORKLOAD.cl [SCALE]\n", stderr);
      return kCannotRun;
    }
    return run_workload(std::filesystem::path(argv[1]).stem(),
                        std::string(std::istreambuf_iterator<char>(file), {}),
                        parse_scale(argc, argv, 2));
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s: OpenCL error %d\n", error.what(), error.err());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return kCannotRun;
}
