"""Tests with wrong results and no finding, for the plugin's pointer to `wavecheck why`."""

import unittest

import numpy as np
import torch
import triton
import triton.language as tl


@triton.jit
def double(x, y):
    places = tl.arange(0, 64)
    tl.store(y + places, tl.load(x + places) * tl.where(places == 21, 3, 2))


def doubled(x):
    y = torch.empty_like(x)
    double[(1,)](x, y)
    return y


def test_assert_close():
    x = torch.rand(8, 8, device="cuda") + 1
    y = doubled(x)
    doubled(y)
    print(f"it holds {y[2, 5].item():.9g}")
    torch.testing.assert_close(y.t(), 2 * x.t())


def test_copy_on_the_host():
    x = torch.ones(64, device="cuda", dtype=torch.float16)
    assert torch.allclose(doubled(x).float().cpu(), torch.full([64], 2.0))


def test_numpy_in_place():
    x = np.arange(64, dtype=np.int32)
    double[(1,)](x, x)
    np.testing.assert_array_equal(x, 2 * np.arange(64))


class TestCase(unittest.TestCase):
    def test_unittest(self):
        x = torch.ones(64, device="cuda")
        self.assertTrue(torch.equal(doubled(x), 2 * x))


def assert_all_close(one, other):
    assert (one - other).abs().max() < 0.1


def test_own_helper():
    x = torch.ones(64, device="cuda")
    assert_all_close(2 * x, doubled(x))


def test_changed_by_pytorch():
    x = torch.ones(64, device="cuda")
    torch.testing.assert_close(doubled(x).add_(1), 3 * x)


def test_right():
    assert doubled(torch.ones(64, device="cuda"))[0] == 2
