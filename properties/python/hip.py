"""Device memory, through the HIP runtime's C API."""

import ctypes

import numpy as np

RUNTIME = ctypes.CDLL("libamdhip64.so")
RUNTIME.hipGetErrorString.restype = ctypes.c_char_p
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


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
