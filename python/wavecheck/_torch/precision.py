"""A card sums and scales 16-bit floats in float32. Some CPU kernels do not, or lack them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .tensors import leaves, map_tensors

# The operators that sum, each with the results that a card leaves in float32.
_SUMMING: dict[str, tuple[int, ...]] = dict.fromkeys(
    "addbmm addmm addmv baddbmm bmm dot mm mv convolution convolution_backward cumsum cumprod "
    "_softmax _log_softmax _softmax_backward_data _log_softmax_backward_data logsumexp "
    "nll_loss_forward nll_loss2d_forward embedding_dense_backward native_layer_norm_backward "
    "native_group_norm native_group_norm_backward".split(),
    (),
) | {"native_layer_norm": (1, 2)}
# A card keeps their scalars in float32, where the CPU rounds those first.
_SCALING = frozenset(
    "add addcdiv addcmul lerp native_dropout native_dropout_backward rsub sub".split()
)
_NUMBERS = frozenset((int, float))
# Elements whose float32 copy stays in the CPU's cache; and rows that take less time than the copy.
_PIECE, _FEW_ROWS = 1 << 18, 64


def _is_small(dtype: Any) -> bool:
    return isinstance(dtype, torch.dtype) and dtype.is_floating_point and dtype.itemsize < 4


def _in_float32(operator: Any, wide: tuple[int, ...], arguments: Any, options: Any) -> Any:
    given = [*arguments, *options.values()]
    asked = [value for value in given if isinstance(value, torch.dtype)]
    small = [dtype for dtype in asked or (t.dtype for t in leaves(given)) if _is_small(dtype)]
    originals: dict[int, Tensor] = {}

    def widen(tensor: Tensor) -> Tensor:
        if not _is_small(tensor.dtype):
            return tensor
        copy = tensor.float()
        originals[id(copy)] = tensor
        return copy

    def narrow(tensor: Tensor) -> Tensor:
        if id(tensor) in originals:
            return originals[id(tensor)].resize_as_(tensor).copy_(tensor)
        is_rounded = small and tensor.dtype == torch.float32
        return tensor.to(small[0]) if is_rounded else tensor

    arguments = [torch.float32 if _is_small(value) else value for value in arguments]
    options = {key: torch.float32 if _is_small(value) else value for key, value in options.items()}
    arguments, options = map_tensors(widen, (arguments, options))
    result = operator(*arguments, **options)
    if not wide:
        return map_tensors(narrow, result)
    return tuple(part if place in wide else narrow(part) for place, part in enumerate(result))


def _is_few_rows_by_large_matrix(left: Tensor, right: Tensor) -> bool:
    is_valid = left.dim() == right.dim() == 2 and left.shape[1] == right.shape[0]
    is_alike = left.dtype == right.dtype
    return is_valid and is_alike and left.shape[0] <= _FEW_ROWS and right.numel() > _PIECE


def _product_in_pieces(left: Tensor, right: Tensor) -> Tensor:
    """As in each step of decoding, where widening all the weights would take most of the time."""
    rows, width = left.float(), max(_PIECE // right.shape[0], 16)
    result = rows.new_empty(left.shape[0], right.shape[1])
    wide = torch.empty_like(right[:, :width], dtype=torch.float32)
    for piece, out in zip(right.split(width, 1), result.split(width, 1), strict=True):
        torch.mm(rows, wide[:, : piece.shape[1]].copy_(piece), out=out)
    return result.to(left.dtype)


def as_on_a_card(operator: Any, name: str) -> Callable[..., Any]:
    def summing(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        floats = {t.dtype for t in leaves((arguments, options)) if t.is_floating_point()}
        if name in ("_softmax", "_log_softmax") and arguments[2]:  # `half_to_float`
            return operator(arguments[0].float(), arguments[1], False, **options)
        # Operands of different types are an error, except in a backward pass.
        is_valid = len(floats) == 1 or "backward" in name
        if is_valid and any(map(_is_small, (*floats, *arguments))):
            if name == "mm" and not options and _is_few_rows_by_large_matrix(*arguments):
                return _product_in_pieces(*arguments)
            return _in_float32(operator, _SUMMING[name], arguments, options)
        return operator(*arguments, **options)

    def plain(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        try:
            return operator(*arguments, **options)
        except RuntimeError as error:
            if not any(
                f"not implemented for '{kind}" in str(error) for kind in ("Half", "BFloat16")
            ):
                raise
        return _in_float32(operator, (), arguments, options)

    def scaling(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        if not _NUMBERS.isdisjoint(map(type, (*arguments, *options.values()))):
            floats = {t.dtype for t in leaves((arguments, options)) if t.is_floating_point()}
            if floats in ({torch.float16}, {torch.bfloat16}):
                return _in_float32(operator, (), arguments, options)
        return operator(*arguments, **options)

    if name.rstrip("_") in _SCALING:
        return scaling
    return summing if name in _SUMMING else plain
