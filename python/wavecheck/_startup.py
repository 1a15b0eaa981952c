"""Under `wavecheck run`, adapts PyTorch and Triton just after the program imports them.

Every Python process of a run loads this, so it imports nothing that Python has not loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class _NotifyingLoader:
    """Stands in for a module's loader until the module has run."""

    def __init__(self, spec: "ModuleSpec", finder: "_Finder") -> None:
        self._spec, self._finder = spec, finder
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        if action := self._finder.actions.pop(self._spec.name, None):
            action()


class _Finder:
    def __init__(self) -> None:
        self.actions: dict[str, Callable[[], None]] = {}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name not in self.actions:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            # A finder from before Python 3.4's protocol, as in an old `six`, lacks the method.
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                # A folder that merely has the name is no such package.
                if spec.origin is not None:
                    spec.loader = _NotifyingLoader(spec, self)  # type: ignore[assignment]
                return spec
        return None


_finder = _Finder()


def after_import(name: str, action: "Callable[[], None]") -> None:
    """Calls `action` once the module has been imported: now, if it has been."""
    if name in sys.modules:
        return action()
    _finder.actions[name] = action
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def is_under_run() -> bool:
    return bool(os.environ.get("WAVECHECK_SPOOL"))


def _adapt_torch() -> None:
    if not hasattr(sys.modules["torch"], "version"):
        return  # the program's own module of that name
    from . import _torch

    _torch.install()


def _adapt_triton() -> None:
    if not hasattr(sys.modules["triton"], "__version__"):
        return  # another module of that name, such as a client of the inference server
    from . import _versions

    # PyTorch imports Triton whether or not it is used, so only its use is refused.
    if problem := _versions.problem_with_triton():
        return _versions.refuse_use_of_triton(problem)
    from .triton import _driver

    _driver.install_as_default()


def _add_pytest_plugin() -> None:
    """Only a wheel has an entry point for it. With that, the same name makes it load once."""
    major = str(getattr(sys.modules["_pytest"], "__version__", "")).partition(".")[0]
    if major.isdigit() and int(major) < 7:
        return  # the plugin would not load; a finding still fails the run
    config = sys.modules["_pytest.config"]
    vars(config)["default_plugins"] += ("wavecheck.pytest_plugin",)


def install() -> None:
    if is_under_run() and _finder not in sys.meta_path:
        after_import("torch", _adapt_torch)
        after_import("triton", _adapt_triton)
        after_import("_pytest.config", _add_pytest_plugin)
