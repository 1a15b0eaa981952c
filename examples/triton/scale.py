"""Doubles a vector. Its store has no mask, on purpose:

wavecheck run --arch gfx942 -- python -m wavecheck.triton scale.py
"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def scale(x: tl.tensor, y: tl.tensor, size: tl.tensor, BLOCK: tl.constexpr) -> None:
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + places, places < size)
    tl.store(y + places, 2 * values)


x = np.arange(1000, dtype=np.float32)
y = np.empty_like(x)
scale[(triton.cdiv(x.size, 256),)](x, y, x.size, BLOCK=256)
assert np.array_equal(y, 2 * x)
