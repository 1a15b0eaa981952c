"""The model of the GPU, as Python sees it. Nothing here imports NumPy, PyTorch or Triton."""

from .findings import Finding, KernelError, KernelWarning, Unsupported

__all__ = ["Finding", "KernelError", "KernelWarning", "Unsupported"]
