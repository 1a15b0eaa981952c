"""The parts of PyTorch's allocator that programs call directly."""

from contextlib import nullcontext
from typing import Any

import torch

from . import graphs, tensors

_raw_storages: dict[int, Any] = {}  # by address


def _allocate(size: int, _stream: int) -> int:
    storage = tensors.new_storage(size, is_undefined=True)
    address: int = storage.data_ptr()
    _raw_storages[address] = storage
    return address


def _free(address: int) -> None:
    if address != 0 and _raw_storages.pop(address, None) is None:
        raise RuntimeError(f"invalid device pointer: {address:#x}")


class MemPool:
    """Each storage is an allocation of its own, so a pool has nothing to hold."""

    def __init__(self, allocator: Any = None, *_flags: bool, **_options: bool) -> None:
        if allocator is not None:
            raise NotImplementedError("wavecheck has no pluggable allocators")
        self.id = graphs.new_pool()

    def snapshot(self, include_traces: bool = True) -> list[Any]:
        return []


def install() -> None:
    torch._C._cuda_cudaCachingAllocator_raw_alloc = _allocate
    torch._C._cuda_cudaCachingAllocator_raw_delete = _free
    for module in torch.cuda, torch.cuda.memory:
        vars(module).update(MemPool=MemPool, use_mem_pool=lambda pool, device=None: nullcontext())
