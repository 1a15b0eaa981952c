"""These tests provoke findings, so they give PyTorch its GPU without `wavecheck run`."""

import torch  # noqa: F401

from wavecheck import _torch

_torch.install()
