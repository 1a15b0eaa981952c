"""`kernel[grid](...)` through Triton's own driver, with what it asks of PyTorch supplied here."""

import os
import unittest

import numpy as np
import triton
import triton.language as tl
from triton.backends.amd.compiler import HIPBackend
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

from hip import Tensor


class Driver(HIPDriver):
    def __init__(self):
        self.utils = HIPUtils()
        self.launcher_cls = HIPLauncher

    def get_current_device(self):
        return 0

    def get_current_stream(self, _device):
        return 0


@triton.jit
def square(x, y, size, TILE: tl.constexpr):
    places = tl.program_id(0) * TILE + tl.arange(0, TILE)
    values = tl.load(x + places, places < size)
    tl.store(y + places, values * values, places < size)


class Launcher(unittest.TestCase):
    def test_triton_finds_the_target_and_launches(self):
        triton.runtime.driver.set_active(Driver())
        HIPBackend.is_within_2gb = staticmethod(lambda tensor: tensor.size.value < 2**31)
        x = np.arange(1000, dtype=np.float32)
        y = Tensor(x.shape, x.dtype)
        kernel = square[(4,)](Tensor.of(x), y, x.size, TILE=256)
        self.assertEqual(kernel.metadata.target.arch, os.environ["ARCH"])
        np.testing.assert_array_equal(y.numpy(), x * x)


if __name__ == "__main__":
    unittest.main(verbosity=2)
