"""Which elements of a tensor would be a finding if they reached the host.

The device knows that of what kernels have left. It also keeps the garbage that PyTorch's operators
pass on, since a later kernel must see that. What they make of the other kinds is kept here.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._model import memory, target
from .._model.memory import GARBAGE, Block
from . import tensors
from .tensors import CPU


@dataclass
class Suspects:
    kind: str  # see `GARBAGE` and its neighbours
    mask: Tensor  # over the elements
    source: dict[str, Any]  # from which the bridge makes the finding


class Marks:
    """The bytes of a block that depend on a suspect. A mark ends when its element changes."""

    def __init__(self, size: int) -> None:
        self.marks = torch.zeros(size, dtype=torch.uint8, device=CPU).untyped_storage()
        self.values = torch.empty(size, dtype=torch.uint8, device=CPU).untyped_storage()
        self.source: dict[str, Any] = {}

    def find(self, tensor: Tensor) -> Tensor:
        is_unchanged = (bytes_of(tensor, self.values) == bytes_of(tensor)).all(-1)
        return is_unchanged & bytes_of(tensor, self.marks).bool().any(-1)

    def put(self, tensor: Tensor, mask: Tensor) -> None:
        bytes_of(tensor, self.marks).copy_(mask[..., None])
        bytes_of(tensor, self.values).copy_(bytes_of(tensor))


def bytes_of(tensor: Tensor, storage: Any = None) -> Tensor:
    """With one more axis, over the bytes of each element; or those at their places in `storage`."""
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    offset = tensor.storage_offset() * size
    if storage is None:
        storage = tensor.untyped_storage()
    elif block := tensors.block_of(tensor):
        offset = tensors.view_of(tensor).address - block.address
    return tensors.tensor_on(storage, torch.uint8, offset, [*tensor.shape, size], [*strides, 1])


def _block_of(tensor: Tensor) -> Block | None:
    return tensors.block_of(tensor) if tensor.layout == torch.strided and tensor.numel() else None


def kinds_in(tensor: Tensor) -> set[str]:
    """Those that its storage may hold. The device is asked at most once after each launch."""
    if (block := _block_of(tensor)) is None:
        return set()
    if block.examined_after != memory.launches:
        block.suspects = target.current()._suspects_in(block.address)
        block.examined_after = memory.launches
    return block.suspects | block.marks.keys()


def find(tensor: Tensor, kind: str) -> Suspects | None:
    if (block := _block_of(tensor)) is None:
        return None
    mask, source = torch.zeros(tensor.shape, dtype=torch.bool, device=CPU), None
    if kind in block.suspects:
        place = {"view": tensors.view_of(tensor), "mask": mask.data_ptr(), "kind": kind}
        source = target.current()._ask("find_suspects", place)["source"]
    if kind in block.marks and (marked := block.marks[kind].find(tensor)).any():
        mask, source = (marked | mask if source else marked), source or block.marks[kind].source
    return Suspects(kind, mask, source) if source else None


def mark(tensor: Tensor, suspects: Suspects) -> None:
    """Takes the CPU's alias of what an operator has just written."""
    kind, mask = suspects.kind, suspects.mask.contiguous()
    if (block := _block_of(tensor)) is None:
        return
    if kind == GARBAGE and mask.any():
        place = {"view": tensors.view_of(tensor), "mask": mask.data_ptr()}
        target.current()._ask("spread_garbage", place | {"source": suspects.source})
        block.suspects.add(GARBAGE)
    elif kind in block.marks or mask.any():
        marks = block.marks[kind] = block.marks.get(kind) or Marks(block.size)
        marks.put(tensor, mask)
        marks.source = suspects.source if mask.any() else marks.source


def report(suspects: Suspects, operator: str) -> None:
    __tracebackhide__ = True  # for pytest
    details = {"kind": suspects.kind, "source": suspects.source, "call": operator}
    target.current()._ask("report_suspect", details)
