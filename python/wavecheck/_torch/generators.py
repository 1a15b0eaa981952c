"""The GPU's random generators.

As on a card, their state is a seed and an offset, apart from the CPU's, and kernel libraries read
and advance it. The numbers are not a card's: each operator draws from the CPU's generator, seeded
from that state.
"""

import hashlib
import secrets
import struct
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from .tensors import CPU, GPU, require_device

_HostGenerator = torch._C.Generator
_STATE = struct.Struct("<Qq")
_OFFSET_STEP = 4  # as Philox makes four numbers at once
_lock = threading.RLock()


class _AnyGenerator(type(_HostGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return type.__instancecheck__(_HostGenerator if cls is Generator else cls, instance)


class Generator(torch._C.Generator, metaclass=_AnyGenerator):
    """Stands for `torch.Generator`."""

    def __new__(cls, device: Any = "cpu") -> Any:
        if torch.device(device).type != "cuda":
            return _HostGenerator.__new__(_HostGenerator if cls is Generator else cls, device)
        require_device(torch.device(device))
        generator = _HostGenerator.__new__(GpuGenerator)
        generator.manual_seed(_HostGenerator.initial_seed(generator))
        _by_handle[generator._cdata] = generator
        return generator


class GpuGenerator(Generator):
    device = GPU

    def manual_seed(self, seed: int) -> "GpuGenerator":
        self._seed, self._offset = int(seed) % 2**64, 0
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(53))._seed

    def initial_seed(self) -> int:
        return self._seed

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> "GpuGenerator":
        self._offset = offset
        return self

    def get_state(self) -> torch.Tensor:
        state = _STATE.pack(self._seed, self._offset)
        return torch.tensor(list(state), dtype=torch.uint8, device=CPU)

    def set_state(self, state: torch.Tensor) -> "GpuGenerator":
        if state.dtype != torch.uint8 or state.numel() != _STATE.size:
            raise RuntimeError("RNG state is wrong size")
        with torch._C._DisableTorchDispatch():
            self._seed, self._offset = _STATE.unpack(bytes(state.tolist()))
        return self

    def clone_state(self) -> Any:
        return Generator(GPU).set_state(self.get_state())

    def graphsafe_get_state(self) -> Any:
        return self.clone_state()

    def graphsafe_set_state(self, other: Any) -> "GpuGenerator":
        return self.set_state(other.get_state())

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (GPU,), self.get_state()

    __setstate__ = set_state

    def next_host_seed(self) -> int:
        digest = hashlib.sha256(_STATE.pack(self._seed, self._offset)).digest()
        self._offset += _OFFSET_STEP
        return int.from_bytes(digest[:4], "little")


# An operator may get another Python object for the same C++ generator.
_by_handle: "weakref.WeakValueDictionary[int, GpuGenerator]" = weakref.WeakValueDictionary()


@contextmanager
def drawing(arguments: tuple[Any, ...], options: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Gives an operator's arguments without their generator, whose numbers the CPU's then gives."""
    chosen: Any = torch.cuda.default_generators[0]

    def without_generator(value: Any) -> Any:
        nonlocal chosen
        if not isinstance(value, _HostGenerator):
            return value
        if (chosen := _by_handle.get(value._cdata)) is None:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        return None

    arguments = tuple(map(without_generator, arguments))
    options = {name: without_generator(value) for name, value in options.items()}
    host = torch.default_generator
    with _lock:
        state = host.get_state()
        host.manual_seed(chosen.next_host_seed())
        try:
            yield arguments, options
        finally:
            host.set_state(state)


def install() -> None:
    torch.Generator = Generator
    torch.cuda.default_generators = (Generator(GPU),)
