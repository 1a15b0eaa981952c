"""Streams and events. All work is done when its call returns, so they have nothing to order."""

import ctypes
import itertools
import threading
import time
from typing import Any

import torch

from . import hip_libraries

_CUDA = int(torch._C._autograd.DeviceType.CUDA)
_ids = itertools.count(1)
_current = threading.local()


class AnyEvent(torch.Event):
    """Stands for `torch.Event`. Its times are those of the host, and say nothing of a card."""

    _is_timed = False
    _seconds: float | None = None

    def __new__(cls, device: Any = None, *, enable_timing: bool = False, **_options: bool) -> Any:
        event = super().__new__(cls, device or "cuda")
        event._is_timed = enable_timing
        return event

    def record(self, stream: Any = None) -> None:
        hip_libraries.wait()
        self._seconds = time.perf_counter()

    def wait(self, stream: Any = None) -> None:
        pass

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, end: Any) -> float:
        if not (self._is_timed and end._is_timed):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self._seconds is None or end._seconds is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return float(end._seconds - self._seconds) * 1000


class Event(AnyEvent):
    cuda_event = 0

    def __new__(cls, enable_timing: bool = False, *_flags: bool, **_options: bool) -> Any:
        return super().__new__(cls, enable_timing=enable_timing)


class Stream(torch.Stream):
    cuda_stream = 0  # a HIP library gets the null stream
    _as_parameter_ = ctypes.c_void_p(0)
    priority = 0

    def __new__(cls, device: Any = None, priority: int = 0, **identity: int) -> "Stream":
        number = identity["stream_id"] if identity else next(_ids)
        stream: Stream = super().__new__(cls, stream_id=number, device_index=0, device_type=_CUDA)
        stream.priority = priority
        return stream

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 0, -1

    def wait_event(self, event: Any) -> None:
        pass

    def wait_stream(self, stream: Any) -> None:
        pass

    def record_event(self, event: Any = None) -> Any:
        event = event or Event()
        event.record(self)
        return event

    def query(self) -> bool:
        hip_libraries.wait()
        return True

    def synchronize(self) -> None:
        hip_libraries.wait()

    def __enter__(self) -> "Stream":
        self.__dict__.setdefault("_outer", []).append(current()[0])
        choose(self.stream_id)
        return self

    def __exit__(self, *_: Any) -> None:
        choose(self.__dict__["_outer"].pop())


class ExternalStream(Stream):
    def __new__(cls, stream_ptr: int, device: Any = None, **_: Any) -> "ExternalStream":
        stream: Any = super().__new__(cls)
        stream.cuda_stream = stream_ptr
        return stream


def default(_device: int = 0) -> tuple[int, int, int]:
    """What identifies a stream to PyTorch."""
    return 0, 0, _CUDA


def current(_device: int = 0) -> tuple[int, int, int]:
    return getattr(_current, "number", 0), 0, _CUDA


def external(_handle: int, _device: int) -> tuple[int, int, int]:
    return next(_ids), 0, _CUDA


def choose(stream_id: int, **_device: int) -> None:
    _current.number = stream_id
