"""A suite with faults, for the plugin. It takes NumPy arrays, since PyTorch is slow to import."""

import multiprocessing

import numpy as np
import pytest
import triton
import triton.language as tl


@triton.jit(do_not_specialize=["size"])
def fill(y, size):
    places = tl.arange(0, 64)
    tl.store(y + places, 1, places < size)


@triton.jit
def count_for_ever(total):
    while tl.atomic_add(total, 1) >= 0:
        pass


def test_clean():
    y = np.zeros(8, np.int32)
    fill[(1,)](y, 8)
    assert y.all()


def test_overrun():
    fill[(1,)](np.zeros(8, np.int32), 9)


@pytest.mark.xfail
def test_overrun_that_is_expected_to_fail():
    fill[(1,)](np.zeros(8, np.int32), 9)
    raise AssertionError


def test_idle():
    assert np.zeros(1) == 0


def test_endless():
    count_for_ever[(1,)](np.zeros(1, np.int64))


def test_after_the_others():
    test_clean()


@pytest.mark.parametrize("shape", [(64, 64), pytest.param((1, 1), marks=pytest.mark.skip), (2, 8)])
@pytest.mark.parametrize("batch", [4, 1, 2])
def test_cases(shape, batch):
    test_clean()


def test_overrun_in_a_child():
    child = multiprocessing.get_context("fork").Process(target=test_overrun)
    child.start()
    child.join()
