"""The memory that a launch gets.

A "cuda" tensor is on the device already, with the whole of its storage. A NumPy array or a CPU
tensor is lent to the device for one launch, from its lowest element to its highest.
"""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _torch
from .._model.bridge import Message
from .._model.target import Target
from .._model.view import View
from ._arrays import Undefined, has_layout, unwrapped, view_of

# The device keeps what an address leaves modulo this, since Triton compiles for it.
_KEPT_ALIGNMENT = 16


@dataclass
class Argument:
    """With a tensor, the 8 bytes from `pointer_at` are to get its address added."""

    name: str
    value: bytes
    tensor: Any = None
    pointer_at: int = 0


@dataclass
class Extent:
    """The bytes of an array of the host's, or of several that overlap."""

    names: list[str]
    begin: int
    end: int
    writable: bool
    is_shared: bool = False
    defined: list[tuple[int, int]] = field(default_factory=list)

    @staticmethod
    def of(array: Any, name: str, *, is_shared: bool = False) -> "Extent":
        view, tensor = view_of(array), unwrapped(array)
        writable = not isinstance(tensor, np.ndarray) or tensor.flags.writeable
        defined = [] if isinstance(array, Undefined) else [(view.begin, view.end)]
        return Extent([name], view.begin, view.end, writable, is_shared, defined)


def merged(extents: Iterable[Extent]) -> list[Extent]:
    """One extent for each set that overlaps, so that aliases stay aliases on the device."""
    result: list[Extent] = []
    for extent in sorted(extents, key=lambda extent: extent.begin):
        if extent.begin == extent.end:
            continue
        if not result or result[-1].end <= extent.begin:
            result.append(extent)
            continue
        last = result[-1]
        last.names += extent.names
        last.end = max(last.end, extent.end)
        last.writable |= extent.writable
        last.is_shared |= extent.is_shared
        last.defined += extent.defined
    return result


def is_on_host(argument: Any) -> bool:
    tensor = unwrapped(argument)
    return isinstance(tensor, np.ndarray) or getattr(tensor, "is_cpu", False)


def _require_reachable(argument: Argument, model: Target) -> None:
    tensor = unwrapped(argument.tensor)
    if isinstance(tensor, np.ndarray) or not has_layout(tensor):
        return
    if not (tensor.is_cpu or (tensor.is_cuda and _torch.is_installed)):
        raise TypeError(f"{argument.name} is neither a NumPy array nor a tensor on the CPU")
    if tensor.is_cpu and not model._raises and _torch.is_cpu_tensor_a_slip():
        raise ValueError(f"{argument.name} cannot be accessed from Triton (cpu tensor?)")


class LaunchMemory:
    def __init__(self, arguments: list[Argument], model: Target) -> None:
        pointers = [argument for argument in arguments if argument.tensor is not None]
        for argument in pointers:
            _require_reachable(argument, model)
        shared = enumerate(model._shared, 1)
        self.extents = merged(
            [Extent.of(array, f"shared array #{n}", is_shared=True) for n, array in shared]
            + [Extent.of(a.tensor, a.name) for a in pointers if is_on_host(a.tensor)]
        )
        self.copies: list[tuple[Extent, int, Any]] = []
        self.request: Message = {
            "lent": [self._lend(extent) for extent in self.extents],
            "arguments": list(map(self._pack, arguments)),
        }

    def require_read_only_unchanged(self) -> None:
        for extent, address, _owner in self.copies:
            size = extent.end - extent.begin
            if ctypes.string_at(address, size) != ctypes.string_at(extent.begin, size):
                name = " and ".join(extent.names)
                raise ValueError(f"the kernel changed {name}, which is read-only")

    def _lend(self, extent: Extent) -> Message:
        address, size = extent.begin, extent.end - extent.begin
        if not extent.writable and not extent.is_shared:
            # It may be a mapped file, which must not be touched.
            owner = ctypes.create_string_buffer(size + 3 * _KEPT_ALIGNMENT)
            start = ctypes.addressof(owner) + _KEPT_ALIGNMENT
            address = start + (extent.begin - start) % _KEPT_ALIGNMENT
            ctypes.memmove(address, extent.begin, size)
            self.copies.append((extent, address, owner))
        return {
            "name": " and ".join(extent.names),
            "address": address,
            "bytes": size,
            "is_shared": extent.is_shared,
            "writable": extent.writable,
            "defined": [[begin - extent.begin, end - begin] for begin, end in extent.defined],
        }

    def _pack(self, argument: Argument) -> Message:
        packed: Message = {"bytes": list(argument.value)}
        if argument.tensor is None:
            return packed
        packed |= {"name": argument.name, "pointer_at": argument.pointer_at}
        if not has_layout(argument.tensor):
            return packed | {"address": argument.tensor.data_ptr() or 0}
        view: View = view_of(argument.tensor)
        if not is_on_host(argument.tensor):
            is_undefined = isinstance(argument.tensor, Undefined)
            return packed | {"address": view.address, "view": view, "is_undefined": is_undefined}
        for number, extent in enumerate(self.extents):
            if extent.begin <= view.begin < view.end <= extent.end:
                offset = view.address - extent.begin
                return packed | {"address": offset, "view": view, "lent": number}
        return packed | {"address": 0}  # as PyTorch has for an empty tensor
