#!/usr/bin/env python3
"""Times the library's kernels beside PyTorch's on the first GPU, and checks their results."""

import ctypes
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[2]
ROUNDS, LAUNCHES = 9, 20


@dataclass
class Workload:
    name: str
    ours: Callable[[], object]
    theirs: Callable[[], object]
    check: Callable[[], None]  # after both have run


def build(source: Path, library: Path) -> ctypes.CDLL:
    compiler = ["nvcc", "-x", "cu", "-arch=native", "--expt-relaxed-constexpr", "-Xcompiler=-fPIC"]
    if torch.version.hip:
        compiler = ["hipcc", "-fPIC"]
    sources = [source, *(ROOT / "device/host").glob("*.cpp")]
    flags = ["-std=c++20", "-O3", "-shared", f"-I{ROOT}", "-o", str(library)]
    subprocess.run([*compiler, *flags, *map(str, sources)], check=True)
    return ctypes.CDLL(str(library))


def launcher(kernels: ctypes.CDLL, name: str, *arguments: torch.Tensor | int) -> Callable[[], None]:
    lanes = torch.cuda.get_device_properties(0).warp_size
    plain = [a if isinstance(a, int) else ctypes.c_void_p(a.data_ptr()) for a in arguments]
    return lambda: kernels[name](lanes, *plain)


def cast(kernels: ctypes.CDLL, name: str, before: torch.dtype, after: torch.dtype) -> Workload:
    x = torch.randn(8192, 8192, device="cuda").to(before)
    ours, theirs = (torch.zeros_like(x, dtype=after) for _ in range(2))

    def check() -> None:
        assert torch.equal(ours.view(torch.uint8), theirs.view(torch.uint8))

    launch = launcher(kernels, name, x, ours, *x.shape)
    return Workload(f"cast {name}, 8192 x 8192", launch, lambda: theirs.copy_(x), check)


def pool(kernels: ctypes.CDLL, name: str, dtype: torch.dtype, window: tuple[int, ...]) -> Workload:
    images, side, channels = 128, 112, 64
    x = torch.randn(images, side, side, channels, device="cuda").to(dtype)

    def theirs() -> torch.Tensor:
        pooled, _ = torch.nn.functional.max_pool2d(
            x.permute(0, 3, 1, 2), *window, return_indices=True
        )
        return pooled.permute(0, 2, 3, 1)

    ours = torch.zeros(theirs().shape, dtype=dtype, device="cuda")
    index = torch.zeros_like(ours, dtype=torch.int32)

    def check() -> None:
        assert torch.equal(ours, theirs()) and torch.equal(x.view(-1)[index], ours)

    launch = launcher(kernels, name, x, ours, index, images, side, channels, *window)
    return Workload(f"max {name}, window, stride and pad {window}", launch, theirs, check)


def contraction(kernels: ctypes.CDLL) -> Workload:
    side = 4096
    a, b = (torch.randn(side, side, device="cuda").half() for _ in range(2))
    ours, theirs = (torch.zeros_like(a) for _ in range(2))

    def check() -> None:
        torch.testing.assert_close(ours, theirs, rtol=2**-10, atol=2**-8)

    launch = launcher(kernels, "contract", a, b, ours, side)
    return Workload("fp16 contraction, 4096^3", launch, lambda: torch.mm(a, b.T, out=theirs), check)


def workloads(kernels: ctypes.CDLL) -> Iterator[Workload]:
    yield cast(kernels, "fp32_to_fp16", torch.float32, torch.float16)
    yield cast(kernels, "fp32_to_bf16", torch.float32, torch.bfloat16)
    yield cast(kernels, "fp32_to_fp8_ocp", torch.float32, torch.float8_e4m3fn)
    yield cast(kernels, "fp16_to_fp32", torch.float16, torch.float32)
    for window in (3, 2, 1), (2, 2, 0):
        yield pool(kernels, "pool_fp16", torch.float16, window)
        yield pool(kernels, "pool_fp32", torch.float32, window)
    yield contraction(kernels)


def microseconds(launch: Callable[[], object]) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    launch()
    start.record()
    for _ in range(LAUNCHES):
        launch()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / LAUNCHES


def measure(workload: Workload) -> str:
    rounds = [(microseconds(workload.ours), microseconds(workload.theirs)) for _ in range(ROUNDS)]
    workload.check()
    ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    return f"{workload.name:52} {ours:9.1f} {theirs:10.1f} {theirs / ours:6.2f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kernels = build(ROOT / "bench/card/kernels.hip", Path(folder) / "kernels.so")
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
        print(f"{'':52} {'ours, us':>9} {'theirs, us':>10} {'speed':>6}")
        for workload in workloads(kernels):
            print(measure(workload))


if __name__ == "__main__":
    main()
