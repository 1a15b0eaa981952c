"""`torch.cuda.FloatTensor` and its kin, which a CPU build has but refuses to call."""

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


def install() -> None:
    for name in (f"{kind}Tensor" for kind in _KINDS):
        # `Tensor.type` reads the full name.
        kind = _TensorType(f"torch.cuda.{name}", (), {"dtype": getattr(torch, name).dtype})
        setattr(torch.cuda, name, kind)
