"""Runs unmodified Triton kernels on wavecheck's model of an AMD GPU.

    with wavecheck.triton.on_model("gfx942"):
        kernel[grid](x, y, x.size, BLOCK=256)

The arguments are NumPy arrays or CPU tensors. A launch with findings raises `KernelError`.
"""

from ._arrays import as_tensor, undefined
from ._driver import on_model
from ._model import Finding, KernelError, KernelWarning, Model, Unsupported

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
