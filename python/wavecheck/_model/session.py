"""The one device that this process has open.

It stays open between launches, so that undefined values can be followed from one to the next.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import bridge, memory
from .bridge import Message

_lock = threading.RLock()
_settings: Message | None = None  # of the open device


def close() -> None:
    """Frees the kernels that it has translated, and its history of undefined values."""
    global _settings
    with _lock:
        if _settings is not None:
            _settings = None
            memory.forget_device()
            bridge.call("close", {})


@contextmanager
def request(settings: Message, *, or_any_open: bool = False) -> Iterator[Message]:
    """Gives the start of a request to a device with these settings, and holds that device."""
    global _settings
    with _lock:
        if _settings is None or (settings != _settings and not or_any_open):
            close()
            bridge.call("open", settings)
            _settings = settings
        changes, _kept_alive = memory.take_changes()
        yield {"memory": changes}


def _leave_to_parent() -> None:
    """A forked child has none of the device's threads, so it opens a device of its own."""
    global _lock, _settings
    _lock, _settings = threading.RLock(), None
    memory.forget_device()


os.register_at_fork(after_in_child=_leave_to_parent)
