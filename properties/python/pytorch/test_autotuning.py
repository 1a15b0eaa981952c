"""Which configs are tried, which one wins, and when they disagree."""

import warnings

import pytest
import torch
import triton
import triton.language as tl

from wavecheck.triton import KernelError, KernelWarning, on_model

BLOCKS = 32, 64, 128


@triton.jit(do_not_specialize=["size", "round_up"])
def total(x, out, size, round_up, BLOCK: tl.constexpr):
    sums = tl.zeros([BLOCK], tl.float32)
    for step in range((size + (BLOCK - 1) * round_up) // BLOCK):
        places = step * BLOCK + tl.arange(0, BLOCK)
        sums += tl.load(x + places, places < size, 0.0)
    tl.atomic_add(out, tl.sum(sums))


def tune(x, round_up, size=None, kind=triton.runtime.Autotuner, reset=("out",), **settings):
    """Gives the sum, the winner, and the blocks that ran."""
    ran = []
    configs = [
        triton.Config({"BLOCK": n}, num_warps=1, pre_hook=lambda given: ran.append(given["BLOCK"]))
        for n in BLOCKS
    ]
    tuner = kind(total, total.arg_names, configs, [], reset, None)
    out = torch.zeros(1, device="cuda")
    with on_model("gfx942", **settings):
        tuner[(1,)](x, out, size or len(x), round_up)
    return out.item(), tuner.best_config.kwargs["BLOCK"], ran[:-1]


def ones():
    return torch.ones(192, device="cuda")


def test_a_config_that_drops_the_tail_is_named():
    message = r"out\[0\] is 128 with the config BLOCK=128, .* but 192 with BLOCK=32"
    with pytest.warns(KernelWarning, match="config-mismatch: " + message):
        assert tune(ones(), 0) == (192, 32, [32, 64, 128])


def test_rounding_is_no_mismatch_even_in_a_sum_that_cancels():
    x = torch.randn(191, device="cuda", generator=torch.Generator("cuda").manual_seed(1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tune(torch.cat([x, -x.sum()[None]]), 1)
        tune(ones(), 0, check="out-of-bounds")


@triton.jit
def partial_sums(x, parts, BLOCK: tl.constexpr):
    """Each tile of a matrix of 24 by 24 has a slot."""
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    tile = tl.load(x + rows * 24 + columns, (rows < 24) & (columns < 24), 0.0)
    tl.store(parts + tl.program_id(0) * 3 + tl.program_id(1), tl.sum(tile))


@pytest.mark.parametrize("allocate", [torch.zeros, torch.empty])
def test_partial_sums_are_a_mismatch_only_if_their_totals_differ(allocate):
    def tune_with(tiles):
        configs = [triton.Config({"BLOCK": n}, num_warps=1) for n in (16, 8)]
        tuner = triton.autotune(configs, [])(partial_sums)
        x, parts = torch.ones(24, 24, device="cuda"), allocate(3, 3, device="cuda")
        with on_model("gfx942"):
            tuner[lambda meta: (tiles(24, meta["BLOCK"]),) * 2](x, parts)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tune_with(triton.cdiv)
    with pytest.warns(KernelWarning, match="config-mismatch"):
        tune_with(lambda size, block: size // block)


def test_a_cap_keeps_the_extremes_and_the_seed_chooses_the_winner():
    assert tune(ones(), 1, configs=2) == (192, 32, [32, 128])
    winners = [tune(ones(), 1, configs=1, seed=seed)[1] for seed in (*range(1, 12), 1)]
    assert set(winners) == set(BLOCKS) and winners[0] == winners[-1]


def test_a_sum_that_is_not_reset_is_wrong_as_on_a_card():
    assert tune(ones(), 1, reset=None)[0] == 2 * 192


def test_a_finding_names_its_config():
    with pytest.raises(KernelError, match="with BLOCK=32, num_warps=1"):
        tune(ones(), 1, size=193)


def test_a_subclass_with_its_own_run_is_capped_too():
    class Own(triton.runtime.Autotuner):
        def run(self, *arguments, **options):
            self.nargs = dict(zip(self.arg_names, arguments, strict=False))
            times = {
                c: self._bench(*arguments, config=c, **options) for c in self.prune_configs({})
            }
            self.best_config = min(times, key=times.get)
            self.best_config.pre_hook(self.best_config.kwargs)

    assert tune(ones(), 1, kind=Own, configs=2) == (192, 32, [32, 128])
