"""Each "cuda" tensor is checked: its bounds, its views, and what has been written."""

import inspect
import math
import mmap
import resource

import pytest
import torch
import triton
import triton.language as tl

from wavecheck._model import session
from wavecheck._torch import heap
from wavecheck.triton import KernelError, KernelWarning, on_model


@pytest.fixture(autouse=True)
def model():
    with on_model("gfx942") as chosen:
        yield chosen


@triton.jit(do_not_specialize=["stride", "width"], do_not_specialize_on_alignment=["x", "y"])
def copy_rows(x, y, stride, width):
    places = tl.program_id(0) * stride + tl.arange(0, 64)
    mask = tl.arange(0, 64) < width
    tl.store(y + places, tl.load(x + places, mask), mask)


@triton.jit(do_not_specialize=["size"])
def add_one(total, size):
    places = tl.arange(0, 64)
    tl.atomic_add(total + places, 1.0, places < size)


@triton.jit
def fill_through(table, like):
    part = tl.load(table + tl.program_id(0)).to(like.dtype)
    tl.store(part + tl.arange(0, 64), 1.0)


@triton.jit
def divide_by_itself(x):
    values = tl.load(x + tl.arange(0, 8))
    tl.store(x + tl.arange(0, 8), values / values)


def gpu(factory, *shape):
    return factory(shape, device="cuda")


def test_an_overrun_names_the_element_the_config_and_the_launch():
    def launch():
        copy_rows[(4,)](gpu(torch.ones, 3, 8), gpu(torch.empty, 4, 8), 8, 8, num_warps=1)

    with pytest.raises(KernelError) as raised:
        launch()
    [finding] = raised.value.findings
    line = inspect.getsourcelines(launch)[1] + 1
    assert finding.kind == "out-of-bounds"
    assert "of x, which has 96 bytes; that is x[3, 0], where x has the shape (3, 8)" in finding.text
    assert f"test_tensors.py:{line}: note: launched from launch\n" in finding.text
    assert "launched from test_an_overrun" in finding.text and "with num_warps=1" in finding.text


def test_a_write_outside_the_view_is_reported_and_lands():
    both = gpu(torch.zeros, 4, 20)
    source = gpu(torch.ones, 4, 20)
    copy_rows[(4,)](source[:1, :2], both[:, :10], 20, 10)  # reads stay within the storage
    assert both.sum() == 40
    with pytest.raises(KernelError, match=r"outside the view.* y\[0, 10\]"):
        copy_rows[(1,)](source, both[:, :10], 20, 11)
    assert both[0, 10] == 1
    with pytest.raises(KernelError, match=r"outside the view.* y\[1, 0\]"):
        copy_rows[(2,)](source, both[:1], 20, 1)


def test_a_table_of_pointers_reaches_any_live_tensor():
    rows, lone = gpu(torch.zeros, 2, 64), gpu(torch.zeros, 64)
    table = torch.tensor([rows[1].data_ptr(), lone.data_ptr()], device="cuda")
    fill_through[(2,)](table, rows[0])
    assert rows.sum(1).tolist() == [0, 64] and lone.all()
    del lone
    with pytest.raises(KernelError, match="use-after-free"):
        fill_through[(2,)](table, rows)


def test_an_object_with_only_a_pointer_and_a_type_is_an_argument():
    class Pointer:
        def __init__(self, tensor):
            self.data_ptr, self.dtype = tensor.data_ptr, tensor.dtype
            self.untyped_storage = lambda: self  # as FlagGems has it

    y = gpu(torch.zeros, 8)
    copy_rows[(1,)](gpu(torch.ones, 8), Pointer(y[:1]), 8, 8)
    assert y.all()


def test_a_launch_touches_only_what_its_kernel_does():
    def faults(size):
        tensor = torch.empty(size // 4, dtype=torch.int32, device="cuda").view(torch.float32)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        copy_rows[(4,)](gpu(torch.ones, 256), tensor, 64, 64)
        assert tensor[:256].sum() == 256
        return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024

    faults(mmap.PAGESIZE)
    assert faults(1 << 30) < (1 << 30) // 16


@pytest.mark.parametrize(
    "make",
    [
        lambda: gpu(torch.empty, 8),
        lambda: torch.empty_like(gpu(torch.zeros, 8)),
        lambda: gpu(torch.zeros, 1).new_empty(8),
        lambda: torch.empty_strided((8,), (1,), device="cuda"),
        lambda: gpu(torch.zeros, 4).resize_(8),
    ],
)
def test_a_sum_into_an_empty_tensor_is_reported_where_it_reaches_the_host(make):
    total = make()
    add_one[(1,)](total, 8)
    doubled = (2 * total).sum()
    with pytest.raises(KernelError, match=r"(?s)uninitialized.* total\[[04]\].*PyTorch's item"):
        doubled.item()
    with pytest.raises(KernelError, match="uninitialized"):
        total.cpu()


def test_what_pytorch_or_a_kernel_wrote_is_defined():
    totals = [gpu(torch.empty, 8) for _ in range(4)]
    totals[0].zero_()
    totals[1][::2], totals[1][1::2] = 0, 0
    torch.mul(totals[0], 2, out=totals[2])
    copy_rows[(1,)](totals[0], totals[3], 8, 8)
    for total in totals:
        add_one[(1,)](total, 8)
        assert total.tolist() == [1] * 8


def test_garbage_that_is_dropped_on_the_gpu_is_no_finding():
    padded = gpu(torch.empty, 2, 4)
    padded[:, :3] = 0
    add_one[(1,)](padded, 8)
    is_real = torch.arange(4, device="cuda") < 3
    assert padded.half().sum(0)[:3].tolist() == [2, 2, 2]
    assert torch.where(is_real, padded, 0).sum() == 6
    with pytest.raises(KernelError, match="uninitialized"):
        (padded * is_real).sum().item()
    padded[:, 3] = 5
    assert padded.sum() == 16


@pytest.mark.parametrize(
    "compute",
    [
        lambda rows: rows[:, :50].sigmoid(),
        lambda rows: rows[:, :50].sigmoid_(),
        lambda rows: rows[:, ::2].sum(1),
        lambda rows: torch.dropout(rows, 0.5, True),
        lambda rows: rows[:, :1].expand(-1, 50).sigmoid(),
    ],
)
def test_garbage_in_one_row_of_a_strided_view_stays_in_that_row(compute):
    rows = gpu(torch.empty, 64, 70)
    rows[1:], rows[0, 64:] = gpu(torch.randn, 63, 70), 0
    add_one[(1,)](rows, 64)
    result = compute(rows)
    assert result[1:].cpu().isfinite().all()
    with pytest.raises(KernelError, match="uninitialized"):
        result[0].cpu()


def test_garbage_is_still_known_after_its_target_has_been_left():
    total = gpu(torch.empty, 8)
    with on_model("gfx942", seed=1):
        add_one[(1,)](total, 8)
    with pytest.raises(KernelError, match="uninitialized"):
        total.cpu()


def test_a_tensor_from_dlpack_shares_what_is_defined():
    total = gpu(torch.empty, 8)
    torch.from_dlpack(total[4:]).zero_()
    add_one[(1,)](total, 8)
    assert total[4:].tolist() == [1] * 4
    with pytest.raises(KernelError, match="uninitialized"):
        torch.from_dlpack(total).cpu()


@pytest.mark.parametrize(
    "decide",
    [
        lambda total: total > 5,
        lambda total: total == 7,
        lambda total: torch.equal(total, torch.full_like(total, 3)),
        lambda total: total.bool().all(),
        lambda total: total.int().clamp(min=100),
        lambda total: torch.cat([total, torch.full_like(total, 9)]).int().amax(),
    ],
)
def test_a_comparison_does_not_hide_garbage(decide):
    total = gpu(torch.empty, 8)
    add_one[(1,)](total, 8)
    with pytest.raises(KernelError, match="uninitialized"):
        torch.as_tensor(decide(total)).cpu()


def test_what_is_undefined_outlives_the_device():
    """As for a fixture of a module, since each test has a device of its own."""
    total, summed = gpu(torch.empty, 3, 8), gpu(torch.empty, 8)
    copy_rows[(1,)](gpu(torch.ones, 8), total, 8, 8)
    add_one[(1,)](summed, 8)
    total[1] = 1
    session.close()
    add_one[(1,)](total, 24)
    assert (total[:2] == 2).all()
    for garbage in total[2], summed:
        with pytest.raises(KernelError, match="uninitialized"):
            garbage.cpu()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [torch.float32, torch.int32])
def test_an_unwritten_output_is_reported_where_it_reaches_the_host(dtype):
    x, y = gpu(torch.zeros, 8).to(dtype), torch.empty(8, dtype=dtype, device="cuda")
    copy_rows[(1,)](x, y, 8, 7)
    copy = y.double()
    assert torch.equal(y[:7], x[:7]) and copy[:7].sum() == 0
    expected = r"tensors.py:\d+: warning: unwritten-output: PyTorch's equal: the .*'s y .* \[7\]"
    for tensor in y, copy:
        with pytest.warns(KernelWarning, match=expected):
            assert not torch.equal(tensor, x.to(tensor))
    y[7] = 0
    assert torch.equal(y, x)


@pytest.mark.filterwarnings("error")
def test_a_nan_is_traced_to_the_kernel_that_made_it():
    x = torch.tensor([1, 2, 0, torch.nan] * 2, device="cuda")
    divide_by_itself[(1,)](x)
    copy = (2 * x).half()
    assert x[:2].tolist() == [1, 1] and copy[3].isnan()  # that one came in
    assert copy.nan_to_num().sum() == 8 and torch.where(x.isnan(), 0, x).sum() == 4
    assert x[x.isfinite()].numel() == 4
    del x
    for look in torch.Tensor.cpu, lambda t: bool(t.isnan().any()), lambda t: t.sum().item():
        with pytest.warns(KernelWarning, match=r"(?s)invalid-float.*in divide_by_itself"):
            look(copy[:3])
    copy[2] = 0
    assert copy[:3].sum() == 4


@pytest.mark.parametrize("dtype", [torch.int8, torch.int64, torch.float8_e4m3fnuz, torch.bfloat16])
@pytest.mark.parametrize("size", [3, (1 << 28) + 3])
def test_an_empty_tensor_holds_no_likely_result(dtype, size):
    tensor = torch.empty(size, dtype=dtype, device="cuda")
    for value in (tensor[place].item() for place in (0, size // 2, -1)):
        assert math.isnan(value) if dtype.is_floating_point else value < -1
    tensor[1:2].zero_()
    assert tensor[1].item() == 0 and torch.empty_like(tensor)[1].item() != 0


@triton.jit
def weigh_pairs(x, weights, y):
    """Each lane of a pair fuses its own product into the sum, so the two round differently."""
    row, column = tl.arange(0, 32)[:, None], tl.arange(0, 64)[None, :]
    pair = 2 * row[None, :, :] + tl.arange(0, 2)[:, None, None]
    values = tl.load(x + 16 * pair + column[None, :, :], column[None, :, :] < 16, 0)
    terms = values * tl.load(weights + pair)
    tl.store(y + row * 16 + column, tl.sum(terms, 0), column < 16)


@triton.jit
def count(places, totals, size):
    mask = tl.arange(0, 256) < size
    tl.atomic_add(totals + tl.load(places + tl.arange(0, 256), mask), 1, mask)


@pytest.mark.filterwarnings("error")
def test_what_the_compiler_does_between_lanes_is_no_finding():
    x, weights, y = gpu(torch.rand, 32, 2, 16), gpu(torch.rand, 32, 2, 1), gpu(torch.empty, 32, 16)
    weigh_pairs[(1,)](x, weights, y, num_warps=2)
    torch.testing.assert_close(y, (x * weights).sum(1))
    totals = gpu(torch.zeros, 4).int()
    count[(1,)](torch.tensor([1, 1, 3, 1, 0], device="cuda"), totals, 5)
    assert totals.tolist() == [1, 3, 0, 1]


def test_a_graph_does_nothing_until_it_is_replayed():
    x, total, graph = gpu(torch.ones, 8), gpu(torch.zeros, 8), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        assert torch.cuda.is_current_stream_capturing()
        total += 2 * x
        add_one[(1,)](total, 8)
        summed = total.sum()
    assert not total.any()
    graph.replay()
    x.fill_(5)
    graph.replay()
    assert summed == 8 * (2 + 1 + 10 + 1)


def test_the_gpu_follows_the_chosen_target():
    x, y = gpu(torch.ones, 8), gpu(torch.empty, 8)
    with on_model("gfx1201"):
        assert torch.cuda.get_device_properties().warp_size == 32
        assert copy_rows[(1,)](x, y, 8, 8).metadata.target.arch == "gfx1201"
    assert torch.equal(x, y)
    assert triton.testing.do_bench(lambda: copy_rows[(1,)](x, y, 8, 8), warmup=1, rep=1) > 0


def test_holes_in_the_heap_are_given_back(monkeypatch):
    def resident_mib():
        with open("/proc/self/statm") as pages:
            return int(pages.read().split()[1]) * mmap.PAGESIZE >> 20

    blocks = [torch.ones(1 << 18, device="cpu") for _ in range(200)]  # of 1 MiB each
    del blocks[::2]
    before = resident_mib()
    monkeypatch.setattr(heap, "_SECONDS_BETWEEN_TRIMS", 0)
    torch.ones(1, device="cuda")
    assert resident_mib() < before - 80
