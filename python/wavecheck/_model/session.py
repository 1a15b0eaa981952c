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
_repeat: Message = {}  # what is added to them


def close() -> None:
    """Frees its translated kernels and its histories of values. What is undefined stays so."""
    global _settings
    with _lock:
        if _settings is not None:
            _settings = None
            blocks = memory.mapped_blocks()
            memory.forget_device()
            reply = bridge.call("close", {"live": [block.address for block in blocks]})
            for block, runs in zip(blocks, reply["undefined"], strict=True):
                block.undefined = runs
                block.suspects = {memory.GARBAGE for _, _, is_garbage in runs if is_garbage}
                block.examined_after = memory.launches


@contextmanager
def request(settings: Message, *, or_any_open: bool = False) -> Iterator[Message]:
    """Gives the start of a request to a device with these settings, and holds that device."""
    global _settings
    with _lock:
        if _settings is None or (settings != _settings and not or_any_open):
            close()
            bridge.call("open", settings | _repeat)
            _settings = settings
        changes, _kept_alive = memory.take_changes()
        yield {"memory": changes}


@contextmanager
def repeating_into(folder: str) -> Iterator[None]:
    """Launches are saved there, and the run hears neither of them nor of their findings."""
    close()
    _repeat["repeat_into"] = folder
    try:
        yield
    finally:
        close()
        _repeat.clear()


def _leave_to_parent() -> None:
    """A forked child has none of the device's threads, so it opens a device of its own."""
    global _lock, _settings
    _lock, _settings = threading.RLock(), None
    memory.forget_device()


os.register_at_fork(after_in_child=_leave_to_parent)
