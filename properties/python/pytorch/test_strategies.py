import numpy as np
import torch
from hypothesis import find, given, settings

from wavecheck.strategies import Layout, layouts, shapes, sizes

QUICK = settings(max_examples=50, deadline=None, database=None, derandomize=True)


@QUICK
@given(layouts(shapes(3, max_size=9), dense_rows=True) | layouts(shapes(2, max_size=9)))
def test_a_layout_holds_every_element(layout):
    array = np.arange(np.prod(layout.shape)).reshape(layout.shape)
    tensor = layout.copy_of(torch.from_numpy(array).cuda())
    assert (tensor.stride(), tensor.storage_offset()) == (layout.strides, layout.offset)
    assert tensor.tolist() == layout.copy_of(array).tolist() == array.tolist()
    assert len(layout.shape) == 2 or layout.strides[-1] == 1


def test_draws_meet_the_edges_of_tiles_and_shrink_to_contiguous():
    patient = settings(QUICK, max_examples=2000)
    assert find(sizes(), lambda size: size == 513, settings=patient) == 513
    assert find(layouts((2, 3)), lambda _: True, settings=QUICK) == Layout((2, 3), (3, 1), 0)
