"""Loads the HIP runtime, as libraries do to ask about the chip, and sums into an empty tensor."""

import ctypes

import torch
import triton
import triton.language as tl

ctypes.CDLL("libamdhip64.so")


@triton.jit
def count(total):
    tl.atomic_add(total, 1)


total = torch.empty(1, dtype=torch.int32, device="cuda")
count[(1,)](total)
total.item()
