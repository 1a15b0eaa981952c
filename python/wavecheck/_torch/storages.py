"""Allocating and resizing on the GPU, for which PyTorch's C++ has no allocator here."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import make_channels_last_strides_for

from .._model.view import View
from . import tensors
from .tensors import GPU

Sizes = Sequence[int]


def _strides_for(shape: Sizes, memory_format: torch.memory_format | None = None) -> Sizes:
    if memory_format in (torch.channels_last, torch.channels_last_3d):
        return make_channels_last_strides_for(list(shape))
    strides = [1] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        strides[axis] = strides[axis + 1] * max(shape[axis + 1], 1)
    return strides


def _bytes_for(dtype: torch.dtype, offset: int, shape: Sizes, strides: Sizes) -> int:
    if any(size < 0 for size in shape):
        raise RuntimeError(f"Trying to create tensor with negative dimension: {list(shape)}")
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return 0 if 0 in shape else (last + 1) * dtype.itemsize


def _poison_for(dtype: torch.dtype) -> int:
    """The byte that fills fresh memory, so that a test notices an output that no kernel wrote."""
    if dtype.is_floating_point or dtype.is_complex:
        return 0x80 if str(dtype).endswith("fnuz") else 0xFF  # NaNs
    # Not 0xFF, since tests expect -1 nearly as often as 0. Negative, so a loop up to it ends.
    return 1 if dtype == torch.bool else 0xA5


def _fresh_storage(size: int, dtype: torch.dtype) -> Any:
    storage = tensors.new_storage(size, is_undefined=True)
    if size > 0:
        storage.block.pages.fill(_poison_for(dtype), size)
    return storage


def _empty_strided(
    shape: Sizes, strides: Sizes, *, dtype: Any = None, device: torch.device = GPU, **_: Any
) -> Tensor:
    tensors.require_device(device)
    dtype = dtype or torch.get_default_dtype()
    storage = _fresh_storage(_bytes_for(dtype, 0, shape, strides), dtype)
    return tensors.tensor_on(storage, dtype, 0, shape, strides)


def _empty(shape: Sizes, *, memory_format: Any = None, **options: Any) -> Tensor:
    return _empty_strided(shape, _strides_for(shape, memory_format), **options)


def _copy_bytes(target: Any, source: Any, size: int) -> None:
    ctypes.memmove(target.data_ptr(), source.data_ptr(), size)
    if block := getattr(target, "block", None):
        block.note_write(View(block.address, (size,), (1,), 1))


def _set(tensor: Tensor, storage: Any, offset: int, shape: Sizes, strides: Sizes = ()) -> Tensor:
    """A storage that is too small is replaced, for this tensor alone."""
    strides = strides or _strides_for(shape)
    size = _bytes_for(tensor.dtype, offset, shape, strides)
    if size > storage.nbytes():
        small, storage = storage, _fresh_storage(size, tensor.dtype)
        _copy_bytes(storage, small, small.nbytes())
    tensors.set_storage(tensor, storage, offset, shape, strides)
    return tensor


def _set_whole(tensor: Tensor, storage: Any) -> Tensor:
    return _set(tensor, storage, 0, [storage.nbytes() // tensor.element_size()])


def _set_like(tensor: Tensor, other: Tensor) -> Tensor:
    return _set(
        tensor, other.untyped_storage(), other.storage_offset(), other.shape, other.stride()
    )


def _resize(tensor: Tensor, shape: Sizes, *, memory_format: Any = None) -> Tensor:
    if list(shape) == list(tensor.shape) and memory_format is None:
        return tensor
    strides = _strides_for(shape, memory_format)
    return _set(tensor, tensor.untyped_storage(), tensor.storage_offset(), shape, strides)


KERNELS: dict[str, Callable[..., Any]] = {
    "empty.memory_format": _empty,
    "empty_strided": _empty_strided,
    "resize_": _resize,
    "set_": lambda tensor: _set_whole(tensor, tensors.new_storage(0, is_undefined=False)),
    "set_.source_Storage": _set_whole,
    "set_.source_Storage_storage_offset": _set,
    "set_.source_Tensor": _set_like,
}


def _new_untyped_storage(kind: type, *arguments: Any, **options: Any) -> Any:
    """`deepcopy`, `pickle` and `torch.load` allocate through this."""
    device = options.get("device")
    if device is None or torch.device(device).type != "cuda":
        return torch._C.StorageBase.__new__(kind, *arguments, **options)
    tensors.require_device(torch.device(device))
    if not arguments or isinstance(arguments[0], int):
        return _fresh_storage(sum(arguments), torch.uint8)
    host = torch.UntypedStorage(*arguments)
    return tensors.new_storage(host.nbytes(), is_undefined=True).copy_(host)


def install() -> None:
    torch.UntypedStorage.__new__ = _new_untyped_storage
    # Inductor's code allocates through this shortcut.
    torch._C._dynamo.guards._empty_strided_cuda = lambda shape, strides, dtype: _empty_strided(
        shape, strides, dtype=dtype
    )
