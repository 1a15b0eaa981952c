"""Tells PyTorch's C++ core that CUDA is its accelerator.

A backend does that by registering a device guard and hooks. Both are C++ classes, which would have
to be compiled for each build of PyTorch. So this module derives them at run time from the ones that
do nothing: it copies their tables of virtual functions, and replaces a few entries.
"""

import ctypes
from pathlib import Path
from typing import Any

import torch

from .._model import Unsupported, bridge

# Values of c10::DeviceType.
_CPU, _CUDA = 0, 1
# The first virtual functions of c10::impl::DeviceGuardImplInterface and of
# at::AcceleratorHooksInterface, in order. These are the same in all supported releases.
_GUARD = (
    "type exchangeDevice getDevice setDevice uncheckedSetDevice getStream getDefaultStream "
    "getStreamFromGlobalPool getNewStream exchangeStream"
).split()
_HOOKS = (
    "destructor deletingDestructor isBuilt isAvailable hasPrimaryContext init deviceCount "
    "setCurrentDevice getCurrentDevice exchangeDevice maybeExchangeDevice isPinnedPtr "
    "getPinnedMemoryAllocator"
).split()
# More entries than either class has; and those before them, which dynamic_cast reads.
_ENTRIES, _PREFIX = 96, 2

has_pinned_memory = False


def _library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / name))


def _keep_for_ever(value: Any) -> Any:
    """Tensors are still freed after Python has cleared its modules."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


def _derived_table(instance: int, names: list[str], overrides: dict[str, Any]) -> int:
    prefix_bytes = _PREFIX * ctypes.sizeof(ctypes.c_void_p)
    base = ctypes.c_size_t.from_address(instance).value - prefix_bytes
    kind = ctypes.c_void_p * (_PREFIX + _ENTRIES)
    table = _keep_for_ever(kind.from_buffer_copy(kind.from_address(base)))
    for name, function in overrides.items():
        table[_PREFIX + names.index(name)] = ctypes.cast(function, ctypes.c_void_p)
    return ctypes.addressof(table) + prefix_bytes


def _register_guard() -> None:
    """One device with one stream."""
    ours = bridge.library()
    overrides = {"type": ours.wavecheck_torch_one}
    overrides |= {name: ours.wavecheck_torch_device for name in ("exchangeDevice", "getDevice")}
    overrides |= {name: ours.wavecheck_torch_stream for name in _GUARD if "Stream" in name}
    symbol = "_ZN3c104impl26device_guard_impl_registryE"
    registry = (ctypes.c_size_t * (_CUDA + 1)).in_dll(_library("libc10.so"), symbol)
    guard = _keep_for_ever(ctypes.c_size_t(_derived_table(registry[_CPU], _GUARD, overrides)))
    registry[_CUDA] = ctypes.addressof(guard)


def _override_hooks() -> None:
    get_hooks = _library("libtorch_cpu.so")["_ZN2at6detail12getCUDAHooksEv"]
    get_allocator = _library("libc10.so")["_ZN3c1015GetCPUAllocatorEv"]
    get_hooks.restype = get_allocator.restype = ctypes.c_void_p

    def pinned_allocator() -> int:
        global has_pinned_memory
        has_pinned_memory = True
        return int(get_allocator())

    agreeing = "isBuilt", "isAvailable", "hasPrimaryContext", "init", "deviceCount"
    overrides: dict[str, Any] = dict.fromkeys(agreeing, bridge.library().wavecheck_torch_one)
    callback = ctypes.CFUNCTYPE(ctypes.c_void_p)(pinned_allocator)
    overrides["getPinnedMemoryAllocator"] = _keep_for_ever(callback)
    hooks = get_hooks()
    ctypes.c_size_t.from_address(hooks).value = _derived_table(hooks, _HOOKS, overrides)


def install() -> None:
    _register_guard()
    _override_hooks()
    if torch._C._accelerator_getAccelerator() != torch.device("cuda"):
        raise Unsupported(f"this build of PyTorch {torch.__version__}")
    # Backward passes then run in the caller's thread, so their launches have the caller's stack.
    torch.autograd.set_multithreading_enabled(False)
