"""Follows the values that kernels computed from undefined memory through PyTorch's operators.

An operator that reads such garbage runs twice, the second time with other values in its place.
The results that differ depend on it, and become garbage in turn. So a slice or a mask drops
garbage as it would in a kernel, and only what reaches the host is a finding.
"""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from .._model import target
from . import tensors
from .tensors import CPU, leaves, map_tensors

if TYPE_CHECKING:
    from .on_host import OnHost


def _bytes_of(tensor: Tensor) -> Tensor:
    """With one more axis, over the bytes of each element."""
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    offset = tensor.storage_offset() * size
    storage = tensor.untyped_storage()
    return tensors.tensor_on(storage, torch.uint8, offset, [*tensor.shape, size], [*strides, 1])


def _with_other_values(tensor: Tensor, is_garbage: Tensor) -> Tensor:
    """A float becomes a NaN, or 1 if it is one. Any other number has its lowest bit inverted."""
    if tensor.is_floating_point() and tensor.element_size() > 1:
        return torch.where(
            is_garbage, torch.where(tensor.isnan(), 1.0, torch.nan).to(tensor), tensor
        )
    copy = tensor.clone(memory_format=torch.contiguous_format)
    _bytes_of(copy)[..., 0] ^= is_garbage
    return copy


def _copy_with_strides_of(tensor: Tensor, values: Tensor) -> Tensor:
    """The strides choose the CPU kernel's loop, and another loop may round differently."""
    copy = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=CPU)
    once = tuple(slice(1 if stride == 0 else None) for stride in tensor.stride())
    copy[once] = values[once]
    return copy


def _holds_garbage(tensor: Tensor) -> bool:
    block = tensors.block_of(tensor) if tensor.layout == torch.strided else None
    return block is not None and block.holds_garbage


def _is_among(tensor: Tensor, others: list[Tensor]) -> bool:
    return any(tensor is other for other in others)


class Trace:
    """Is made before an operator runs, from the CPU's aliases of its arguments."""

    def __init__(self, call: "OnHost", arguments: Any, options: Any) -> None:
        self.name = "item" if call.name == "_local_scalar_dense" else call.name.strip("_")
        self.source: dict[str, Any] | None = None  # of the first garbage that the operator reads
        self.written = list(call.written_in(arguments, options))
        overwrites = call.outs or call.name in ("copy_", "fill_", "zero_")
        self.unread = self.written if overwrites else []
        changed = map_tensors(self._changed, (arguments, options))
        self.others: Any = None
        if self.source is not None:
            try:
                self.others = call.compute(*changed[0], **changed[1]), [*call.written_in(*changed)]
            except (RuntimeError, IndexError, ValueError):
                self._report()  # the garbage is an index or a size

    @staticmethod
    def of(call: "OnHost", arguments: Any, options: Any) -> "Trace | None":
        # Other random operators may draw more or fewer numbers for other values.
        is_repeatable = not call.is_random or call.name == "native_dropout"
        if not is_repeatable or not any(map(_holds_garbage, leaves((arguments, options)))):
            return None
        with torch.random.fork_rng(devices=[], enabled=call.is_random):
            trace = Trace(call, arguments, options)
        return trace if trace.others is not None else None

    def follow(self, results: Any, outcomes: Any) -> None:
        """Takes what the operator gave and wrote: as the CPU has it, and as the program gets it."""
        __tracebackhide__ = True  # for pytest
        value, other_value = results[0], self.others[0]
        if isinstance(value, bool | int | float | complex) and repr(value) != repr(other_value):
            return self._report()
        for result, other, outcome in zip(
            *map(leaves, (results, self.others, outcomes)), strict=True
        ):
            if result.shape != other.shape:
                return self._report()
            differs = (_bytes_of(result) != _bytes_of(other)).any(-1).contiguous()
            if not differs.any():
                continue
            if not outcome.is_cuda:
                return self._report()
            place = {"view": tensors.view_of(outcome), "mask": differs.data_ptr()}
            target.current()._ask("spread_garbage", place | {"source": self.source})

    def _changed(self, tensor: Tensor) -> Tensor:
        if _holds_garbage(tensor) and not _is_among(tensor, self.unread):
            is_garbage = torch.zeros(tensor.shape, dtype=torch.bool, device=CPU)
            place = {"view": tensors.view_of(tensor), "mask": is_garbage.data_ptr()}
            if source := target.current()._ask("find_garbage", place).get("source"):
                self.source = self.source or source
                return _copy_with_strides_of(tensor, _with_other_values(tensor, is_garbage))
        is_written = _is_among(tensor, self.written)
        return _copy_with_strides_of(tensor, tensor) if is_written else tensor

    def _report(self) -> None:
        __tracebackhide__ = True  # for pytest
        target.current()._ask("report_garbage", {"source": self.source, "call": self.name})
