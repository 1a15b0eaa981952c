"""Turns a launch of a compiled Triton kernel into a request for the model."""

import ctypes
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import triton
from triton.backends.amd.driver import HIPUtils

from ._arrays import Extent, for_triton, merged
from ._model import SUPPORT_DIRECTORY, Model, Unsupported

# Of a Tensor Data Mover's descriptor.
TDM_BYTES, TDM_ADDRESS_AT = 48, 8


@dataclasses.dataclass
class Argument:
    """With a tensor, the 8 bytes from `pointer_at` are to get its address added."""

    name: str
    value: bytes
    tensor: Any = None
    pointer_at: int = 0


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


class Launcher:
    """Stands for Triton's `HIPLauncher`, without the C compiler that it needs."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature, self.metadata = source.signature, metadata

    def __call__(self, x: int, y: int, z: int, _stream: int, code: bytes, *rest: Any) -> None:
        __tracebackhide__ = True  # for pytest
        _packed_metadata, details, on_enter, on_exit, *values = rest
        metadata = self.metadata
        model = getattr(triton.runtime.driver.active, "model", None)
        if model is None or model.arch != metadata.target.arch:
            raise ValueError(f"{metadata.name} runs only within on_model({metadata.target.arch!r})")
        if metadata.num_ctas > 1 or metadata.profile_scratch_size > 0:
            raise Unsupported("num_ctas above 1, and Proton's instrumentation")
        if not all(0 <= size < 2**31 for size in (x, y, z)):
            raise ValueError(f"{metadata.name} cannot have the grid {x, y, z}")

        layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())
        arguments = [
            argument
            for (name, kind), value in zip(self.signature.items(), values, strict=True)
            for argument in self.flatten(name, kind, for_triton(value), layouts)
        ]
        arguments += [Argument("scratch", bytes(8))] * 2  # Triton appends two pointers
        request = memory_of(arguments, model) | {
            "grid": [int(x), int(y), int(z)],
            "workgroup": [metadata.num_warps * metadata.warp_size, 1, 1],
            "lds_bytes": metadata.shared,
            "cooperative": bool(metadata.launch_cooperative_grid),
        }
        if on_enter is not None:
            on_enter(details)
        if 0 not in (x, y, z):
            model._launch(metadata.name, code, request)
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


def memory_of(arguments: list[Argument], model: Model) -> dict[str, Any]:
    """A tensor is copied to the device, unless it overlaps one that the model shares."""
    own = {i: Extent.of(a.tensor, a.name) for i, a in enumerate(arguments) if a.tensor is not None}
    always_shared = [extent for _, extent in model._shared]
    extents = merged([*always_shared, *own.values()])
    shared = [extent for extent in extents if any(map(extent.holds, always_shared))]
    buffers = [extent for extent in extents if extent not in shared]

    packed: list[dict[str, Any]] = [{"bytes": list(argument.value)} for argument in arguments]
    for index, extent in own.items():
        if extent.bytes == 0:
            continue  # a null pointer, as PyTorch has for an empty tensor
        argument = arguments[index]
        address, at = argument.tensor.data_ptr(), argument.pointer_at
        for number, buffer in enumerate(buffers):
            if buffer.holds(extent):
                address -= buffer.address
                packed[index] |= {"buffer": number, "pointer_at": at}
        address += int.from_bytes(argument.value[at : at + 8], "little")
        packed[index]["bytes"][at : at + 8] = scalar("u64", address)
    return {
        "arguments": packed,
        "buffers": list(map(dataclasses.asdict, buffers)),
        "shared": list(map(dataclasses.asdict, shared)),
    }
