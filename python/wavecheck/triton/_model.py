"""Launches on the model, through the C functions of python/bridge.cpp."""

import ctypes
import functools
import json
import sys
import threading
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._arrays import Extent, for_triton

SUPPORT_DIRECTORY = Path(__file__).absolute().parents[3]


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "out-of-bounds"
    is_warning: bool
    file: str
    line: int
    text: str  # as `wavecheck run` prints it


class KernelError(AssertionError):
    """A launch had findings, or failed an assertion."""

    def __init__(self, message: str, findings: tuple[Finding, ...] = ()) -> None:
        super().__init__(message)
        self.findings = findings


class KernelWarning(UserWarning):
    """A launch had a finding that is only a warning."""


class Unsupported(NotImplementedError):
    """A kernel needs something that is not modelled."""


@functools.cache
def _bridge() -> ctypes.CDLL:
    return ctypes.CDLL(str(SUPPORT_DIRECTORY / "libwavecheck_python.so"))


def _call(name: str, request: dict[str, Any], *more: Any) -> dict[str, Any]:
    function = getattr(_bridge(), f"wavecheck_{name}")
    function.restype = ctypes.c_char_p
    return dict(json.loads(function(json.dumps(request).encode(), *more)))


def _checked(reply: dict[str, Any]) -> dict[str, Any]:
    if "unsupported" in reply:
        raise Unsupported(reply["unsupported"])
    if "invalid" in reply:
        raise ValueError(reply["invalid"])
    return reply


def _kernel(name: str, code: bytes) -> dict[str, Any]:
    address = ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value
    return {"kernel": name, "code": {"address": address, "bytes": len(code)}}


class Model:
    """What `on_model` gives: the target, and what its launches have used."""

    def __init__(self, settings: dict[str, Any], timeout: float | None) -> None:
        self._settings = {name: value for name, value in settings.items() if value is not None}
        self._timeout = timeout
        self._properties = _checked(_call("describe", self._settings))
        self._shared: list[tuple[Any, Extent]] = []
        self.arch: str = self._properties["arch"]
        self.approximate_instructions: set[str] = set()

    def share(self, *tensors: Any) -> None:
        """Lets kernels reach these at their own addresses, as through a table of pointers."""
        for tensor in map(for_triton, tensors):
            name = f"shared array #{len(self._shared) + 1}"
            self._shared.append((tensor, Extent.of(tensor, name)))

    def _inspect(self, name: str, code: bytes) -> dict[str, Any]:
        return _checked(_call("inspect", _kernel(name, code) | self._settings))

    def _launch(self, name: str, code: bytes, request: dict[str, Any]) -> None:
        __tracebackhide__ = True  # for pytest
        reply = self._wait_for(request | _kernel(name, code) | self._settings)
        sys.stdout.write(reply.get("stdout", ""))
        sys.stderr.write(reply.get("stderr", ""))
        self.approximate_instructions.update(reply.get("approximate_instructions", ()))
        findings = [Finding(**fields) for fields in reply.get("findings", ())]
        errors = tuple(finding for finding in findings if not finding.is_warning)
        for finding in findings:
            if finding.is_warning:
                warnings.warn_explicit(finding.text, KernelWarning, finding.file, finding.line)

        text = "".join(finding.text for finding in errors)
        if "unsupported" in reply:
            raise Unsupported(text + reply["unsupported"])
        if errors or "aborted" in reply or "hung" in reply:
            text += reply.get("aborted") or reply.get("invalid") or ""
            raise KernelError(text.rstrip() or f"{name} did not end", errors)
        _checked(reply)

    def _wait_for(self, request: dict[str, Any]) -> dict[str, Any]:
        """Another thread makes the call, so that Ctrl-C and the time limit can end it."""
        reply: dict[str, Any] = {"invalid": "the model gave no answer"}
        stop, done = ctypes.c_bool(False), threading.Event()

        def launch() -> None:
            nonlocal reply
            try:
                reply = _call("launch", request, ctypes.byref(stop))
            finally:
                done.set()

        threading.Thread(target=launch).start()
        try:
            done.wait(self._timeout)
        finally:
            stop.value = True
            done.wait()
        return reply
