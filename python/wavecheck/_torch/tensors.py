"""Makes "cuda" tensors, and CPU tensors that share their memory."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._model import target
from .._model.memory import Block, block_around, usage
from .._model.view import View

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
HOST_KERNEL = torch._C.DispatchKey.CPU

_DLPACK_CUDA, _DLPACK_DEVICE_AT = 2, 8
# Most arguments that are no tensors; one look-up spares each a row of `isinstance`.
_PLAIN_TYPES = frozenset((int, float, bool, str, type(None), torch.dtype, torch.device))
# The CPU's kernel only records its arguments, so it serves any device.
set_storage = functools.partial(
    torch.ops.aten.set_.source_Storage_storage_offset._op_dk, HOST_KERNEL
)
_storage_at = torch._C._construct_storage_from_data_pointer


def leaves(value: Any) -> list[torch.Tensor]:
    """The tensors among an operator's arguments or results."""
    found: list[torch.Tensor] = []
    map_tensors(found.append, value)
    return found


def map_tensors(change: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, tuple):
        return tuple([map_tensors(change, item) for item in value])
    if isinstance(value, list):
        return [map_tensors(change, item) for item in value]
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    return value


def require_device(device: torch.device) -> None:
    if device.index not in (None, 0):
        raise RuntimeError(f"HIP error: invalid device ordinal: there is one GPU, so no {device}")


@functools.cache
def _prototype(dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """Importing from DLPack is the one way to a "cuda" tensor that needs no allocator."""
    with torch.inference_mode(False):
        if dtype != torch.uint8:
            return _prototype(torch.uint8, device).view(dtype).detach()
        host = torch.empty(16, dtype=dtype, device=CPU)
        if device == CPU:
            return host
        capsule = torch._C._to_dlpack(host)
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int.from_address(address + _DLPACK_DEVICE_AT).value = _DLPACK_CUDA
        return torch._C._from_dlpack(capsule)


_alias = functools.partial(
    torch.ops.aten.alias.default._op_dk, torch._C.DispatchKey.CompositeExplicitAutograd
)


def tensor_on(
    storage: Any, dtype: torch.dtype, offset: int, shape: Sequence[int], strides: Sequence[int]
) -> torch.Tensor:
    tensor = _alias(_prototype(dtype, storage.device))
    set_storage(tensor, storage, offset, shape, strides)
    return tensor


def new_storage(size: int, *, is_undefined: bool) -> Any:
    """PyTorch keeps a storage's Python object, and so the block, as long as any tensor uses it."""
    if size == 0:
        return _storage_at(0, GPU, 0)
    capacity = target.current()._properties["memory_bytes"]
    if usage.bytes.current + size > capacity:
        raise torch.OutOfMemoryError(
            f"HIP out of memory. Tried to allocate {size} bytes, with {usage.bytes.current} of "
            f"{capacity} in use"
        )
    return part_of(Block(size, is_undefined=is_undefined), 0, size)


def part_of(block: Block, offset: int, size: int) -> Any:
    storage = _storage_at(block.address + offset, GPU, size)
    storage.block = block
    return storage


def block_under(storage: Any) -> Block | None:
    block: Block | None = getattr(storage, "block", None)
    if block is not None or storage.device != GPU or storage.nbytes() == 0:
        return block
    return block_around(storage.data_ptr())  # DLPack makes a second storage on the same memory


def block_of(tensor: torch.Tensor) -> Block | None:
    """None for an empty storage."""
    return block_under(tensor.untyped_storage())


def view_of(tensor: torch.Tensor) -> View:
    size = tensor.element_size()
    strides = tuple(stride * size for stride in tensor.stride())
    return View(torch._C.TensorBase.data_ptr(tensor), tuple(tensor.shape), strides, size)


def _host_storage(storage: Any) -> Any:
    host = getattr(storage, "host", None)
    if host is None:
        host = storage.host = _storage_at(storage.data_ptr(), CPU, storage.nbytes())
        host.block = block_under(storage)
    return host


def laid_out_as(tensor: torch.Tensor, storage: Any) -> torch.Tensor:
    result = tensor_on(
        storage, tensor.dtype, tensor.storage_offset(), tensor.shape, tensor.stride()
    )
    if tensor.is_conj():
        torch._C._set_conj(result, True)
    if tensor.is_neg():
        torch._C._set_neg(result, True)
    return result


def host_alias(tensor: torch.Tensor) -> torch.Tensor:
    return laid_out_as(tensor, _host_storage(tensor.untyped_storage()))


def device_copy(tensor: torch.Tensor) -> torch.Tensor:
    """With the same strides."""
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise NotImplementedError("wavecheck has no sparse, quantized or nested tensors on the GPU")
    source = tensor.untyped_storage()
    storage = new_storage(source.nbytes(), is_undefined=False)
    if source.nbytes() > 0:
        storage.block.pages.expect_dense_writes()
        ctypes.memmove(storage.data_ptr(), source.data_ptr(), source.nbytes())
    return laid_out_as(tensor, storage)
