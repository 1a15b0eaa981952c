"""Hypothesis strategies for the shapes and strides at which tile kernels go wrong.

@given(layouts(shapes(2, max_size=300)))
def test_softmax(layout):
    x = layout.copy_of(torch.randn(layout.shape, device="cuda"))
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

__all__ = ["Layout", "layouts", "shapes", "sizes"]

Shape = tuple[int, ...]


def sizes(min_size: int = 1, max_size: int = 1025) -> st.SearchStrategy[int]:
    """Half of them are a power of two or three times one, or next to such a size."""
    tiles = [factor << shift for shift in range(max_size.bit_length() + 1) for factor in (1, 3)]
    edges = {tile + step for tile in tiles for step in (-1, 0, 1)} | {min_size, max_size}
    within = sorted(edge for edge in edges if min_size <= edge <= max_size)
    return st.integers(min_size, max_size) | st.sampled_from(within)


def shapes(
    rank: int, *, max_size: int = 1025, max_elements: int = 1 << 18
) -> st.SearchStrategy[Shape]:
    every = st.tuples(*[sizes(1, max_size)] * rank)
    return every.filter(lambda shape: math.prod(shape) <= max_elements)


@dataclass(frozen=True)
class Layout:
    """The offset and the strides count elements."""

    shape: Shape
    strides: Shape
    offset: int

    def copy_of(self, source: Any) -> Any:
        """A tensor or an array of this shape, as a view with this layout into zeros of its kind."""
        reach = sum(
            (size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)
        )
        length = self.offset + reach + 1
        if isinstance(source, np.ndarray):
            strides = [stride * source.itemsize for stride in self.strides]
            start = np.zeros(length, source.dtype)[self.offset :]
            view = np.lib.stride_tricks.as_strided(start, self.shape, strides)
        else:
            view = source.new_zeros(length).as_strided(self.shape, self.strides, self.offset)
        view[...] = source
        return view


@st.composite
def layouts(
    draw: st.DrawFn, shape: Shape | st.SearchStrategy[Shape], *, dense_rows: bool = False
) -> Layout:
    """Transposed, padded and misaligned ones, which shrink to the contiguous layout.

    With `dense_rows` the last stride is 1, as many kernels require.
    """
    sizes = draw(shape) if isinstance(shape, st.SearchStrategy) else tuple(shape)
    fixed = 1 if dense_rows and sizes else 0
    axes = list(range(len(sizes)))
    order = [*draw(st.permutations(axes[: len(axes) - fixed])), *axes[len(axes) - fixed :]]
    strides = [0] * len(sizes)
    stride = 1 if dense_rows else draw(st.sampled_from([1, 1, 2]))
    for axis in reversed(order):
        strides[axis] = stride
        stride = stride * sizes[axis] + draw(st.sampled_from([0, 1, 3, 16]))
    return Layout(sizes, tuple(strides), draw(st.sampled_from([0, 1, 3, 16])))
