"""Chooses a target for a stretch of a program."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import triton

from .._model import target
from ._arrays import for_triton
from ._driver import Driver, replacements
from ._memory import is_on_host


class Model(target.Target):
    """What `on_model` gives: the target, and what its launches have used."""

    def share(self, *tensors: Any) -> None:
        """Lets kernels reach these at their own addresses, as through a table of pointers."""
        for tensor in map(for_triton, tensors):
            if is_on_host(tensor):
                self._shared.append(tensor)
            elif not getattr(tensor, "is_cuda", False):
                raise TypeError("only arrays and tensors can be shared")


@contextmanager
def on_model(
    arch: str | None = None,
    *,
    check: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    configs: int | None = None,
) -> Iterator[Model]:
    """Within this, Triton compiles for `arch` and launches on the model.

    `check`, `seed`, `threads` and `configs` are as for `wavecheck run`, whose options are the
    defaults. `timeout` is in seconds, for each launch.
    """
    ranges = (
        ("seed", seed, 0, 2**64 - 1),
        ("threads", threads, 1, 1024),
        ("configs", configs, 1, 2**31),
    )
    for name, value, least, most in ranges:
        if value is not None and not (isinstance(value, int) and least <= value <= most):
            raise ValueError(f"{name} is {value!r}, not an integer from {least} to {most}")
    if timeout is not None and not 0 < timeout <= 1e9:
        raise ValueError(f"timeout is {timeout!r}, not a positive number of seconds")
    if triton.knobs.runtime.interpret:
        raise RuntimeError("with TRITON_INTERPRET set, no kernel would reach the model")
    settings = {"arch": arch, "check": check, "seed": seed, "threads": threads, "configs": configs}
    model = Model(settings, timeout, raises=True)
    with ExitStack() as stack:
        stack.enter_context(target.chosen(model))
        stack.enter_context(patch.object(triton.runtime.driver, "_active", Driver()))
        for kind, name, replacement in replacements():
            stack.enter_context(patch.object(kind, name, replacement))
        yield model
