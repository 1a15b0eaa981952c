"""The GPU's memory: one block for each storage of a "cuda" tensor.

A block is the host's memory, at the same address for PyTorch's CPU kernels and for the model. The
model learns of new, written and freed blocks with the next request that it gets.
"""

import ctypes
import functools
import mmap
import os
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .bridge import Message
from .view import View

# Unused addresses on either side, at least, so that an overrun lands in no other block.
_GUARD_BYTES = 1 << 20
_MAP_FIXED, _MAP_NORESERVE = 0x10, 0x4000
_MFD_CLOEXEC = 1
_HUGE_PAGE_BYTES = 2 << 20
_FILLER_BYTES = 32 << 20
# After more separate writes than this between two launches, a block counts as wholly written.
_MOST_WRITES = 4096

# The kinds of suspect values, as python/storages.hpp names them.
GARBAGE, UNWRITTEN, INVALID = "garbage", "unwritten", "invalid"

_libc = ctypes.CDLL(None)


@functools.cache
def _filler(byte: int) -> int:
    """The descriptor of a file in memory that holds only this byte."""
    file = int(_libc.memfd_create(b"wavecheck", _MFD_CLOEXEC))
    for _ in range(_FILLER_BYTES >> 20):
        os.write(file, bytes([byte]) * (1 << 20))
    return file


class Block:
    def __init__(self, size: int, *, is_undefined: bool) -> None:
        guard = -(-max(_GUARD_BYTES, size) // mmap.PAGESIZE) * mmap.PAGESIZE
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        self._pages = mmap.mmap(-1, size + 2 * guard, flags)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._pages)) + guard
        self.size, self._guard = size, guard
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

    @property
    def whole(self) -> View:
        return View(self.address, (self.size,), (1,), 1)

    def expect_dense_writes(self) -> None:
        """Huge pages spare most of the page faults, which cost more than the writes."""
        if self.size >= _HUGE_PAGE_BYTES:
            with suppress(OSError):  # the kernel has no huge pages
                self._pages.madvise(mmap.MADV_HUGEPAGE, self._guard, self.size)

    def fill(self, byte: int) -> None:
        """A large block gets private mappings of one file, which cost nothing until touched."""
        done = 0
        while self.size - done >= _FILLER_BYTES:
            place, flags = ctypes.c_void_p(self.address + done), mmap.MAP_PRIVATE | _MAP_FIXED
            size, access = ctypes.c_size_t(_FILLER_BYTES), mmap.PROT_READ | mmap.PROT_WRITE
            if _libc.mmap(place, size, access, flags | _MAP_NORESERVE, _filler(byte), 0) == -1:
                raise MemoryError(f"cannot map the {self.size} bytes of a tensor")
            done += _FILLER_BYTES
        if done == 0:
            self.expect_dense_writes()
        ctypes.memset(self.address + done, byte, self.size - done)

    def note_write(self, view: View) -> None:
        """The host has written these elements, which are defined from now on."""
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
