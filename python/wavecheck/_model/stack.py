"""The lines of the user's Python that led to a launch."""

import sys
from types import FrameType

from .bridge import Message

_MOST_FRAMES = 16
_LIBRARIES = frozenset(
    "wavecheck triton torch _pytest pytest pluggy xdist execnet hypothesis unittest "
    "runpy threading contextlib functools importlib".split()
)


def user_frames() -> list[Message]:
    """Innermost first."""
    frames: list[Message] = []
    frame: FrameType | None = sys._getframe()
    while frame is not None and len(frames) < _MOST_FRAMES:
        spec, code = frame.f_globals.get("__spec__"), frame.f_code
        package = str(spec.name if spec else frame.f_globals.get("__name__")).partition(".")[0]
        if package == "_pytest":
            break  # the rest is how pytest came to call the test
        if package not in _LIBRARIES and not code.co_filename.startswith("<"):
            frames.append(
                {"function": code.co_name, "file": code.co_filename, "line": frame.f_lineno or 0}
            )
        frame = frame.f_back
    return frames
