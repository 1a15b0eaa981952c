"""Operators that have no CPU kernel, or whose CPU kernel would not do."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def _with_out_dtype(product: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def kernel(*arguments: Any, out: Tensor | None = None, **scales: Any) -> Tensor:
        *operands, dtype = arguments
        exact = torch.promote_types(dtype, torch.float32)
        result = product(*(operand.to(exact) for operand in operands), **scales).to(dtype)
        return result if out is None else out.resize_as_(result).copy_(result)

    return kernel


KERNELS: dict[str, Callable[..., Any]] = {
    "record_stream": lambda tensor, stream: None,
    # The CPU's has no storage.
    "_efficientzerotensor": torch.ops.aten.zeros.default,
} | {
    f"{name}.{overload}": _with_out_dtype(getattr(torch, name))
    for name in ("mm", "bmm", "addmm", "baddbmm")
    for overload in ("dtype", "dtype_out")
}
