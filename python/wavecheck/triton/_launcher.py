"""Turns a launch of a compiled Triton kernel into a request for the model."""

import ctypes
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import triton
from triton.backends.amd.driver import HIPUtils

from .. import _versions
from .._model import Unsupported, bridge, capture, events, target
from .._model.bridge import SUPPORT_DIRECTORY
from ._arrays import for_triton
from ._memory import Argument, LaunchMemory

# Of a Tensor Data Mover's descriptor.
TDM_BYTES, TDM_ADDRESS_AT = 48, 8


def scalar(kind: str, value: Any) -> bytes:
    if kind[0] in "iu":
        bits = int(kind[1:])
        return (int(value) % (1 << bits)).to_bytes(max(bits // 8, 1), "little")
    with np.errstate(over="ignore"):
        if kind == "bf16":  # Triton's own launcher cuts it too
            return np.array(value, "float32").tobytes()[2:]
        return np.array(value, f"float{kind[-2:]}").tobytes()


def tdm_descriptor(descriptor: Any, layout: dict[str, Any], warps: int) -> bytes:
    """Triton's own encoding, for address 0. It is C, and loads a HIP runtime when it is built."""
    with triton.knobs.amd.scope():
        triton.knobs.amd.libhip_path = str(SUPPORT_DIRECTORY / "libamdhip64.so")
        encode = HIPUtils().create_tdm_descriptor
    [padding] = layout.get("interval_padding_pairs") or [(0, 0)]
    tile = layout["elem_bits"], layout["block_size"], warps, *padding
    encoded = encode(*tile, descriptor.shape, descriptor.strides, 0)
    return ctypes.string_at(id(encoded) + object.__basicsize__, TDM_BYTES)


def compiled_for(source: Any, metadata: Any) -> str:
    """What the kernel was compiled for, whether an autotuner or its caller chose that."""
    parameters = getattr(getattr(source, "fn", None), "params", ())
    constants = getattr(source, "constants", {})
    values = {
        p.name: constants[p.num,] for p in parameters if p.is_constexpr and (p.num,) in constants
    }
    values |= {"num_warps": metadata.num_warps, "num_stages": metadata.num_stages}
    return ", ".join(f"{name}={getattr(value, 'value', value)}" for name, value in values.items())


@functools.cache
def _offer_targets() -> None:
    bridge.call("offer_targets", {"names": _versions.targets_of_triton()})


class Launcher:
    """Stands for Triton's `HIPLauncher`, without the C compiler that it needs."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature, self.metadata = source.signature, metadata
        self.config = compiled_for(source, metadata)

    def __call__(self, x: int, y: int, z: int, _stream: int, code: bytes, *rest: Any) -> None:
        __tracebackhide__ = True  # for pytest
        if capture.record(lambda: self(x, y, z, _stream, code, *rest)):
            return
        _packed_metadata, details, on_enter, on_exit, *values = rest
        metadata = self.metadata
        model = target.current()
        is_ours = triton.runtime.driver.active.launcher_cls is Launcher
        if not is_ours or model.arch != metadata.target.arch:
            raise ValueError(f"{metadata.name} runs only within on_model({metadata.target.arch!r})")
        if metadata.profile_scratch_size > 0:
            raise Unsupported("Proton's instrumentation")
        if not all(0 <= size < 2**31 for size in (x * metadata.num_ctas, y, z)):
            raise ValueError(f"{metadata.name} cannot have the grid {x, y, z}")

        if len(values) != len(self.signature):
            raise TypeError(
                f"{metadata.name} takes {len(self.signature)} arguments, its constexprs among "
                f"them, but was given {len(values)}; Triton's own launcher refuses that too"
            )

        layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())
        arguments = [
            argument
            for (name, kind), value in zip(self.signature.items(), values, strict=True)
            for argument in self.flatten(name, kind, for_triton(value), layouts)
        ]
        arguments += [Argument("scratch", bytes(8))] * 2  # Triton appends two pointers
        memory = LaunchMemory(arguments, model)
        request = memory.request | {
            "config": self.config,
            "grid": [int(x) * metadata.num_ctas, int(y), int(z)],
            "cluster": metadata.num_ctas,
            "workgroup": [metadata.num_warps * metadata.warp_size, 1, 1],
            "lds_bytes": metadata.shared,
            "cooperative": bool(metadata.launch_cooperative_grid),
        }
        if model._properties["is_first_of_all"]:
            _offer_targets()
        if on_enter is not None:
            on_enter(details)
        if 0 not in (x, y, z):
            for listener in events.listeners:
                listener.passing(arguments)
            model._launch(metadata.name, code, request)
            for listener in events.listeners:
                listener.launched()
            memory.require_read_only_unchanged()
        if on_exit is not None:
            on_exit(details)

    def flatten(
        self, name: str, kind: Any, value: Any, layouts: Iterator[dict[str, Any]]
    ) -> Iterator[Argument]:
        if isinstance(kind, tuple):
            for index, pair in enumerate(zip(kind, value, strict=True)):
                yield from self.flatten(f"{name}[{index}]", *pair, layouts=layouts)
        elif kind.startswith("tensordesc"):
            if layout := next(layouts, None):
                encoded = tdm_descriptor(value, layout, self.metadata.num_warps)
                yield Argument(name, encoded, value.base, TDM_ADDRESS_AT)
            else:
                yield Argument(name, bytes(8), value.base)
                yield from (
                    Argument(name, scalar("i64", n)) for n in (*value.shape, *value.strides)
                )
                yield Argument(name, scalar("i1", value.padding == "nan"))
            yield from (Argument(name, scalar("i32", size)) for size in value.shape)
            yield from (Argument(name, scalar("i64", stride)) for stride in value.strides)
        elif kind.startswith("*"):
            if value is None or isinstance(value, int):
                yield Argument(name, scalar("u64", value or 0))
            else:
                yield Argument(name, bytes(8), value)
        elif kind != "constexpr":
            yield Argument(name, scalar(kind, value))
