"""Triton's kernels for the target in ARCH, against NumPy in double precision."""

import os
import unittest

import numpy as np
from triton import cdiv

import kernels
from wavecheck.triton import on_model, undefined

ARCH = os.environ["ARCH"]
# Of one float operation. A whole last place, since some matrix units cut rather than round.
ULP = 2.0**-23


def normal(seed, shape, dtype=np.float16):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def exp_error(spread):
    """Of exp(x - peak): its difference, its product with a rounded log2(e), and v_exp_f32."""
    return (1.5 * spread + 1) * ULP


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


class Kernels(unittest.TestCase):
    def setUp(self):
        self.enterContext(on_model(ARCH))

    def assert_within(self, result, expected, bound):
        np.testing.assert_array_less(np.abs(result - expected), bound)

    def check_matmul(self, kernel):
        m, n, k = 100, 80, 112
        a, b, c = normal(1, (m, k)), normal(2, (k, n)), np.empty((m, n), np.float32)
        grid = (cdiv(m, 64), cdiv(n, 64))
        assembly = kernel[grid](a, b, undefined(c), m, n, k, TILE=64, STEP=32).asm["amdgcn"]
        a, b = a.astype(float), b.astype(float)
        # Products of halves are exact, and each of k additions may lose a place.
        self.assert_within(c, a @ b, k * ULP * (abs(a) @ abs(b)))
        return assembly

    def test_matmul(self):
        assembly = self.check_matmul(kernels.matmul)
        # On gfx1250, Triton 3.6 reaches the matrix cores only from Gluon and tl.dot_scaled.
        if ARCH != "gfx1250":
            self.assertRegex(assembly, "v_mfma|v_wmma")

    if ARCH == "gfx1250":

        def test_matmul_through_the_tensor_data_mover(self):
            assembly = self.check_matmul(kernels.tdm_matmul)
            for mnemonic in ("tensor_load_to_lds", "tensor_store_from_lds", "ds_load_tr", "v_wmma"):
                self.assertIn(mnemonic, assembly)

    def test_softmax(self):
        rows, width = 9, 781
        x, y = 4 * normal(3, (rows, width), np.float32), np.empty((rows, width), np.float32)
        kernels.softmax[(rows,)](x, undefined(y), width, TILE=1024)
        expected = softmax(x.astype(float))
        # A power, and in the divisor another and the sum of them; the division has 2.5 places.
        relative = 2 * exp_error(np.ptp(x)) + (width / 2 + 2.5) * ULP
        self.assert_within(y, expected, relative * expected)

    def test_attention(self):
        heads, length, depth, tile, scale = 2, 150, 32, 64, 0.25
        q, k, v = (normal(seed, (heads, length, depth)) for seed in (4, 5, 6))
        out = np.empty(q.shape, np.float32)
        tiles = cdiv(length, tile)
        arguments = (q, k, v, undefined(out), length, scale)
        kernels.causal_attention[(tiles, heads)](*arguments, DEPTH=depth, TILE=tile)
        q, k, v = (x.astype(float) for x in (q, k.swapaxes(1, 2), v))
        scores = q @ k * scale
        weights = softmax(np.where(np.tri(length, dtype=bool), scores, -np.inf))
        # A weight has the error of its score, its power and each rescaling. So has the divisor.
        score_error = (depth + 1) * ULP * scale * (abs(q) @ abs(k)).max()
        weight_error = score_error + tiles * (exp_error(np.ptp(scores)) + ULP)
        # Then it is rounded to a half, which may be denormal, and two sums and a division follow.
        relative = 2 * weight_error + 2.0**-11 + (2 * length + 2.5) * ULP
        bound = relative * (weights @ abs(v)) + length * 2.0**-25 * abs(v).max()
        self.assert_within(out, weights @ v, bound)


if __name__ == "__main__":
    unittest.main(verbosity=2)
