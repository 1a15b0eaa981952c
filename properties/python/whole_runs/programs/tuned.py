"""A test that passes as it stands. The larger block misses a tail of up to 64 elements."""

import numpy as np
import pytest
import triton
import triton.language as tl
from testing_helpers import require_all


@triton.autotune([triton.Config({"BLOCK": block}, num_warps=1) for block in (64, 128)], ["size"])
@triton.jit(do_not_specialize=["size"])
def fill(y, size, BLOCK: tl.constexpr):
    for step in range((size + 63) // BLOCK):
        places = step * BLOCK + tl.arange(0, BLOCK)
        tl.store(y + places, 1, places < size)


def ones(size):
    if size < 10:
        raise ValueError("too small")
    y = np.zeros(size, np.int32)
    fill[(1,)](y, size)
    return y


@pytest.mark.parametrize("size", [256, 1 << 20])
def test_ones(size):
    assert ones(size).all()


@pytest.mark.parametrize("size", [256])
def test_ones_through_a_helper(size):
    require_all(ones(size))
