"""Compares what an autotuner's configs make of the same arguments."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._model import target
from .._model.view import View
from ._arrays import has_layout, view_of

Numbers = np.ndarray[Any, Any]

# Larger arguments are neither copied nor compared.
_MOST_BYTES = 256 << 20
# A difference is far beyond rounding at this share of the output's largest element. The coarsest
# float among the arguments chooses it, by its size in bytes.
_TOLERANCE = {1: 2.0**-1, 2: 2.0**-4, 4: 2.0**-7, 8: 2.0**-20}
# A sum that cancels keeps the rounding errors of its terms: this share of the largest input.
_SUMS_TOLERANCE = 2.0**-14
# Rounding may flip indices or quantised values that come from floats, but not this share of them.
_MOST_FLIPS = 1 / 8


@dataclass
class Operand:
    name: str
    view: View
    dtype: str  # as NumPy, PyTorch or Triton names it
    first: bytes
    reference: bytes = b""
    tensor: Any = None  # keeps the memory alive

    @property
    def is_float(self) -> bool:
        return any(word in self.dtype for word in ("float", "fp", "bf"))

    def read(self) -> bytes:
        return ctypes.string_at(self.view.begin, self.view.end - self.view.begin)

    def write(self, contents: bytes) -> None:
        if self.read() != contents:  # an input may be read-only
            ctypes.memmove(self.view.begin, contents, len(contents))

    def numbers(self, contents: bytes) -> Numbers:
        """An 8-bit float gives its rank among its kind."""
        size = self.view.item_bytes
        kind = "f" if self.is_float and size > 1 else "u" if "uint" in self.dtype else "i"
        if "bf" in self.dtype:
            return (np.frombuffer(contents, "u2").astype("u4") << 16).view("f4").astype(float)
        values = np.frombuffer(contents, f"{kind}{size}", len(contents) // size).astype(float)
        return (
            np.where(values < 0, -128 - values, values) if self.is_float and size == 1 else values
        )


def _largest(values: Numbers) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def _equal(ours: Numbers, theirs: Numbers) -> Numbers:
    return np.asarray((ours == theirs) | (np.isnan(ours) & np.isnan(theirs)))


def _used_slots(values: Numbers, axis: int) -> int:
    return int(values.any(tuple(other for other in range(values.ndim) if other != axis)).sum())


def _are_parts_of_equal_sums(
    operand: Operand, ours: Numbers, theirs: Numbers, bound: float
) -> bool:
    """As in the workspace of split-K, where the config says how many slots are used."""
    view, first = operand.view, operand.numbers(operand.first)
    if any(stride % view.item_bytes for stride in view.strides):
        return False

    def written(values: Numbers) -> Numbers:
        offset = (view.address - view.begin) // view.item_bytes * values.itemsize
        strides = [stride // view.item_bytes * values.itemsize for stride in view.strides]
        changed = np.where(_equal(values, first), 0.0, values)
        return np.ndarray(view.shape, changed.dtype, changed.data, offset, strides)

    ours, theirs = written(ours), written(theirs)
    # If they agree wherever both wrote, one has merely left something out.
    if not ((np.abs(ours - theirs) > bound) & (ours != 0) & (theirs != 0)).any():
        return False
    axes = tuple(
        axis for axis in range(ours.ndim) if _used_slots(ours, axis) != _used_slots(theirs, axis)
    )
    return bool((np.abs((ours - theirs).sum(axes)) <= bound).all())


class Outputs:
    def __init__(self, arguments: dict[str, Any]) -> None:
        self.operands: list[Operand] = []
        for name, value in arguments.items():
            tensor = value.base if hasattr(value, "block_shape") else value  # of a descriptor
            if not has_layout(tensor) or "complex" in str(tensor.dtype):
                continue
            view = view_of(tensor)
            if 0 < view.end - view.begin <= _MOST_BYTES:
                operand = Operand(name, view, str(tensor.dtype), b"", tensor=tensor)
                operand.first = operand.read()
                self.operands.append(operand)

    def keep_as_reference(self) -> None:
        for operand in self.operands:
            now = operand.read()
            operand.reference = operand.first if now == operand.first else now

    @contextmanager
    def as_at_first(self) -> Iterator[None]:
        later = [operand.read() for operand in self.operands]
        for operand in self.operands:
            operand.write(operand.first)
        try:
            yield
        finally:
            for operand, contents in zip(self.operands, later, strict=True):
                operand.write(contents)

    def compare(self, kernel: Any, winner: Any, config: Any) -> None:
        __tracebackhide__ = True  # for pytest
        for operand in self.operands:
            now = operand.read()
            if now == operand.reference:
                continue
            with np.errstate(all="ignore"):
                ours, theirs = operand.numbers(now), operand.numbers(operand.reference)
                places = np.flatnonzero(self._differ(operand, ours, theirs))
            if places.size == 0:
                continue
            first, code = int(places[0]), kernel.__code__
            message = (
                f"is {ours[first]:g} with the config {config_text(config)}, but "
                f"{theirs[first]:g} with {config_text(winner)}; {places.size} of its "
                f"{operand.view.elements} elements differ"
            )
            place = {
                "function": code.co_name,
                "file": code.co_filename,
                "line": code.co_firstlineno,
            }
            details = {"name": operand.name, "view": operand.view, "message": message}
            offset = first * operand.view.item_bytes
            target.current()._ask("report_mismatch", details | {"source": place, "offset": offset})
            return

    def _differ(self, operand: Operand, ours: Numbers, theirs: Numbers) -> Numbers:
        floats = [other for other in self.operands if other.is_float]
        if not floats:
            return np.asarray(ours != theirs)
        if not operand.is_float or operand.view.item_bytes == 1:
            flipped = np.abs(ours - theirs) > 1
            return np.asarray(flipped & (flipped.sum() > _MOST_FLIPS * operand.view.elements))
        inputs = [o for o in floats if o.reference is o.first and o.view.item_bytes > 1]
        terms = max((_largest(other.numbers(other.first)) for other in inputs), default=0)
        share = _TOLERANCE[min(other.view.item_bytes for other in floats)]
        bound = share * max(_largest(ours), _largest(theirs)) + _SUMS_TOLERANCE * terms
        differ = ~((np.abs(ours - theirs) <= bound) | _equal(ours, theirs))
        if differ.any() and _are_parts_of_equal_sums(operand, ours, theirs, bound):
            differ[:] = False
        return np.asarray(differ)


def config_text(config: Any) -> str:
    values = config.kwargs | {"num_warps": config.num_warps, "num_stages": config.num_stages}
    return ", ".join(f"{name}={value}" for name, value in values.items())
