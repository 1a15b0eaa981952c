"""Keeps `torch.compile` to the paths that launch through Triton."""

import os
import sys
from collections.abc import Callable
from typing import Any

from .._startup import after_import

_CONFIG, _BENCHMARKING = "torch._inductor.config", "torch._inductor.runtime.benchmarking"
_COMPILE_FX = "torch._inductor.compile_fx"


def _configure() -> None:
    config: Any = sys.modules[_CONFIG]
    # Its own launcher is C++ that a CPU build lacks. PyTorch has renamed this setting.
    for name in "use_static_cuda_launcher", "use_static_triton_launcher":
        if hasattr(config, name):
            setattr(config, name, False)
    # The model's choices must not reach the cache of a machine that has a card.
    config.autotune_local_cache = False
    # A pool of processes takes longer to start than a test's kernels take to compile.
    if "TORCHINDUCTOR_COMPILE_THREADS" not in os.environ:
        config.compile_threads = 1


def _run_once(work: Callable[[], Any], *_arguments: Any, **options: Any) -> float | list[float]:
    """Each candidate is checked, and as all take the same time the first wins."""
    work()
    quantiles = options.get("quantiles") or ()
    return [1.0] * len(quantiles) if len(quantiles) > 1 else 1.0


def _stop_timing() -> None:
    sys.modules[_BENCHMARKING].benchmarker.benchmark_gpu = _run_once


def _leave_out_graphs() -> None:
    """`mode="reduce-overhead"` only saves time, and needs the C++ allocator."""
    vars(sys.modules[_COMPILE_FX])["cudagraphify"] = lambda model, *_arguments, **_options: model


def install() -> None:
    after_import(_CONFIG, _configure)
    after_import(_BENCHMARKING, _stop_timing)
    after_import(_COMPILE_FX, _leave_out_graphs)
