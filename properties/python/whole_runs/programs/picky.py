"""Tests that pass as they stand, and that give a fuzzer little to hold on to."""

import unittest

import numpy as np
import pytest
import tuned
from suite import fill


@pytest.mark.parametrize("size", [64])
def test_one_size(size):
    if size != 64:
        raise ValueError("only 64")
    fill[(1,)](np.zeros(size, np.int32), size)


def test_no_size():
    fill[(1,)](np.zeros(8, np.int32), 8)


def test_default(size=256):
    assert tuned.ones(size).all()


class Ones(unittest.TestCase):
    def test_in_unittest(self):
        self.assertTrue(tuned.ones(10).all())
