"""Kernels over dense, row-major tensors whose sizes need not be multiples of the tiles."""

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd.gfx1250 import tdm, wmma


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, k, STEP):
        inner = first + tl.arange(0, STEP)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


@triton.jit
def softmax(x, y, width, TILE: tl.constexpr):
    columns = tl.arange(0, TILE)
    places = tl.program_id(0) * width + columns
    row = tl.load(x + places, columns < width, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + places, powers / tl.sum(powers), columns < width)


@triton.jit
def causal_attention(q, k, v, out, length, scale, DEPTH: tl.constexpr, TILE: tl.constexpr):
    """One pass over the keys, rescaling what has been summed whenever the maximum rises."""
    features = tl.program_id(1) * length * DEPTH + tl.arange(0, DEPTH)[None, :]
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    queries = tl.load(q + rows * DEPTH + features, rows < length, 0)
    peak = tl.full((TILE,), -float("inf"), tl.float32)
    mass = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, DEPTH), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        seen = first + tl.arange(0, TILE)
        keys = tl.load(k + seen[:, None] * DEPTH + features, seen[:, None] < length, 0)
        values = tl.load(v + seen[:, None] * DEPTH + features, seen[:, None] < length, 0)
        scores = tl.where(seen[None, :] <= rows, tl.dot(queries, keys.T) * scale, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        mass = mass * decay + tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.float16), values, total * decay[:, None])
        peak = new_peak
    tl.store(out + rows * DEPTH + features, total / mass[:, None], rows < length)


@gluon.jit
def tdm_matmul(a, b, c, m, n, k, TILE: gl.constexpr, STEP: gl.constexpr):
    """The Tensor Data Mover fills two padded buffers in turn, and clips the tiles at the edges."""
    sums: gl.constexpr = gl.amd.AMDWMMALayout(3, True, [2, 2], [16, 16, 32])
    a_layout: gl.constexpr = gl.PaddedSharedLayout.with_identity_for(
        [[STEP, 8]], [TILE, STEP], [1, 0]
    )
    b_layout: gl.constexpr = gl.PaddedSharedLayout.with_identity_for(
        [[TILE, 16]], [STEP, TILE], [1, 0]
    )
    c_layout: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
    a_tiles = tdm.make_tensor_descriptor(a, (m, k), (k, 1), (TILE, STEP), a_layout)
    b_tiles = tdm.make_tensor_descriptor(b, (k, n), (n, 1), (STEP, TILE), b_layout)
    c_tiles = tdm.make_tensor_descriptor(c, (m, n), (n, 1), (TILE, TILE), c_layout)
    a_buffers = gl.allocate_shared_memory(gl.float16, (2, TILE, STEP), a_layout)
    b_buffers = gl.allocate_shared_memory(gl.float16, (2, STEP, TILE), b_layout)
    row = gl.program_id(0) * TILE
    column = gl.program_id(1) * TILE

    tdm.async_load(a_tiles, [row, 0], a_buffers.index(0))
    tdm.async_load(b_tiles, [0, column], b_buffers.index(0))
    total = gl.zeros((TILE, TILE), gl.float32, sums)
    for turn in range(gl.cdiv(k, STEP)):
        tdm.async_wait(0)
        gl.thread_barrier()
        ahead = (turn + 1) * STEP
        tdm.async_load(a_tiles, [row, ahead], a_buffers.index((turn + 1) % 2), ahead < k)
        tdm.async_load(b_tiles, [ahead, column], b_buffers.index((turn + 1) % 2), ahead < k)
        left = a_buffers.index(turn % 2).load(gl.DotOperandLayout(0, sums, 8))
        right = b_buffers.index(turn % 2).load(gl.DotOperandLayout(1, sums, 8))
        total = wmma(left, right, total)

    result = gl.allocate_shared_memory(gl.float32, (TILE, TILE), c_layout, total)
    gl.thread_barrier()
    tdm.async_store(c_tiles, [row, column], result)
    tdm.async_wait(0)
