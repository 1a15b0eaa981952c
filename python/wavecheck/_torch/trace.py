"""Follows suspect values through PyTorch's operators; see suspects.py.

An operator that reads some runs again, with other values in their place. The results that differ
depend on them, and become suspect in turn. So a slice or a mask drops them as it would in a kernel,
and only what reaches the host is a finding.
"""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from .._model.memory import INVALID
from . import suspects, tensors
from .suspects import Suspects, bytes_of
from .tensors import CPU, leaves, map_tensors

if TYPE_CHECKING:
    from .on_host import OnHost

_KNOWN_AS = {"_local_scalar_dense": "item", "_to_copy": "copy"}
# No few other values show all that these depend on: `x == 7` is false for nearly any.
_COMPARISONS = frozenset("eq ne lt le gt ge equal".split())
# Beside the elementwise operators, these take any number, and none as an index or a size.
_TAKE_EXTREMES = frozenset(
    "all amax amin aminmax any argmax argmin copy count_nonzero cummax cummin max median min prod "
    "sort sum topk".split()
)
# In each byte of a number of any type, these give zero, a large one and a negative one.
_EXTREME_BYTES = 0x00, 0x7B, 0xFB


def _with_other_values(tensor: Tensor, mask: Tensor, byte: int | None) -> Tensor:
    """Without `byte` a float becomes a NaN, or 1 if it is not finite; other numbers flip a bit."""
    if byte is None and tensor.is_floating_point() and tensor.element_size() > 1:
        return torch.where(mask, torch.where(tensor.isfinite(), torch.nan, 1.0).to(tensor), tensor)
    copy = tensor.clone(memory_format=torch.contiguous_format)
    if byte is None:
        bytes_of(copy)[..., 0] ^= mask
    else:
        bytes_of(copy).masked_fill_(mask[..., None], byte & 1 if copy.dtype == torch.bool else byte)
    return copy


def _copy_with_strides_of(tensor: Tensor, values: Tensor) -> Tensor:
    """The strides choose the CPU kernel's loop, and another loop may round differently."""
    copy = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=CPU)
    once = tuple(slice(1 if stride == 0 else None) for stride in tensor.stride())
    copy[once] = values[once]
    return copy


def _is_among(tensor: Tensor, others: list[Tensor]) -> bool:
    return any(tensor is other for other in others)


def traces(call: "OnHost", aliases: list[Tensor], arguments: Any, options: Any) -> list["Trace"]:
    """One for each kind of suspect that an operator is about to read, through the CPU's aliases."""
    __tracebackhide__ = True  # for pytest
    # Other random operators may draw more or fewer numbers for other values.
    if call.is_random and call.name != "native_dropout":
        return []
    overwrites = call.outs or call.name in ("copy_", "fill_", "zero_")
    unread = call.written_in(arguments, options) if overwrites else []
    read: dict[str, dict[int, Suspects]] = {}
    for tensor in aliases:
        if unread and _is_among(tensor, unread):
            continue
        for kind in sorted(suspects.kinds_in(tensor)):
            if found := suspects.find(tensor, kind):
                read.setdefault(kind, {})[id(tensor)] = found
    return [Trace(call, (arguments, options), found) for found in read.values()]


class Trace:
    def __init__(self, call: "OnHost", given: Any, read: dict[int, Suspects]) -> None:
        __tracebackhide__ = True  # for pytest
        self.call, self.read = call, read  # by the id of each tensor
        self.first = next(iter(read.values()))
        self.name = _KNOWN_AS.get(call.name) or call.name.strip("_")
        self.others: list[Any] = []  # what it gave and wrote with other values
        if self.name in _COMPARISONS:
            return
        if not self._run_with(given, None):
            self._report_use_as_size()
        elif (call.is_elementwise or self.name in _TAKE_EXTREMES) and not all(
            tensor.is_floating_point() for tensor in leaves((given, self.others))
        ):
            # A NaN shows in nearly any float that depends on it, but not in an integer or a bool.
            for byte in _EXTREME_BYTES:
                self._run_with(given, byte)

    def follow(self, results: Any, outcomes: Any) -> None:
        """Takes what the operator gave and wrote: as the CPU has it, and as the program gets it."""
        __tracebackhide__ = True  # for pytest
        if isinstance(value := results[0], bool | int | float | complex):
            if self.name in _COMPARISONS or any(repr(value) != repr(o[0]) for o in self.others):
                suspects.report(self.first, self.name)
            return
        others = [leaves(other) for other in self.others]
        pairs = zip(leaves(results), leaves(outcomes), strict=True)
        for place, (result, outcome) in enumerate(pairs):
            if any(other[place].shape != result.shape for other in others):
                return self._report_use_as_size()
            depends = self._dependent_elements(result, [other[place] for other in others])
            if outcome.is_cuda:
                found = Suspects(self.first.kind, depends, self.first.source)
                suspects.mark(tensors.host_alias(outcome), found)
            elif depends.any():
                return suspects.report(self.first, self.name)

    def _dependent_elements(self, result: Tensor, others: list[Tensor]) -> Tensor:
        depends = torch.zeros(result.shape, dtype=torch.bool, device=CPU)
        if self.name in _COMPARISONS:
            for found in self.read.values():
                depends |= found.mask
        for other in others:
            depends |= (bytes_of(result) != bytes_of(other)).any(-1)
        if self.first.kind == INVALID and result.is_floating_point():
            depends &= ~result.float().isfinite()  # as after `nan_to_num`, it has been masked away
        return depends

    def _run_with(self, given: Any, byte: int | None) -> bool:
        """False if the operator refuses those values. It writes only to copies."""
        written = self.call.written_in(*given)

        def changed(tensor: Tensor) -> Tensor:
            if found := self.read.get(id(tensor)):
                return _copy_with_strides_of(tensor, _with_other_values(tensor, found.mask, byte))
            return _copy_with_strides_of(tensor, tensor) if _is_among(tensor, written) else tensor

        arguments, options = map_tensors(changed, given)
        try:
            with torch.random.fork_rng(devices=[], enabled=self.call.is_random):
                result = self.call.compute(*arguments, **options)
        except (RuntimeError, IndexError, ValueError):
            return False
        self.others.append((result, self.call.written_in(arguments, options)))
        return True

    def _report_use_as_size(self) -> None:
        """Or as an index. `x[x.isfinite()]` is no fault, but a way to drop invalid floats."""
        __tracebackhide__ = True  # for pytest
        if self.first.kind != INVALID:
            suspects.report(self.first, self.name)
