"""Makes a CPU build of PyTorch answer as a ROCm build with one GPU.

Its "cuda" tensors are real ones, with PyTorch's CUDA dispatch key, so autograd, autocast and the
compiler treat them as on a card. This package supplies what a CPU build lacks for that key.
"""

import os
import sys

from .. import _versions

is_installed = False


def install() -> None:
    global is_installed
    torch = sys.modules["torch"]
    if torch.version.hip is not None:
        return  # a real ROCm build reaches the model through the HIP runtime
    if problem := _versions.problem_with_torch():
        # Its CPU tensors still serve `on_model`, so only the use of the GPU is refused.
        print(f"wavecheck: note: there is no GPU in {problem}", file=sys.stderr)
        torch.cuda._lazy_init = lambda: _versions.refuse(problem)
        return

    from . import (
        compiler,
        cuda_api,
        generators,
        heap,
        hip_libraries,
        native,
        operators,
        sharing,
        storages,
    )

    # The CPU's kernels spend much of their time on the page faults of large temporaries.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    heap.keep_freed_blocks()
    native.install()
    cuda_api.install()
    generators.install()
    operators.install()
    storages.install()
    sharing.install()
    hip_libraries.install()
    compiler.install()
    is_installed = True


def is_cpu_tensor_a_slip() -> bool:
    """A card reaches only pinned ones, which are ordinary memory here and cannot be told apart."""
    if not is_installed:
        return False
    from . import native

    return not native.has_pinned_memory
