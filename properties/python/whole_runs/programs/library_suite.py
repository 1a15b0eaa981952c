"""Tests of a HIP library, with neither PyTorch nor Triton."""

import ctypes
import os

LIBRARY = ctypes.CDLL(os.environ["NEGATE"])


def negate(elements):
    x = ctypes.c_void_p()
    LIBRARY.hipMallocManaged(ctypes.byref(x), ctypes.c_size_t(4 * elements), 1)
    LIBRARY.negate(x, x, None)


def test_too_few():
    negate(63)


def test_enough():
    negate(64)
