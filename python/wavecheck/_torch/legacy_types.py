"""`torch.cuda.FloatTensor` and its kin, which a CPU build has but refuses to call."""

import functools
from typing import Any

import torch

_KINDS = "BFloat16 Bool Byte Char Double Float Half Int Long Short".split()


class _TensorType(type):
    is_cuda, is_sparse, layout = True, False, torch.strided
    dtype: torch.dtype

    def __call__(cls, *arguments: Any, **options: Any) -> torch.Tensor:
        return torch.empty(0, dtype=cls.dtype, device="cuda").new(*arguments, **options)

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, torch.Tensor) and value.is_cuda and value.dtype == cls.dtype


def _set_default_tensor_type(kind: Any) -> None:
    if isinstance(kind, str):
        kind = functools.reduce(getattr, kind.split(".")[1:], torch)
    torch.set_default_dtype(kind.dtype)
    torch.set_default_device("cuda" if kind.is_cuda else None)


def install() -> None:
    torch.set_default_tensor_type = _set_default_tensor_type
    for name in (f"{kind}Tensor" for kind in _KINDS):
        # `Tensor.type` reads the full name.
        kind = _TensorType(f"torch.cuda.{name}", (), {"dtype": getattr(torch, name).dtype})
        setattr(torch.cuda, name, kind)
