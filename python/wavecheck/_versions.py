"""The releases of Triton and PyTorch whose internals this package knows."""

import importlib
import re
from typing import NoReturn

from ._model import Unsupported, bridge

Release = tuple[int, int]

TRITON = (3, 5), (3, 6)
TORCH = (2, 7), (2, 14)


def _problem(name: str, version: str, known: tuple[Release, Release]) -> str | None:
    oldest, newest = known
    if oldest <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= newest:
        return None
    span = " to ".join(f"{major}.{minor}" for major, minor in known)
    return f"{name} {version}; wavecheck works with {name} {span}"


def problem_with_triton() -> str | None:
    return _problem("Triton", importlib.import_module("triton").__version__, TRITON)


def targets_of_triton() -> list[str]:
    """The modelled targets that the installed Triton compiles for."""
    unknown = {"gfx906"}
    if importlib.import_module("triton").__version__.startswith("3.5."):
        unknown.add("gfx1250")
    return [name for name in bridge.call("targets", {})["names"] if name not in unknown]


def problem_with_torch() -> str | None:
    version = importlib.import_module("torch").version
    if version.cuda is not None:
        return f"PyTorch {version.__version__}, which is built for CUDA; install a CPU build"
    return _problem("PyTorch", version.__version__, TORCH)


def refuse(problem: str) -> NoReturn:
    """The run ends as unsupported even if the program catches the exception."""
    bridge.call("refuse", {"cause": problem})  # which raises it
    raise Unsupported(problem)


def refuse_use_of_triton(problem: str) -> None:
    """Triton asks for its driver before it compiles or launches anything."""
    config = type(importlib.import_module("triton.runtime").driver)
    config.active = property(lambda _: refuse(problem), lambda *_: None)
