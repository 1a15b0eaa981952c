"""Puts the model in the place of Triton's driver."""

import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from triton.backends.amd.compiler import HIPBackend
from triton.backends.amd.driver import HIPDriver, ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.runtime import Autotuner, Heuristics, JITFunction

from .. import _torch
from .._model import target
from . import _tuning
from ._arrays import for_triton, is_within_2gb
from ._launcher import Launcher


class Driver(HIPDriver):
    """For whichever target is current. Inductor insists on a kind of `HIPDriver`."""

    launcher_cls = Launcher
    map_python_to_cpp_type = staticmethod(ty_to_cpp)

    def __init__(self) -> None:
        self.utils = self

    def get_current_device(self) -> int | str:
        """Triton keeps compiled kernels for each device, so each further target needs a name."""
        arch = target.current().arch
        return 0 if _torch.is_installed and arch == target.default().arch else arch

    def set_current_device(self, _device: object) -> None:
        pass

    def get_device_capability(self, _device: object = None) -> tuple[int, int]:
        facts = target.current()._properties
        return facts["major"], facts["minor"]

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_current_target(self) -> GPUTarget:
        model = target.current()
        return GPUTarget("hip", model.arch, model._properties["warpSize"])

    def get_active_torch_device(self) -> Any:
        torch = importlib.import_module("torch")
        return torch.device("cuda:0" if _torch.is_installed else "cpu")

    def get_device_properties(self, _device: object = None) -> dict[str, Any]:
        return dict(target.current()._properties)

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return _tuning.run_once

    def get_empty_cache_for_benchmark(self) -> None:
        """The model has no cache for `do_bench` to clear."""

    def clear_cache(self, _cache: None) -> None:
        pass

    def load_binary(self, name: str, code: bytes, *_: Any) -> tuple[Any, ...]:
        """The code stands for both the module and the function; a launch loads it if need be."""
        kernel = target.current()._inspect(name, code)
        return code, code, kernel["registers"], kernel["spills"], kernel["most_threads"]


def _taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def converted(kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        keywords = {name: for_triton(value) for name, value in keywords.items()}
        return run(kernel, *map(for_triton, arguments), **keywords)

    return converted


# As Triton has them, so that nesting `on_model` wraps nothing twice.
_RUNS = {kind: kind.run for kind in (JITFunction, Heuristics, Autotuner)}


def replacements() -> Iterator[tuple[type, str, Any]]:
    """The attributes of Triton's classes that go with the driver."""
    yield HIPBackend, "is_within_2gb", staticmethod(is_within_2gb)
    for kind, run in (_RUNS | {Autotuner: _tuning.apart(_RUNS[Autotuner])}).items():
        yield kind, "run", _taking_arrays(run)
    for name, method in _tuning.METHODS.items():
        yield Autotuner, name, method


def install_as_default() -> None:
    """A program can still choose another, and a real ROCm build of PyTorch keeps Triton's."""
    module = sys.modules["triton.runtime.driver"]
    create_tritons = module._create_driver
    originals = [(kind, name, vars(kind)[name]) for kind, name, _ in replacements()]

    def create() -> Any:
        torch = sys.modules.get("torch")
        if torch is None or torch.version.hip is None or _torch.is_installed:
            return Driver()
        for kind, name, original in originals:
            setattr(kind, name, original)
        return create_tritons()

    vars(module)["_create_driver"] = create
    for kind, name, replacement in replacements():
        setattr(kind, name, replacement)
