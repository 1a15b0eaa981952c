"""The drop-in HIP runtime, on whose own device the kernels of a HIP library run."""

import ctypes
import os

from . import bridge

_PATH = str(bridge.SUPPORT_DIRECTORY / "libamdhip64.so")
_open_library = ctypes.CDLL.__init__  # before anything has wrapped it


def if_loaded() -> ctypes.CDLL | None:
    library = ctypes.CDLL.__new__(ctypes.CDLL)
    try:
        _open_library(library, _PATH, os.RTLD_NOLOAD)
    except OSError:
        return None
    return library
