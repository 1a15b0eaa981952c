"""What the saved launches of a test wrote, and which of them wrote a given element."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._model import events, target
from .._model.view import View
from ..triton._arrays import as_tensor, has_layout, unwrapped, view_of
from .comparisons import Mismatch, is_array, numbers_of

# Older launches are dropped beyond either limit.
_MOST_WRITES = 64
_MOST_BYTES = 512 << 20

_FORMATS = {
    "float64": "fp64",
    "float32": "fp32",
    "float16": "fp16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "fp8",
    "float8_e5m2": "bf8",
    "float8_e4m3fnuz": "fp8_fnuz",
    "float8_e5m2fnuz": "bf8_fnuz",
    "bool": "uint8",
} | {f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def _contents(view: View) -> bytes:
    return ctypes.string_at(view.begin, view.end - view.begin)


def _address_in(view: View, index: Any) -> int:
    return view.address + sum(int(i) * step for i, step in zip(index, view.strides, strict=True))


@dataclass
class Place:
    file: Path
    arch: str
    words: list[str]  # what `wavecheck why` takes after the file


@dataclass
class Write:
    """What one launch did to one of its arguments."""

    buffer: str
    tensor: Any  # so that no other tensor gets its address
    view: View
    before: bytes
    after: bytes = b""
    file: Path = Path()
    arch: str = ""

    def element(self, contents: bytes, address: int) -> bytes:
        offset = address - self.view.begin
        return contents[offset : offset + self.view.item_bytes]

    def is_latest_at(self, address: int) -> bool:
        return self.view.begin <= address <= self.view.end - self.view.item_bytes and (
            self.element(self.after, address) == ctypes.string_at(address, self.view.item_bytes)
        )

    def has_changed(self, address: int) -> bool:
        return self.element(self.before, address) != self.element(self.after, address)

    def place_of(self, address: int) -> Place:
        name = _FORMATS.get(str(self.tensor.dtype).removeprefix("torch."))
        words = [self.buffer, str(address - self.view.address)]
        return Place(self.file, self.arch, words + (["--as", name] if name else []))


class Writes(events.Listener):
    def __init__(self, folder: Path, on_launch: Callable[[], None]) -> None:
        self.folder, self.on_launch = folder, on_launch
        self.writes: deque[Write] = deque()
        self.pending: list[Write] = []
        self.launches = 0

    def passing(self, arguments: list[Any]) -> None:
        self.on_launch()
        self.pending = []
        for number, argument in enumerate(arguments):
            if argument.tensor is None or not has_layout(argument.tensor):
                continue
            view = view_of(argument.tensor)
            # A descriptor holds its pointer among other bits.
            buffer = f"arg{number}" if argument.pointer_at == 0 else argument.name
            if 0 < view.end - view.begin <= _MOST_BYTES // 2:
                tensor = unwrapped(argument.tensor)
                self.pending.append(Write(buffer, tensor, view, _contents(view)))

    def launched(self) -> None:
        self.launches += 1
        # Under another name, it does not count against the most files that a run saves.
        for file in list(self.folder.glob("*.launch")):
            kept = file.rename(self.folder / str(self.launches))
            for write in self.pending:
                write.after, write.file = _contents(write.view), kept
                write.arch = target.current().arch
                if write.after != write.before:
                    self.writes.append(write)
        self.pending = []
        while (
            len(self.writes) > _MOST_WRITES
            or sum(2 * len(write.after) for write in self.writes) > _MOST_BYTES
        ):
            self.writes.popleft()
        for file in set(self.folder.iterdir()) - {write.file for write in self.writes}:
            file.unlink()

    def _addresses(self, side: Any, index: tuple[int, ...]) -> Iterator[int]:
        """The element's own, and then its place in each output that `side` is a copy of."""
        yield _address_in(view_of(as_tensor(side) if isinstance(side, np.ndarray) else side), index)
        values = numbers_of(side)
        flat = np.ravel_multi_index(index, values.shape) if index else 0
        for write in reversed(self.writes):
            if write.view.elements == values.size and np.array_equal(
                numbers_of(write.tensor).ravel(), values.ravel(), equal_nan=True
            ):
                yield _address_in(write.view, np.unravel_index(flat, write.view.shape))

    def place_of(self, mismatch: Mismatch) -> Place | None:
        """In the last launch that changed the element, or else in the last that could have."""
        for side in mismatch.sides:
            if not is_array(side) or side.ndim != len(mismatch.index):
                continue
            for address in self._addresses(side, mismatch.index):
                writes = [write for write in reversed(self.writes) if write.is_latest_at(address)]
                if writes:
                    changing = (write for write in writes if write.has_changed(address))
                    return next(changing, writes[0]).place_of(address)
        return None
