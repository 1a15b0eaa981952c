"""The GPU's memory: one block for each storage of a "cuda" tensor.

A block is the host's memory, at the same address for PyTorch's CPU kernels and for the model. The
model learns of new, written and freed blocks with the next request that it gets.
"""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from .bridge import Message
from .pages import Pages
from .view import View

# After more separate writes than this between two launches, a block counts as wholly written.
_MOST_WRITES = 4096

# The kinds of suspect values, as python/storages.hpp names them.
GARBAGE, UNWRITTEN, INVALID = "garbage", "unwritten", "invalid"


class Block:
    def __init__(self, size: int, *, is_undefined: bool) -> None:
        self.pages = Pages.take(size)
        self.address, self.size = self.pages.address, size
        # Until a device has it, and apart from `writes`: (offset, bytes, whether that is garbage).
        self.undefined: list[tuple[int, int, bool]] = [(0, size, False)] if is_undefined else []
        self.writes: list[View] = []  # the host's, that no device knows of yet
        self.suspects: set[str] = set()  # the kinds that the device had in it
        self.examined_after = launches  # when that was
        self.marks: dict[str, Any] = {}  # by kind; see _torch/suspects.py
        self.on_free: Callable[[], None] | None = None
        _blocks[self.address] = self
        _changed.add(self.address)
        usage.bytes.add(size)
        usage.blocks.add(1)

    def __del__(self) -> None:
        if hasattr(self, "on_free") and usage is not None:
            if self.on_free is not None:
                self.on_free()
            usage.bytes.add(-self.size)
            usage.blocks.add(-1)
            (_changed.add if self.address in _mapped else _changed.discard)(self.address)
            self.pages.release()

    @property
    def whole(self) -> View:
        return View(self.address, (self.size,), (1,), 1)

    def note_write(self, view: View) -> None:
        """The host has written these elements, which are defined from now on."""
        if not self.marks and not self.undefined and self.address not in _mapped:
            return
        is_whole = view.end - view.begin == self.size and not view.has_gaps
        if is_whole:
            self.marks = {}
        if not self.undefined and self.address not in _mapped:
            return
        if is_whole or len(self.writes) >= _MOST_WRITES:
            self.writes, self.undefined, self.suspects = [self.whole], [], set()
        elif self.writes[:1] != [self.whole] and not view.is_empty:
            self.writes.append(view)
        _changed.add(self.address)


class Tally:
    def __init__(self) -> None:
        self.current = self.peak = self.allocated = 0

    def add(self, amount: int) -> None:
        self.current += amount
        self.allocated += max(amount, 0)
        self.peak = max(self.peak, self.current)

    def figures(self) -> dict[str, int]:
        return vars(self) | {"freed": self.allocated - self.current}


class Usage(NamedTuple):
    bytes: Tally
    blocks: Tally


usage = Usage(Tally(), Tally())
launches = 0  # so far
_blocks: "weakref.WeakValueDictionary[int, Block]" = weakref.WeakValueDictionary()
_changed: set[int] = set()
# What the device has. A new block may come to lie where a freed one did.
_mapped: dict[int, "weakref.ref[Block]"] = {}


def live_blocks() -> list[Block]:
    return list(_blocks.values())


def block_at(address: int) -> Block | None:
    """The one that starts there."""
    return _blocks.get(address)


def block_around(address: int) -> Block | None:
    return next((b for b in live_blocks() if b.address <= address < b.address + b.size), None)


def take_changes() -> tuple[Message, list[Block]]:
    """What the device has yet to hear, and the blocks that must live until it has."""
    changes: Message = {"freed": [], "new": [], "written": []}
    named = []
    while _changed:
        address = _changed.pop()
        if address in _mapped and _mapped[address]() is None:
            changes["freed"].append(address)
            del _mapped[address]
        if (block := _blocks.get(address)) is None:
            continue
        named.append(block)
        if address not in _mapped:
            changes["new"].append([address, block.size, block.undefined])
            _mapped[address] = weakref.ref(block)
        changes["written"] += block.writes
        block.writes, block.undefined = [], []
    return changes, named


def mapped_blocks() -> list[Block]:
    return [block for reference in _mapped.values() if (block := reference())]


def forget_device() -> None:
    """The next device gets every block."""
    _changed.update(block.address for block in mapped_blocks())
    _mapped.clear()
