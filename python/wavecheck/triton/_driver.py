"""Puts the model in the place of Triton's driver."""

import functools
import importlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import triton
from triton.backends.amd.compiler import HIPBackend
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.runtime import Autotuner, Heuristics, JITFunction

from ._arrays import for_triton, is_within_2gb
from ._launcher import Launcher
from ._model import Model

# Nesting `on_model` must not wrap these twice.
RUNS = {kind: kind.run for kind in (JITFunction, Heuristics, Autotuner)}


def run_once(launch: Callable[[], None], **_: Any) -> list[float]:
    """For the autotuner: every config is checked, and as all take the same time the first wins."""
    launch()
    return [1.0, 1.0, 1.0]


class Driver:
    launcher_cls = Launcher
    map_python_to_cpp_type = staticmethod(ty_to_cpp)

    def __init__(self, model: Model) -> None:
        self.model = model
        self.utils = self

    def get_current_device(self) -> str:
        return self.model.arch  # Triton keeps compiled kernels for each device

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("hip", self.model.arch, self.model._properties["warpSize"])

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def get_device_properties(self, _device: object = None) -> dict[str, Any]:
        return dict(self.model._properties)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return run_once

    def load_binary(self, name: str, code: bytes, *_: Any) -> tuple[Any, ...]:
        """The code stands for both the module and the function, as each launch loads it anew."""
        kernel = self.model._inspect(name, code)
        return code, code, kernel["registers"], kernel["spills"], kernel["most_threads"]


def taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def converted(kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        keywords = {name: for_triton(value) for name, value in keywords.items()}
        return run(kernel, *map(for_triton, arguments), **keywords)

    return converted


def tuning_apart(run: Callable[..., Any]) -> Callable[..., Any]:
    """The choices that the model makes must not reach a GPU, or spare another target its checks."""
    choices: dict[Any, dict[Any, Any]] = {}

    @functools.wraps(run)
    def apart(tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        own = {"cache": choices.setdefault(tuner, {}), "cache_results": False, "do_bench": run_once}
        with patch.dict(vars(tuner), own):
            result = run(tuner, *arguments, **keywords)
            best = tuner.best_config
        tuner.best_config = best
        return result

    return apart


@contextmanager
def on_model(
    arch: str | None = None,
    *,
    check: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
) -> Iterator[Model]:
    """Within this, Triton compiles for `arch` and launches on the model.

    `check`, `seed` and `threads` are as for `wavecheck run`, whose options are the defaults.
    `timeout` is in seconds, for each launch.
    """
    for name, value, least, most in (("seed", seed, 0, 2**64 - 1), ("threads", threads, 1, 1024)):
        if value is not None and not (isinstance(value, int) and least <= value <= most):
            raise ValueError(f"{name} is {value!r}, not an integer from {least} to {most}")
    if timeout is not None and not 0 < timeout <= 1e9:
        raise ValueError(f"timeout is {timeout!r}, not a positive number of seconds")
    if triton.knobs.runtime.interpret:
        raise RuntimeError("with TRITON_INTERPRET set, no kernel would reach the model")
    model = Model({"arch": arch, "check": check, "seed": seed, "threads": threads}, timeout)
    runs = RUNS | {Autotuner: tuning_apart(RUNS[Autotuner])}
    with ExitStack() as stack:
        stack.enter_context(patch.object(triton.runtime.driver, "_active", Driver(model)))
        stack.enter_context(patch.object(HIPBackend, "is_within_2gb", staticmethod(is_within_2gb)))
        for kind, run in runs.items():
            stack.enter_context(patch.object(kind, "run", taking_arrays(run)))
        yield model
