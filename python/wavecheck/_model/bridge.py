"""Calls the C functions of python/bridge.cpp."""

import ctypes
import functools
import json
import threading
import time
from pathlib import Path
from typing import Any

from .findings import Unsupported

Message = dict[str, Any]

_PACKAGE = Path(__file__).absolute().parents[1]
# In a wheel the installed tree lies in this package. Otherwise the package lies in that tree.
SUPPORT_DIRECTORY = _PACKAGE / "prefix/lib/wavecheck"
if not SUPPORT_DIRECTORY.exists():
    SUPPORT_DIRECTORY = _PACKAGE.parents[1]
PROGRAM = SUPPORT_DIRECTORY.parents[1] / "bin/wavecheck"

# Why a launch is to stop, as `Stop` in python/session.hpp.
_TIME_IS_UP, _ABANDONED = 1, 2
_POLL_SECONDS = 0.05


@functools.cache
def library() -> ctypes.CDLL:
    # By its bare name the loader takes the interpreter's own copy, if it has one, as conda's does.
    # Ours would bring the system's, which may be too old for a Triton that is imported later.
    ctypes.CDLL("libstdc++.so.6")
    loaded = ctypes.CDLL(str(SUPPORT_DIRECTORY / "libwavecheck_python.so"))
    loaded.wavecheck_call.restype = ctypes.c_char_p
    return loaded


def _exchange(name: str, request: Message, stop: Any = None) -> Message:
    return dict(
        json.loads(library().wavecheck_call(name.encode(), json.dumps(request).encode(), stop))
    )


def checked(reply: Message) -> Message:
    if "unsupported" in reply:
        raise Unsupported(reply["unsupported"])
    if "invalid" in reply:
        raise ValueError(reply["invalid"])
    return reply


def call(name: str, request: Message) -> Message:
    return checked(_exchange(name, request))


def launch(request: Message, reply: Message, timeout: float | None) -> None:
    """Another thread makes the call, so that Ctrl-C and time limits can end it.

    `reply` is filled in even if an exception interrupts the wait.
    """
    stop, done = ctypes.c_int(0), threading.Event()

    def work() -> None:
        try:
            reply.update(_exchange("launch", request, ctypes.byref(stop)))
        except Exception as error:
            reply["invalid"] = f"the model gave no answer: {error!r}"
        finally:
            done.set()

    deadline = time.monotonic() + (timeout or float("inf"))
    thread = threading.Thread(target=work)
    try:
        thread.start()
        # A signal that another thread receives does not wake this one, which must run the handler.
        while not done.wait(_POLL_SECONDS):
            if time.monotonic() > deadline:
                stop.value = _TIME_IS_UP
    finally:
        stop.value = _ABANDONED
        if thread.ident is not None:
            done.wait()


def bytes_at(data: bytes) -> Message:
    """Valid while the caller keeps `data`."""
    return {
        "address": ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value,
        "bytes": len(data),
    }
