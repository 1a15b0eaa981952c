"""Lets `multiprocessing` send a "cuda" tensor. As on a card, both processes then see its memory.

PyTorch passes what `_share_cuda_` gives to the other two functions. In the place of its counter of
references goes the descriptor of a file in memory, which lasts while any process has it open.
"""

import os
import secrets
from multiprocessing import reduction
from typing import Any

import torch

from . import hip_libraries, tensors


def _export(storage: Any) -> tuple[Any, ...]:
    if (block := tensors.block_under(storage)) is None:
        return 0, None, 0, 0, None, 0, None, False
    hip_libraries.wait()
    block.note_write(block.whole)  # what the other process writes cannot be seen from here
    file = reduction.DupFd(block.pages.shared_file(block.size))
    name = vars(storage).setdefault("shared_as", secrets.token_bytes(16))
    return 0, name, storage.nbytes(), storage.data_ptr() - block.address, file, 0, None, False


def _import(_device: int, _name: bytes, size: int, offset: int, file: Any, *_: Any) -> Any:
    descriptor = file.detach()
    whole = tensors.new_storage(os.fstat(descriptor).st_size, is_undefined=False)
    whole.block.pages.share(descriptor, whole.nbytes())
    return tensors.part_of(whole.block, offset, size)


def _decline(file: Any, *_: Any, **_options: Any) -> None:
    """This process has the storage already."""
    os.close(file.detach())


def install() -> None:
    torch.UntypedStorage._share_cuda_ = _export
    torch.UntypedStorage._new_shared_cuda = staticmethod(_import)
    torch.UntypedStorage._release_ipc_counter_cuda = staticmethod(_decline)
