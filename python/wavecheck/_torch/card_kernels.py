"""Operators that have no CPU kernel, or whose CPU kernel would not do."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import attention


def _with_out_dtype(product: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def kernel(*arguments: Any, out: Tensor | None = None, **scales: Any) -> Tensor:
        *operands, dtype = arguments
        exact = torch.promote_types(dtype, torch.float32)
        result = product(*(operand.to(exact) for operand in operands), **scales).to(dtype)
        return result if out is None else out.resize_as_(result).copy_(result)

    return kernel


def _histc(values: Tensor, *bins: Any) -> Tensor:
    """The CPU's takes no integers."""
    host = values.cpu()
    return torch.histc(host if host.is_floating_point() else host.double(), *bins).to(values)


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    given: Tensor, hidden: Tensor, cell: Tensor, given_bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _biased(given, given_bias) + _biased(hidden, hidden_bias)
    enter, forget, candidate, leave = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell, gates


def _gru_cell(
    given: Tensor, hidden: Tensor, state: Tensor, given_bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, Tensor]:
    given, hidden = _biased(given, given_bias), _biased(hidden, hidden_bias)
    width = state.shape[1]
    reset, keep = (given + hidden)[:, : 2 * width].sigmoid().chunk(2, 1)
    candidate = (given[:, 2 * width :] + reset * hidden[:, 2 * width :]).tanh()
    return candidate + keep * (state - candidate), given


# Autograd follows the operators within these, since their backward kernels are CUDA's alone too.
DIFFERENTIABLE: dict[str, Callable[..., Any]] = {
    "_thnn_fused_lstm_cell": _lstm_cell,
    "_thnn_fused_gru_cell": _gru_cell,
}

KERNELS: dict[str, Callable[..., Any]] = {
    "_flash_attention_forward": attention.flash_attention_forward,
    "_scaled_dot_product_flash_attention": attention.scaled_dot_product_flash_attention,
    "histc": _histc,
    "record_stream": lambda tensor, stream: None,
    # `ctc_loss` asks these which kernel to take.
    **{
        f"_use_{library}_ctc_loss{overload}": lambda *_: False
        for library in ("cudnn", "miopen")
        for overload in ("", ".Tensor")
    },
    # The CPU's has no storage.
    "_efficientzerotensor": torch.ops.aten.zeros.default,
} | {
    f"{name}.{overload}": _with_out_dtype(getattr(torch, name))
    for name in ("mm", "bmm", "addmm", "baddbmm")
    for overload in ("dtype", "dtype_out")
}
