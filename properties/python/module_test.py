"""wavecheck.triton: what reaches a kernel, what comes back, and how faults are reported."""

import contextlib
import importlib.util
import inspect
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl
from numpy.testing import assert_array_equal
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.amd.gfx1250 import TensorDescriptor as TdmDescriptor
from triton.experimental.gluon.language.amd.gfx1250 import async_copy, tdm
from triton.tools.tensor_descriptor import TensorDescriptor

from wavecheck.triton import KernelError, as_tensor, on_model, undefined

ARCH = os.environ["ARCH"]


@triton.jit(do_not_specialize=["x_step", "y_step", "size"])
def add_one(x, y, x_step, y_step, size):
    places = tl.arange(0, 256)
    values = tl.load(x + places * x_step, places < size)  # the load
    tl.store(y + places * y_step, values + 1, places < size)  # the store


@triton.jit
def write_then_read(first, second, result):
    tl.atomic_xchg(first + 3, 7)
    tl.store(result, tl.atomic_add(second, 0))


@triton.jit
def accumulate(total, ATOMIC: tl.constexpr):
    if ATOMIC:
        tl.atomic_add(total, 1)  # the atomic
    else:
        tl.store(total, tl.load(total) + 1)  # the race


def launch_add_one(x, y, size=None):
    steps = (array.strides[0] // array.itemsize for array in (x, y))
    return add_one[(1,)](x, y, *steps, len(x) if size is None else size)


def line_of(kernel, comment):
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(i for i, line in enumerate(lines) if line.rstrip().endswith(comment))


def count(size, dtype=np.int32):
    return np.arange(size, dtype=dtype)


class OnModel(unittest.TestCase):
    def setUp(self):
        self.model = self.enterContext(on_model(ARCH))

    @contextlib.contextmanager
    def assert_finding(self, kind, kernel, comment, text=""):
        with self.assertRaises(KernelError) as raised:
            yield
        found = raised.exception.findings[0]
        self.assertEqual((found.kind, found.line), (kind, line_of(kernel, comment)))
        self.assertEqual(Path(found.file).name, Path(__file__).name)
        self.assertIn(text, str(raised.exception))


class Memory(OnModel):
    def test_strided_reversed_broadcast_and_unaligned_views(self):
        source = count(300)
        for x in (source[::3], source[:100][::-1], np.broadcast_to(source[5], 100), source[1:101]):
            for column in (0, 1):
                grid = np.full((100, 3), -1, np.int32)
                launch_add_one(x, grid[::-1, column])
                expected = np.full((100, 3), -1)
                expected[::-1, column] = x + 1
                assert_array_equal(grid, expected)

    def test_in_place_and_interleaved(self):
        x = count(200)
        launch_add_one(x, x)
        assert_array_equal(x, count(200) + 1)
        launch_add_one(x[0::2], x[1::2])
        assert_array_equal(x[1::2], x[0::2] + 1)

    def test_overlapping_views_are_one_memory(self):
        x, result = np.zeros(8, np.int32), np.zeros(1, np.int32)
        write_then_read[(1,)](x[:5], x[3:], result, num_warps=1)
        assert_array_equal([x[3], result[0]], [7, 7])

    def test_a_read_only_array_is_not_written(self):
        x = count(10)
        x.flags.writeable = False
        with self.assertRaisesRegex(ValueError, "changed y, which is read-only"):
            launch_add_one(count(10), x)
        assert_array_equal(x, count(10))

    def test_empty_arrays_and_grids(self):
        launch_add_one(count(0), count(0))
        total = np.zeros(1, np.int32)
        accumulate[(0,)](total, True)
        self.assertEqual(total[0], 0)

    def test_a_table_of_pointers_reaches_shared_arrays(self):
        @triton.jit
        def gather(table, y):
            row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.int32))
            tl.store(y + tl.program_id(0), tl.load(row + 2))  # through the table

        rows, y = [count(3), count(3) * 5], np.zeros(2, np.int32)
        table = np.array([row.ctypes.data for row in rows])
        with self.assert_finding("out-of-bounds", gather, "# through the table"):
            gather[(2,)](table, y)
        self.model.share(*rows)
        gather[(2,)](table, rows[0][:2])
        assert_array_equal(rows[0], [2, 10, 2])

    def test_what_is_no_array_is_named(self):
        with self.assertRaisesRegex(TypeError, ">i4"):
            launch_add_one(count(4, ">i4"), count(4))
        with self.assertRaisesRegex(ValueError, "without gaps"):
            undefined(count(4)[::2])

    @unittest.skipUnless(importlib.util.find_spec("torch"), "there is no PyTorch")
    def test_tensors(self):
        import torch

        self.assertEqual(triton.runtime.driver.active.get_active_torch_device().type, "cpu")
        x = torch.arange(60, dtype=torch.bfloat16).reshape(20, 3)
        add_one[(1,)](x[:, 0], x.T[2], 3, 3, 20)
        self.assertTrue(torch.equal(x[:, 2], x[:, 0] + 1))
        with self.assert_finding("out-of-bounds", add_one, "# the store"):
            add_one[(1,)](x, undefined(torch.empty(16, dtype=torch.bfloat16)), 1, 1, 17)
        with self.assertRaisesRegex(TypeError, "y is neither"):
            add_one[(1,)](x, torch.empty(16, dtype=torch.bfloat16, device="meta"), 1, 1, 1)


class Arguments(OnModel):
    def test_scalars_and_tuples(self):
        class Pair(NamedTuple):
            array: np.ndarray
            scale: float

        @triton.jit
        def spell(pair, a, b, c, d: tl.float16, e: tl.bfloat16, f: tl.float64, g: tl.int8, nothing):
            values = (pair.scale, a, b, c, d, e, f, g)
            for i in tl.static_range(8):
                tl.store(pair.array + i, values[i].to(tl.float64))

        y, values = np.zeros(8), (np.int64(-5), 2**40, True, 0.5, -3.0, 0.1, -100)
        spell[(1,)](Pair(y, 1.5), *values, nothing=None)
        assert_array_equal(y, [1.5, *values])

    def test_reinterpreted_bytes(self):
        y = np.zeros(2, np.float32)
        halves = as_tensor(np.array([0x3F80, 0xC000], np.uint16))
        add_one[(1,)](triton.reinterpret(halves, tl.bfloat16), y, 1, 1, 2)
        assert_array_equal(y, [2, -1])

    def test_tensor_descriptors(self):
        @triton.jit
        def shift(source, target):
            target.store([0, 0], source.load([2, 0]))

        x, y = count(40, np.float32).reshape(5, 8), np.ones((4, 8), np.float32)
        shift[(1,)](*(TensorDescriptor.from_tensor(as_tensor(a), [4, 8]) for a in (x, y)))
        assert_array_equal(y, np.vstack([x[2:], np.zeros(8)]))

    def test_descriptors_of_the_tensor_data_mover(self):
        @gluon.jit
        def move(source, y):
            target = tdm.make_tensor_descriptor(y, (16, 32), (32, 1), (16, 32), source.layout)
            tile = gl.allocate_shared_memory(source.dtype, source.block_shape, source.layout)
            tdm.async_load(source, [16, 0], tile)
            tdm.async_wait(0)
            tdm.async_store(target, [0, 0], tile)
            tdm.async_wait(0)

        x, y = count(1024, np.float16).reshape(32, 32), np.zeros((16, 32), np.float16)
        layout = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
        with on_model("gfx1250"):
            move[(1,)](TdmDescriptor.from_tensor(as_tensor(x), [16, 32], layout), y)
        assert_array_equal(y, x[16:])

    def test_a_program_spans_a_cluster(self):
        @triton.jit
        def outer_sum(x, y, N: tl.constexpr):
            rows, columns = tl.program_id(0) * N + tl.arange(0, N), tl.arange(0, N)
            sums = tl.load(x + rows[:, None]) * 1000 + tl.load(x + columns[None, :])
            tl.store(y + rows[:, None] * N + columns[None, :], sums)

        @gluon.jit
        def repeat(x, y, shared: gl.constexpr, blocked: gl.constexpr):
            rows = gl.arange(0, 16, gl.SliceLayout(1, blocked))
            places = rows[:, None] * 32 + gl.arange(0, 32, gl.SliceLayout(0, blocked))[None, :]
            tile = gl.allocate_shared_memory(gl.float32, [16, 32], shared)
            async_copy.global_to_shared(tile, x + places)
            async_copy.commit_group()
            async_copy.wait_group(0)
            gl.store(y + places, tile.load(blocked))

        x, y = count(192, np.float32), np.zeros((192, 64), np.float32)
        tile, copy = count(512, np.float32), np.zeros(512, np.float32)
        # Of four workgroups, two and two share half of the rows: a multicast.
        halves = [[1, 0], [0, 0]]
        shared = gl.SwizzledSharedLayout(1, 1, 1, [1, 0], halves)
        blocked = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0], halves)
        with on_model("gfx1250"):
            outer_sum[(3,)](x, y, 64, num_ctas=4)
            repeat[(1,)](tile, copy, shared, blocked, num_ctas=4)
        assert_array_equal(y, x[:, None] * 1000 + x[None, :64])
        assert_array_equal(copy, tile)

    def test_the_autotuner_has_every_config_checked_on_every_target(self):
        @triton.jit
        def raise_all(y, TILE: tl.constexpr):
            tl.atomic_add(y + tl.arange(0, TILE), 1)  # the tile

        configs = [triton.Config({"TILE": tile}) for tile in (4, 8)]
        tuned = triton.autotune(configs, [], restore_value=["y"], cache_results=True)(raise_all)
        y = count(8)
        tuned[(1,)](y)
        assert_array_equal(y, [1, 2, 3, 4, 4, 5, 6, 7])
        self.assertEqual(tuned.cache, {})
        with on_model("gfx1201"), self.assert_finding("out-of-bounds", raise_all, "# the tile"):
            tuned[(1,)](count(4))


class Faults(OnModel):
    def test_an_overrun_of_a_view_names_its_parameter(self):
        x = count(200)
        with self.assert_finding("out-of-bounds", add_one, "# the load", "of x, which has 400"):
            launch_add_one(x[:100], count(101), 101)
        launch_add_one(x[:100], x[100:])  # the next launch starts clean

    def test_a_race_between_programs(self):
        total = np.zeros(1, np.int32)
        accumulate[(5,)](total, True)
        self.assertEqual(total[0], 5)
        with self.assert_finding("global-race", accumulate, "# the race"):
            accumulate[(2,)](total, False)
        with on_model(ARCH, check="none"):
            accumulate[(2,)](total, False)

    def test_the_loads_of_spare_waves_are_no_race_unless_they_are_used(self):
        @triton.jit
        def update(x, y, step, SPREAD: tl.constexpr):
            places = tl.program_id(0) * step + tl.arange(0, 64)
            values = tl.load(x + places)
            tl.store(x + places, values + 1)
            if SPREAD:
                tl.store(y + tl.arange(0, 256), tl.load(x + 5, cache_modifier=".cg"))

        for seed in range(3):
            x, y = count(192), count(256)
            with on_model(ARCH, seed=seed):
                update[(3,)](x, y, 64, False)
                accumulate[(1,)](x, False)
                assert_array_equal(x, [2, *range(2, 193)])
                for grid, step, spread in ((2,), 63, False), ((1,), 64, True):
                    with self.assertRaisesRegex(KernelError, "global-race"):
                        update[grid](x, y, step, spread)

    def test_a_race_through_aliases(self):
        x = 3 * count(257)  # a store of the value that is there already would be no race
        with self.assertRaisesRegex(KernelError, "global-race.*x and y"):
            launch_add_one(x[:-1], x[1:])

    def test_a_sum_into_an_undefined_output(self):
        with self.assert_finding("uninitialized", accumulate, "# the atomic"):
            accumulate[(2,)](undefined(np.empty(1, np.int32)), True)

    def test_assertions_and_prints(self):
        @triton.jit(debug=True)
        def inspect_value(x):
            tl.device_print("value", tl.load(x))
            tl.device_assert(tl.load(x) > 0, "not positive")

        with contextlib.redirect_stdout(io.StringIO()) as output:
            inspect_value[(1,)](np.array([42], np.int32), num_warps=1)
        self.assertIn("value: 42", output.getvalue())
        with (
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
            self.assertRaisesRegex(KernelError, Path(__file__).name),
        ):
            inspect_value[(1,)](np.array([0], np.int32), num_warps=1)
        self.assertIn("not positive", output.getvalue())

    def test_a_time_limit(self):
        @triton.jit
        def count_for_ever(total):
            while tl.atomic_add(total, 1) >= 0:  # the loop
                pass

        with on_model(ARCH, timeout=0.1), self.assertRaises(KernelError) as raised:
            count_for_ever[(1,)](np.zeros(1, np.int64))
        self.assertEqual(raised.exception.findings[0].kind, "hang")


class Setting(unittest.TestCase):
    def test_triton_is_left_as_it_was(self):
        before = triton.JITFunction.run, triton.runtime.driver._active
        with on_model(ARCH):
            kernel = launch_add_one(count(4), count(4))
        self.assertEqual((triton.JITFunction.run, triton.runtime.driver._active), before)
        self.assertEqual(kernel.metadata.target.arch, ARCH)
        self.assertGreater(kernel.n_regs, 0)

    def test_bad_settings_are_named(self):
        for name, value in ("arch", "gfx7"), ("check", "races"), ("seed", -1), ("timeout", 0):
            with self.assertRaisesRegex(ValueError, str(value)), on_model(**{name: value}):
                pass

    def test_an_unmodified_script_reports_through_wavecheck_run(self):
        script = Path(__file__).parents[2] / "examples" / "triton" / "scale.py"
        report = Path(self.enterContext(tempfile.TemporaryDirectory())) / "report.json"
        wavecheck = [os.environ["WAVECHECK"], "run", "--arch", "gfx1100", "--report", report]
        python = os.environ["WAVECHECK_TRITON_PYTHON"]
        run = subprocess.run(
            [*wavecheck, python, "-B", "-m", "wavecheck.triton", script],
            env=os.environ | {"PYTHONPATH": ""},
            capture_output=True,
        )
        self.assertEqual(run.returncode, 66, run.stderr)
        results = json.loads(report.read_text())
        self.assertEqual(results["target"], "gfx1100")
        [source] = (finding["location"]["source"] for finding in results["findings"])
        self.assertIn("tl.store", script.read_text().splitlines()[source["line"] - 1])


if __name__ == "__main__":
    unittest.main(verbosity=2)
