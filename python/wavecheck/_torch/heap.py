"""Tunes glibc's heap, which holds the results and temporaries of PyTorch's CPU kernels."""

import ctypes
import time

from .._model.pages import Pages

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_ON_HEAP = 32 << 20
_SECONDS_BETWEEN_TRIMS = 5.0

_libc = ctypes.CDLL(None)
_trimmed_at = time.monotonic()


def keep_freed_blocks() -> None:
    """Faulting pages in costs more than most operators do."""
    _libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_ON_HEAP)
    _libc.mallopt(_M_TRIM_THRESHOLD, Pages.MOST_KEPT_BYTES)


def trim_now_and_then() -> None:
    """Gives the pages of freed blocks back to the system.

    A freed block between two that live on, such as autograd's nodes, is too small for the next
    tensor of its size and its alignment. A loop of operators leaves gigabytes in such holes.
    """
    global _trimmed_at
    if time.monotonic() - _trimmed_at >= _SECONDS_BETWEEN_TRIMS:
        _libc.malloc_trim(ctypes.c_size_t(0))
        _trimmed_at = time.monotonic()
