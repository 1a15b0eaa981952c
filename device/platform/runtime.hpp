// The runtime calls that a host program needs to run these kernels, by HIP's names. For nvcc they
// are mapped to CUDA's driver (link -lcuda), as HIP 5's own mapping does not compile with CUDA 13.
#pragma once

#include <string>

#ifdef __NVCC__
#include <cuda.h>

using hipError_t = CUresult;
using hipDeviceptr_t = CUdeviceptr;
using hipModule_t = CUmodule;
using hipFunction_t = CUfunction;

#define hipSuccess CUDA_SUCCESS
#define hipErrorOutOfMemory CUDA_ERROR_OUT_OF_MEMORY
#define HIP_LAUNCH_PARAM_BUFFER_POINTER CU_LAUNCH_PARAM_BUFFER_POINTER
#define HIP_LAUNCH_PARAM_BUFFER_SIZE CU_LAUNCH_PARAM_BUFFER_SIZE
#define HIP_LAUNCH_PARAM_END CU_LAUNCH_PARAM_END

#define hipDeviceGetName cuDeviceGetName
#define hipDeviceSynchronize cuCtxSynchronize
#define hipDriverGetVersion cuDriverGetVersion
#define hipFree cuMemFree
#define hipMalloc cuMemAlloc
#define hipMemcpyDtoH cuMemcpyDtoH
#define hipMemcpyHtoD cuMemcpyHtoD
#define hipModuleGetFunction cuModuleGetFunction
#define hipModuleLaunchKernel cuLaunchKernel
#define hipModuleLoad cuModuleLoad

inline const char* hipGetErrorName(CUresult error) {
  const char* name = nullptr;
  return cuGetErrorName(error, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

inline CUresult hipSetDevice(int device) {
  CUcontext context = nullptr;
  CUresult error = cuInit(0);
  if (error == CUDA_SUCCESS) error = cuDevicePrimaryCtxRetain(&context, device);
  return error == CUDA_SUCCESS ? cuCtxSetCurrent(context) : error;
}

// What the compiler calls the device: "sm_90".
inline CUresult processor_of(int device, std::string& name) {
  name = "sm_";
  for (const CUdevice_attribute digits : {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR}) {
    int value = 0;
    if (const CUresult error = cuDeviceGetAttribute(&value, digits, device)) return error;
    name += std::to_string(value);
  }
  return CUDA_SUCCESS;
}

#else
#include <hip/hip_runtime.h>

// What the compiler calls the device: "gfx942".
inline hipError_t processor_of(int device, std::string& name) {
  hipDeviceProp_t properties{};
  const hipError_t error = hipGetDeviceProperties(&properties, device);
  name = properties.gcnArchName;
  name = name.substr(0, name.find(':'));
  return error;
}

#endif
