"""While PyTorch captures a graph, work is recorded here in place of being done."""

from collections.abc import Callable

Step = Callable[[], object]

_steps: list[Step] | None = None


def is_on() -> bool:
    return _steps is not None


def begin() -> None:
    global _steps
    if _steps is not None:
        raise RuntimeError("HIP error: a graph is being captured already")
    _steps = []


def end() -> list[Step] | None:
    global _steps
    steps, _steps = _steps, None
    return steps


def record(step: Step) -> bool:
    """False if no graph is being captured."""
    if _steps is not None:
        _steps.append(step)
    return _steps is not None
