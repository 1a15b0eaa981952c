"""Arrays and tensors as Triton wants them, and where their elements lie."""

from typing import Any

import numpy as np
from triton.runtime.jit import TensorWrapper

from .._model.view import View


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
    view = view_of(tensor)
    if view.end - view.begin != view.elements * view.item_bytes:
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
        view = view_of(as_tensor(argument))
        return view.end - view.begin < 2**31
    return hasattr(argument, "is_cpu") and argument.untyped_storage().size() < 2**31


def has_layout(argument: Any) -> bool:
    """Triton also takes anything that merely has `data_ptr` and `dtype`."""
    tensor = unwrapped(argument)
    return isinstance(tensor, np.ndarray) or hasattr(tensor, "is_cpu")


def view_of(argument: Any) -> View:
    tensor = unwrapped(argument)
    size = tensor.dtype.itemsize
    strides = tuple(stride * size for stride in tensor.stride())
    if isinstance(tensor, np.ndarray):
        strides = tensor.strides  # which need not be whole elements
    return View(argument.data_ptr(), tuple(tensor.shape), strides, size)
