"""Finds the first wrong element of the comparison that has failed a test."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any
from unittest.mock import patch

import numpy as np

Numbers = np.ndarray[Any, Any]
# Two arrays or tensors, and what computes the mask of the elements at which they agree.
Compared = tuple[Any, Any, Callable[[], Any]]


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "is_cpu")


def numbers_of(value: Any) -> Numbers:
    """NumPy lacks bfloat16 and the 8-bit floats."""
    if hasattr(value, "is_cpu"):
        value = value.detach().cpu()
        value = (value.double() if value.is_floating_point() else value).numpy()
    return np.asarray(value)


@dataclass
class Mismatch:
    sides: tuple[Any, Any]
    index: tuple[int, ...]

    @property
    def text(self) -> str:
        values = np.broadcast_arrays(*map(numbers_of, self.sides))
        one, other = (
            f"{side[self.index]:.9g}" if side.dtype.kind == "f" else side[self.index]
            for side in values
        )
        return f"element {list(self.index)} is {one}, against {other}"


def _equal(one: Any, other: Any, *_: Any, equal_nan: bool = False) -> Any:
    a, b = numbers_of(one), numbers_of(other)
    return (a == b) | (equal_nan & (a != a) & (b != b))


def _all_but_the_worst(one: Any, other: Any) -> Any:
    a, b = numbers_of(one).astype(float), numbers_of(other).astype(float)
    distance = np.where(_equal(a, b, equal_nan=True), 0, np.nan_to_num(abs(a - b), nan=np.inf))
    return (distance == 0) | (distance < distance.max(initial=0))


def _in_numpy_testing(frame: FrameType) -> Compared | None:
    names = frame.f_locals
    if frame.f_code.co_name != "assert_array_compare" or "ox" not in names:
        return None
    a, b = names["ox"], names["oy"]
    return a, b, lambda: names["comparison"](a, b) | _equal(a, b, equal_nan=names["equal_nan"])


def _in_own_helper(frame: FrameType) -> Compared | None:
    """Such as `assert_verbose_allclose(a, b)`. Its rule is unknown, so the worst element counts."""
    code = frame.f_code
    pair = [frame.f_locals.get(name) for name in code.co_varnames[: min(code.co_argcount, 2)]]
    if "close" not in code.co_name or len(pair) != 2 or not all(map(is_array, pair)):
        return None
    return pair[0], pair[1], lambda: _all_but_the_worst(*pair)


def _first_wrong(compared: Compared | None) -> Mismatch | None:
    if compared is None:
        return None
    one, other, agreement = compared
    if np.shape(one) != np.shape(other) and () not in (np.shape(one), np.shape(other)):
        return None
    is_wrong = ~numbers_of(agreement()).astype(bool)
    if not is_wrong.any():
        return None
    index = np.unravel_index(is_wrong.argmax(), is_wrong.shape)
    return Mismatch((one, other), tuple(map(int, index)))


class Comparisons:
    """`assert allclose(a, b)` leaves nothing in a traceback, so such functions are watched."""

    def __init__(self) -> None:
        self.failed: Compared | None = None  # the latest since the last launch

    def forget(self) -> None:
        self.failed = None

    def _watched(self, compare: Any, by_element: Any) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            result = compare(*arguments, **options)
            if len(arguments) >= 2 and not (result.all() if is_array(result) else result):
                self.failed = *arguments[:2], lambda: by_element(*arguments, **options)
            return result

        return call

    @contextmanager
    def watching(self) -> Iterator[None]:
        """`torch.testing.assert_close` calls `isclose`."""
        functions: list[tuple[Any, str, Any]] = [(np, "array_equal", _equal)]
        functions += [(np, name, np.isclose) for name in ("isclose", "allclose")]
        if torch := sys.modules.get("torch"):
            for owner in torch, torch.Tensor:
                functions += [(owner, name, torch.isclose) for name in ("isclose", "allclose")]
                functions.append((owner, "equal", _equal))
        with ExitStack() as patches:
            for holder, name, by_element in functions:
                watched = self._watched(getattr(holder, name), by_element)
                patches.enter_context(patch.object(holder, name, watched))
            yield

    def mismatch_behind(self, failure: BaseException) -> Mismatch | None:
        frames = [frame for frame, _line in traceback.walk_tb(failure.__traceback__)][::-1]
        suspects = [*map(_in_numpy_testing, frames), self.failed, *map(_in_own_helper, frames)]
        return next(filter(None, map(_first_wrong, suspects)), None)
