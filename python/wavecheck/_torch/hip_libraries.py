"""Lets the kernels of a HIP library reach the tensors whose `data_ptr()` it is given.

Such a library runs on the HIP runtime's own device, which gets the tensors as registered memory.
Nothing happens until the program has loaded that runtime.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader
from types import FrameType
from typing import Any

import torch

from .._model import events, hip_runtime, memory
from .._model.memory import Block
from .tensors import block_of

_runtime: ctypes.CDLL | None = None


def wait() -> None:
    """PyTorch's operators and Triton's kernels come after all the library's work."""
    if _runtime is not None:
        _runtime.hipDeviceSynchronize()


class _WaitBeforeLaunch(events.Listener):
    def launching(self) -> None:
        wait()


def _share(block: Block | None) -> None:
    if _runtime is None or block is None or block.on_free is not None:
        return
    address = ctypes.c_void_p(block.address)
    if status := _runtime.hipHostRegister(address, ctypes.c_size_t(block.size), 0):
        raise RuntimeError(f"HIP error {status}: cannot register a tensor's memory")
    block.on_free = functools.partial(_runtime.hipHostUnregister, address)
    block.note_write(block.whole)  # what the library writes cannot be seen from here


def _is_for_triton(caller: FrameType) -> bool:
    """Triton writes a function of this name for each kernel, to classify its arguments."""
    package = str(caller.f_globals.get("__name__")).partition(".")[0]
    return package in ("triton", "wavecheck") or caller.f_code.co_name == "dynamic_func"


def _data_ptr(tensor: torch.Tensor) -> int:
    address = torch._C.TensorBase.data_ptr(tensor)
    # Sharing makes a tensor defined, which would hide what Triton's kernels do with an empty one.
    if tensor.is_cuda and not _is_for_triton(sys._getframe(1)):
        _share(block_of(tensor))
    return address


def _look_for_runtime() -> None:
    global _runtime
    if _runtime is not None or (_runtime := hip_runtime.if_loaded()) is None:
        return
    events.listeners.append(_WaitBeforeLaunch())
    torch.Tensor.data_ptr = _data_ptr
    for block in memory.live_blocks():
        _share(block)


def _then_looking(load: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(load)
    def load_and_look(*arguments: Any, **options: Any) -> Any:
        result = load(*arguments, **options)
        _look_for_runtime()
        return result

    return load_and_look


def install() -> None:
    for loader, method in (ctypes.CDLL, "__init__"), (ExtensionFileLoader, "exec_module"):
        setattr(loader, method, _then_looking(getattr(loader, method)))
    _look_for_runtime()
