"""The GPU's memory: one block for each storage of a "cuda" tensor.

A block is the host's memory, at the same address for PyTorch's CPU kernels and for the model. The
model learns of new, written and freed blocks with the next request that it gets.
"""

import ctypes
import mmap
import weakref
from collections.abc import Callable

from .bridge import Message
from .view import View

# Unused addresses on either side, at least, so that an overrun lands in no other block.
_GUARD_BYTES = 1 << 20
_MAP_NORESERVE = 0x4000
# After more separate writes than this between two launches, a block counts as wholly written.
_MOST_WRITES = 4096


class Block:
    def __init__(self, size: int, *, is_undefined: bool) -> None:
        guard = -(-max(_GUARD_BYTES, size) // mmap.PAGESIZE) * mmap.PAGESIZE
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        self._pages = mmap.mmap(-1, size + 2 * guard, flags)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._pages)) + guard
        self.size = size
        self.is_undefined = is_undefined  # apart from `writes`, until a device has it
        self.writes: list[View] = []  # the host's, that no device knows of yet
        self.holds_garbage = False  # a kernel has stored values computed from undefined ones
        self.on_free: Callable[[], None] | None = None
        _blocks[self.address] = self
        _changed.add(self.address)
        usage.add(size)

    def __del__(self) -> None:
        if hasattr(self, "on_free") and usage is not None:
            if self.on_free is not None:
                self.on_free()
            usage.add(-self.size)
            (_changed.add if self.address in _mapped else _changed.discard)(self.address)

    @property
    def whole(self) -> View:
        return View(self.address, (self.size,), (1,), 1)

    def note_write(self, view: View) -> None:
        """The host has written these elements, which are defined from now on."""
        if not self.is_undefined and self.address not in _mapped:
            return
        is_whole = view.end - view.begin == self.size and not view.has_gaps
        if is_whole or len(self.writes) >= _MOST_WRITES:
            self.writes, self.is_undefined, self.holds_garbage = [self.whole], False, False
        elif self.writes[:1] != [self.whole] and not view.is_empty:
            self.writes.append(view)
        _changed.add(self.address)


class Usage:
    def __init__(self) -> None:
        self.current = self.peak = 0

    def add(self, size: int) -> None:
        self.current += size
        self.peak = max(self.peak, self.current)


usage = Usage()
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
            changes["new"].append([address, block.size, block.is_undefined])
            _mapped[address] = weakref.ref(block)
        changes["written"] += block.writes
        block.writes, block.is_undefined = [], False
    return changes, named


def forget_device() -> None:
    """The next device gets every block. What the last one knew of definedness is lost."""
    for reference in _mapped.values():
        if block := reference():
            block.holds_garbage = False
            _changed.add(block.address)
    _mapped.clear()
