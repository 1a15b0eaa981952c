"""CUDA graphs: a list of the launches and operators that were captured, which a replay repeats."""

import itertools
from typing import Any

from .._model import capture

_pools = itertools.count(1)


def new_pool() -> tuple[int, int]:
    """A graph keeps its own tensors alive, so a pool is only a name."""
    return 0, next(_pools)


class CUDAGraph:
    def __init__(self, *_arguments: Any, **_options: Any) -> None:
        self._pool = new_pool()
        self._steps: list[capture.Step] | None = None

    def capture_begin(self, *_arguments: Any, **_options: Any) -> None:
        capture.begin()

    def capture_end(self) -> None:
        self._steps = capture.end()

    def replay(self) -> None:
        __tracebackhide__ = True  # for pytest
        if self._steps is None:
            raise RuntimeError("Called CUDAGraph::replay without a preceding successful capture.")
        for step in self._steps:
            step()

    def reset(self) -> None:
        self._steps = None

    def pool(self) -> tuple[int, int]:
        return self._pool

    def instantiate(self) -> None:
        pass

    def enable_debug_mode(self) -> None:
        pass

    def register_generator_state(self, _generator: Any) -> None:
        pass
