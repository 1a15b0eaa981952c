"""Device memory and launches of compiled Triton kernels, through the HIP runtime's C API."""

import ctypes

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental.gluon._runtime import GluonASTSource

RUNTIME = ctypes.CDLL("libamdhip64.so")
RUNTIME.hipGetErrorString.restype = ctypes.c_char_p
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
TRITON_TYPES = {"float16": "fp16", "float32": "fp32"}


def call(name, *arguments):
    if status := getattr(RUNTIME, name)(*arguments):
        raise RuntimeError(f"{name}: {RUNTIME.hipGetErrorString(status).decode()}")


class Tensor:
    """Device memory that nothing has written yet."""

    def __init__(self, shape, dtype):
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.size = ctypes.c_size_t(int(np.prod(shape)) * self.dtype.itemsize)
        self.pointer = ctypes.c_void_p()
        call("hipMalloc", ctypes.byref(self.pointer), self.size)

    @classmethod
    def of(cls, array):
        array = np.ascontiguousarray(array)
        tensor = cls(array.shape, array.dtype)
        call("hipMemcpy", tensor.pointer, array.ctypes, tensor.size, HOST_TO_DEVICE)
        return tensor

    def data_ptr(self):
        return self.pointer.value

    def numpy(self):
        array = np.empty(self.shape, self.dtype)
        call("hipMemcpy", array.ctypes, self.pointer, self.size, DEVICE_TO_HOST)
        return array


def compile_kernel(arch, function, arguments, keywords):
    """Specialises on alignment and on the range of pointers, as Triton's launcher does."""
    constants = {name: keywords[name] for name in function.arg_names[len(arguments) :]}
    options = {name: value for name, value in keywords.items() if name not in constants}
    signature, attributes = {}, {}
    for index, (name, value) in enumerate(zip(function.arg_names, arguments, strict=False)):
        if isinstance(value, Tensor):
            signature[name] = "*" + TRITON_TYPES[value.dtype.name]
            attributes[(index,)] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
        elif isinstance(value, float):
            signature[name] = "fp32"
        else:
            signature[name] = "i32"
            attributes[(index,)] = [["tt.divisibility", 16]] if value % 16 == 0 else []
    signature |= dict.fromkeys(constants, "constexpr")
    source = GluonASTSource if function.is_gluon() else ASTSource
    target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
    return triton.compile(source(function, signature, constants, attributes), target, options)


def c_value(value):
    if isinstance(value, Tensor):
        return value.pointer
    return ctypes.c_float(value) if isinstance(value, float) else ctypes.c_int32(value)


def launch(arch, function, grid, *arguments, **keywords):
    """`keywords` are the kernel's constants and Triton's options. Returns the assembly."""
    kernel = compile_kernel(arch, function, arguments, keywords)
    module, entry = ctypes.c_void_p(), ctypes.c_void_p()
    call("hipModuleLoadData", ctypes.byref(module), kernel.asm["hsaco"])
    call("hipModuleGetFunction", ctypes.byref(entry), module, kernel.name.encode())
    # Triton appends two pointers to scratch buffers, which these kernels do not use.
    values = [*map(c_value, arguments), ctypes.c_void_p(), ctypes.c_void_p()]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    block = (kernel.metadata.num_warps * kernel.metadata.warp_size, 1, 1)
    shape = (*(*grid, 1, 1)[:3], *block, kernel.metadata.shared)
    call("hipModuleLaunchKernel", entry, *shape, None, pointers, None)
    call("hipDeviceSynchronize")
    call("hipModuleUnload", module)
    return kernel.asm["amdgcn"]
