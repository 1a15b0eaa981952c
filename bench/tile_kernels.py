"""Six tile kernels at the sizes of a unit test, timed on one back end.

Usage: python tile_kernels.py (native | interpreter | model) [WORKLOAD...]

`native` is the same work in PyTorch on one core. `interpreter` is Triton's own, which needs
TRITON_INTERPRET=1 and NumPy before 2.4. `model` needs `wavecheck run --arch A --`. The least of
four runs counts, so Triton's compilation stays out; the interpreter has none, and runs once.
It prints `NAME CPU_SECONDS SECONDS`, and exits with 1 on a wrong result.
"""

import argparse
import contextlib
import sys
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl

# The launch, and the same work in PyTorch's float32.
Workload = tuple[Callable[[], torch.Tensor], Callable[[], torch.Tensor]]


@triton.jit
def matmul_kernel(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    steps = tl.arange(0, BK)
    total = tl.zeros((BM, BN), tl.float32)
    for first in range(0, k, BK):
        left = tl.load(a + rows[:, None] * k + (first + steps)[None, :])
        right = tl.load(b + (first + steps)[:, None] * n + cols[None, :])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * n + cols[None, :], total.to(tl.float16))


@triton.jit
def attention_kernel(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    scale: tl.tensor,
    D: tl.constexpr,
    BM: tl.constexpr,
    BN: tl.constexpr,
) -> None:
    head = tl.program_id(1) * length * D
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    dims = tl.arange(0, D)
    query = tl.load(q + head + rows[:, None] * D + dims[None, :])
    top = tl.full((BM,), float("-inf"), tl.float32)
    weight = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * BM, BN):
        cols = first + tl.arange(0, BN)
        keys = tl.load(k + head + cols[None, :] * D + dims[:, None])
        scores = tl.where(
            rows[:, None] >= cols[None, :], tl.dot(query, keys) * scale, float("-inf")
        )
        new_top = tl.maximum(top, tl.max(scores, 1))
        shares, fade = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        values = tl.load(v + head + cols[:, None] * D + dims[None, :])
        total = tl.dot(shares.to(tl.float16), values, total * fade[:, None])
        weight, top = weight * fade + tl.sum(shares, 1), new_top
    tl.store(
        out + head + rows[:, None] * D + dims[None, :], (total / weight[:, None]).to(tl.float16)
    )


@triton.jit
def rms_norm_kernel(
    x: tl.tensor, gain: tl.tensor, out: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr
) -> None:
    cols = tl.arange(0, BLOCK)
    places, inside = tl.program_id(0) * width + cols, cols < width
    row = tl.load(x + places, inside, 0.0).to(tl.float32)
    scaled = row * tl.rsqrt(tl.sum(row * row) / width + 1e-6)
    tl.store(out + places, (scaled * tl.load(gain + cols, inside)).to(tl.float16), inside)


@triton.jit
def cross_entropy_kernel(
    logits: tl.tensor, labels: tl.tensor, loss: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr
) -> None:
    row = logits + tl.program_id(0) * width
    top, weight = float("-inf"), 0.0
    for first in range(0, width, BLOCK):
        cols = first + tl.arange(0, BLOCK)
        part = tl.load(row + cols, cols < width, float("-inf"))
        new_top = tl.maximum(top, tl.max(part))
        weight, top = weight * tl.exp(top - new_top) + tl.sum(tl.exp(part - new_top)), new_top
    chosen = tl.load(row + tl.load(labels + tl.program_id(0)))
    tl.store(loss + tl.program_id(0), top + tl.log(weight) - chosen)


@triton.jit
def swiglu_kernel(
    gate: tl.tensor, up: tl.tensor, out: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr
) -> None:
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = places < count
    g = tl.load(gate + places, inside).to(tl.float32)
    tl.store(
        out + places, (g * tl.sigmoid(g) * tl.load(up + places, inside)).to(tl.float16), inside
    )


@triton.jit
def scatter_add_kernel(
    rows: tl.tensor, owners: tl.tensor, table: tl.tensor, D: tl.constexpr
) -> None:
    dims = tl.arange(0, D)
    row = tl.load(rows + tl.program_id(0) * D + dims)
    tl.atomic_add(table + tl.load(owners + tl.program_id(0)) * D + dims, row, sem="relaxed")


def matmul() -> Workload:
    a, b, c = (torch.randn(1024, 1024).half() for _ in range(3))
    wide_a, wide_b = a.float(), b.float()

    def launch() -> torch.Tensor:
        matmul_kernel[(8, 8)](a, b, c, 1024, 1024, 128, 128, 64)
        return c

    return launch, lambda: wide_a @ wide_b


def attention() -> Workload:
    q, k, v, out = (torch.randn(1, 4, 1024, 64).half() for _ in range(4))
    wide = [tensor.float() for tensor in (q, k, v)]

    def launch() -> torch.Tensor:
        attention_kernel[(8, 4)](q, k, v, out, 1024, 0.125, 64, 128, 64)
        return out

    return launch, lambda: torch.nn.functional.scaled_dot_product_attention(*wide, is_causal=True)


def rms_norm() -> Workload:
    x, gain, out = (
        torch.randn(1024, 4000).half(),
        torch.randn(4000).half(),
        torch.empty(1024, 4000).half(),
    )
    wide_x, wide_gain = x.float(), gain.float()

    def launch() -> torch.Tensor:
        rms_norm_kernel[(1024,)](x, gain, out, 4000, 4096)
        return out

    return launch, lambda: torch.nn.functional.rms_norm(wide_x, (4000,), wide_gain, 1e-6)


def cross_entropy() -> Workload:
    logits, labels, loss = torch.randn(128, 32000), torch.randint(32000, (128,)), torch.empty(128)

    def launch() -> torch.Tensor:
        cross_entropy_kernel[(128,)](logits, labels, loss, 32000, 4096)
        return loss

    return launch, lambda: torch.nn.functional.cross_entropy(logits, labels, reduction="none")


def swiglu() -> Workload:
    gate, up, out = (torch.randn(1 << 22).half() for _ in range(3))
    wide_gate, wide_up = gate.float(), up.float()

    def launch() -> torch.Tensor:
        swiglu_kernel[(4096,)](gate, up, out, 1 << 22, 1024)
        return out

    return launch, lambda: torch.nn.functional.silu(wide_gate) * wide_up


def scatter_add() -> Workload:
    rows, owners = torch.randn(4096, 512), torch.randint(256, (4096,))

    def launch() -> torch.Tensor:
        table = torch.zeros(256, 512)
        scatter_add_kernel[(4096,)](rows, owners, table, 512)
        return table

    return launch, lambda: torch.zeros(256, 512).index_add_(0, owners, rows)


WORKLOADS = {
    w.__name__: w for w in (matmul, attention, rms_norm, cross_entropy, swiglu, scatter_add)
}


def measure(name: str, back_end: str) -> None:
    launch, reference = WORKLOADS[name]()
    run = reference if back_end == "native" else launch
    cpu_times, wall_times = [], []
    for _ in range(1 if back_end == "interpreter" else 4):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        result = run()
        cpu_times.append(time.process_time() - cpu_start)
        wall_times.append(time.perf_counter() - wall_start)
    print(name, min(cpu_times), min(wall_times), flush=True)
    if not torch.allclose(result.float(), reference(), rtol=1e-2, atol=1e-2):
        sys.exit(f"{name} is wrong")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("back_end", choices=["native", "interpreter", "model"])
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), metavar="workload")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {min(unknown)}")
    if triton.knobs.runtime.interpret != (arguments.back_end == "interpreter"):
        parser.error("TRITON_INTERPRET=1 goes with `interpreter`, and with nothing else")
    torch.set_num_threads(1)
    torch.manual_seed(1)
    with contextlib.ExitStack() as stack:
        if arguments.back_end == "model":
            from wavecheck.triton import on_model

            stack.enter_context(on_model())
        for name in arguments.workloads:
            measure(name, arguments.back_end)


if __name__ == "__main__":
    main()
