"""The forward passes of fused attention, which test suites call as their reference."""

import math
from typing import Any

import torch
from torch import Tensor


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    scale: float | None,
    before: int | None,
    after: int | None,
) -> tuple[Tensor, Tensor]:
    """Takes (batch, head, position, feature), and gives the result and each row's log-sum-exp.

    The last query lines up with the last key. A query sees that many keys `before` and `after` its
    own; with None or a negative number, all of them.
    """
    group = query.shape[1] // key.shape[1]
    key, value = (part.float().repeat_interleave(group, 1) for part in (key, value))
    scale = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    scores = query.float() @ key.mT * scale
    queries, keys = (torch.arange(size, device=query.device) for size in scores.shape[-2:])
    ahead = keys - queries[:, None] - (len(keys) - len(queries))
    if before is not None and before >= 0:
        scores.masked_fill_(ahead < -before, -math.inf)
    if after is not None and after >= 0:
        scores.masked_fill_(ahead > after, -math.inf)
    sums = scores.logsumexp(-1, keepdim=True)
    sums.masked_fill_(sums == -math.inf, math.inf)  # a query that sees no key gives zeros
    return ((scores - sums).exp() @ value).to(query.dtype), sums.squeeze(-1)


def _without_dropout(like: Tensor, share: float) -> tuple[Tensor, Tensor, Tensor]:
    """What stands for the generator's state and the mask."""
    if share != 0:
        raise NotImplementedError("wavecheck has no dropout within fused attention")
    state = like.new_zeros(2, dtype=torch.uint64)
    return state, state.new_zeros(()), like.new_empty(0)


def flash_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    query_starts: Tensor | None,
    _key_starts: Tensor | None,
    _most_queries: int,
    _most_keys: int,
    dropout: float,
    is_causal: bool,
    _return_mask: bool,
    *,
    scale: float | None = None,
    window_size_left: int | None = None,
    window_size_right: int | None = None,
    **others: Any,
) -> tuple[Tensor, ...]:
    if query_starts is not None or any(other is not None for other in others.values()):
        raise NotImplementedError("wavecheck's fused attention takes no ragged batches or biases")
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    after = 0 if is_causal else window_size_right
    result, sums = _attend(query, key, value, scale, window_size_left, after)
    return result.transpose(1, 2).contiguous(), sums, *_without_dropout(query, dropout)


def scaled_dot_product_flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    return_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> tuple[Any, ...]:
    result, sums = _attend(query, key, value, scale, None, 0 if is_causal else None)
    lengths = query.shape[2], key.shape[2]
    return result, sums, None, None, *lengths, *_without_dropout(query, dropout_p)
