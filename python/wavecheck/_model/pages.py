"""The host's pages under a tensor's storage.

Faulting pages in costs more than most operators do, so freed ones are kept for the next storage
of about their size, as PyTorch's allocator keeps them on a card.
"""

import ctypes
import functools
import mmap
import os
from collections import deque
from contextlib import suppress
from typing import ClassVar

# Unused addresses on either side, at least, so that an overrun lands in no other storage.
_GUARD_BYTES = 1 << 20
_MAP_FIXED, _MAP_NORESERVE = 0x10, 0x4000
_HUGE_PAGE_BYTES = 2 << 20
_FILLER_BYTES = 32 << 20

_libc = ctypes.CDLL(None)
_libc.mmap.restype = ctypes.c_ssize_t


def _memory_file() -> int:
    close_on_exec = 1
    if (file := int(_libc.memfd_create(b"wavecheck", close_on_exec))) < 0:
        raise OSError("cannot open a file in memory for a tensor: too many files are open")
    return file


@functools.cache
def _filler(byte: int) -> int:
    """The descriptor of a file in memory that holds only this byte."""
    file = _memory_file()
    for _ in range(_FILLER_BYTES >> 20):
        os.write(file, bytes([byte]) * (1 << 20))
    return file


def _rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step


class Pages:
    MOST_KEPT_BYTES = 256 << 20
    # A small one counts as this, for its page tables and since a process has only so many mappings.
    _LEAST_COUNTED_BYTES = 64 << 10
    # By capacity. They belong to the class, as tensors are still freed after the module's names.
    _kept: ClassVar[dict[int, deque["Pages"]]] = {}
    _kept_bytes: ClassVar[int] = 0

    def __init__(self, capacity: int) -> None:
        alignment = _HUGE_PAGE_BYTES if capacity >= _HUGE_PAGE_BYTES else mmap.PAGESIZE
        guard = max(_GUARD_BYTES, capacity)
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        self._mapping = mmap.mmap(-1, capacity + 2 * guard + alignment, flags)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._mapping))
        self.address, self._capacity = _rounded_up(start + guard, alignment), capacity
        self._offset = self.address - start
        self._is_reusable = capacity < _FILLER_BYTES
        self._shared_file: int | None = None

    @classmethod
    def take(cls, size: int) -> "Pages":
        """With any contents. The oldest go first, so a stale pointer stays a finding longer."""
        # Four sizes to each power of two.
        capacity = _rounded_up(size, max(mmap.PAGESIZE, 1 << max(size.bit_length() - 3, 0)))
        try:
            pages = cls._kept[capacity].popleft()
        except LookupError:
            return cls(capacity)
        cls._kept_bytes -= max(capacity, cls._LEAST_COUNTED_BYTES)
        return pages

    def release(self) -> None:
        if self._shared_file is not None:
            os.close(self._shared_file)
        if not self._is_reusable:
            return
        cls, counted = type(self), max(self._capacity, self._LEAST_COUNTED_BYTES)
        if cls._kept_bytes + counted > cls.MOST_KEPT_BYTES:
            cls._kept, cls._kept_bytes = {}, 0
        cls._kept_bytes += counted
        cls._kept.setdefault(self._capacity, deque()).append(self)

    def expect_dense_writes(self) -> None:
        """Huge pages spare most of the page faults, which cost more than the writes."""
        if self._capacity >= _HUGE_PAGE_BYTES:
            with suppress(OSError):  # the kernel has no huge pages
                self._mapping.madvise(mmap.MADV_HUGEPAGE, self._offset, self._capacity)

    def fill(self, byte: int, size: int) -> None:
        """Many bytes get private mappings of one file, which cost nothing until touched."""
        done = 0
        while size - done >= _FILLER_BYTES:
            self._map(_filler(byte), done, _FILLER_BYTES, mmap.MAP_PRIVATE | _MAP_NORESERVE)
            done += _FILLER_BYTES
        if done == 0:
            self.expect_dense_writes()
        ctypes.memset(self.address + done, byte, size - done)

    def shared_file(self, size: int) -> int:
        """Moves the contents into a file in memory, which another process can `share`."""
        if self._shared_file is not None:
            return self._shared_file
        file = _memory_file()
        with open(file, "wb", closefd=False) as contents:
            contents.write((ctypes.c_char * size).from_address(self.address))
        self.share(file, size)
        return file

    def share(self, file: int, size: int) -> None:
        """Takes over the descriptor."""
        self._shared_file, self._is_reusable = file, False
        self._map(file, 0, size, mmap.MAP_SHARED)

    def _map(self, file: int, offset: int, size: int, flags: int) -> None:
        place, access = ctypes.c_void_p(self.address + offset), mmap.PROT_READ | mmap.PROT_WRITE
        length, start = ctypes.c_size_t(size), ctypes.c_long(0)
        if _libc.mmap(place, length, access, flags | _MAP_FIXED, file, start) == -1:
            raise MemoryError(f"cannot map the {self._capacity} bytes of a tensor")
