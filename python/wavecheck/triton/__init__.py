"""Runs unmodified Triton kernels on wavecheck's model of an AMD GPU.

    with wavecheck.triton.on_model("gfx942"):
        kernel[grid](x, y, x.size, BLOCK=256)

The arguments are NumPy arrays or CPU tensors. A launch with findings raises `KernelError`.
"""

from .. import _versions
from .._model import Finding, KernelError, KernelWarning, Unsupported

if _problem := _versions.problem_with_triton():
    _versions.refuse(_problem)

from ._arrays import as_tensor, undefined
from ._on_model import Model, on_model

__all__ = [
    "Finding",
    "KernelError",
    "KernelWarning",
    "Model",
    "Unsupported",
    "as_tensor",
    "on_model",
    "undefined",
]
