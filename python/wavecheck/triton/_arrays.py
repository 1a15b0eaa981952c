"""Arrays and tensors as Triton wants them, and the memory that they cover."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from triton.runtime.jit import TensorWrapper


class Array(np.ndarray[Any, Any]):
    """A NumPy array with the methods of a tensor that Triton and its autotuner call."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def stride(self, axis: int | None = None) -> Any:
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if axis is None else strides[axis]

    def numel(self) -> int:
        return self.size

    def clone(self) -> "Array":
        return self.copy()

    def copy_(self, other: "Array") -> None:
        self[...] = other

    def zero_(self) -> None:
        self[...] = 0


def as_tensor(array: np.ndarray[Any, Any]) -> Array:
    """A view that `TensorDescriptor` and `triton.reinterpret` take in place of a tensor."""
    if not array.dtype.isnative or array.dtype.hasobject:
        raise TypeError(f"a kernel cannot take an array of dtype {array.dtype}")
    return array.view(Array)


class Undefined:
    """Stands for a tensor, whose contents a launch does not get."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor

    def __getattr__(self, name: str) -> Any:
        return getattr(self.tensor, name)


def undefined(output: Any) -> Any:
    """Passes an output as fresh device memory, so that using its old contents is a finding."""
    tensor = for_triton(output)
    if Extent.of(tensor, "").bytes != tensor.numel() * tensor.dtype.itemsize:
        raise ValueError("undefined() takes only an array without gaps")
    return Undefined(tensor)


def for_triton(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return as_tensor(argument)
    if isinstance(argument, np.generic):
        return argument.item()
    if isinstance(argument, tuple):
        items = map(for_triton, argument)
        return argument._make(items) if hasattr(argument, "_make") else tuple(items)
    return argument


def unwrapped(tensor: Any) -> Any:
    while isinstance(tensor, Undefined | TensorWrapper):
        tensor = tensor.tensor if isinstance(tensor, Undefined) else tensor.base
    return tensor


def is_within_2gb(argument: Any) -> bool:
    """Triton then uses buffer instructions. As with PyTorch, the whole storage counts."""
    if hasattr(argument, "ptr_range"):
        return bool(argument.ptr_range() < 2**31)
    if isinstance(argument, Undefined):
        argument = argument.tensor
    if isinstance(argument, np.ndarray):
        # Their offsets have no sign. No tensor has a negative stride, so Triton does not ask.
        if any(stride < 0 for stride in argument.strides):
            return False
        while isinstance(argument.base, np.ndarray):
            argument = argument.base
        return Extent.of(as_tensor(argument), "").bytes < 2**31
    return hasattr(argument, "untyped_storage") and argument.untyped_storage().size() < 2**31


@dataclass
class Extent:
    """The bytes from a tensor's lowest element to its highest, or those of several that overlap."""

    name: str
    address: int
    bytes: int
    writable: bool = True
    defined: list[dict[str, int]] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.address + self.bytes

    @staticmethod
    def of(argument: Any, name: str) -> "Extent":
        tensor = unwrapped(argument)
        if isinstance(tensor, np.ndarray):
            strides, writable = tensor.strides, tensor.flags.writeable
        elif getattr(tensor, "is_cpu", False):
            strides, writable = tuple(s * tensor.dtype.itemsize for s in tensor.stride()), True
        else:
            raise TypeError(f"{name} is neither a NumPy array nor a tensor on the CPU")
        start = argument.data_ptr()
        if 0 in tensor.shape:
            return Extent(name, start, 0)
        reaches = [(size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True)]
        start += sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + tensor.dtype.itemsize
        defined = [] if isinstance(argument, Undefined) else [{"address": start, "bytes": size}]
        return Extent(name, start, size, writable, defined)

    def holds(self, other: "Extent") -> bool:
        return self.address <= other.address and other.end <= self.end


def merged(extents: Iterable[Extent]) -> list[Extent]:
    """One extent for each set that overlaps, so that aliases stay aliases on the device."""
    result: list[Extent] = []
    for extent in sorted(extents, key=lambda extent: extent.address):
        if extent.bytes == 0:
            continue
        if not result or result[-1].end <= extent.address:
            result.append(extent)
            continue
        last = result[-1]
        result[-1] = Extent(
            f"{last.name} and {extent.name}",
            last.address,
            max(last.end, extent.end) - last.address,
            last.writable or extent.writable,
            last.defined + extent.defined,
        )
    return result
