"""The guess by which `--wavecheck-cheapest` orders the cases of a test."""

from dataclasses import dataclass

import pytest

from wavecheck.pytest_plugin.selection import cost_of


@dataclass
class Problem:
    rows: int
    seed: int


@pytest.mark.parametrize(
    ("parameters", "cost"),
    [
        ({"shape": (4, 8), "causal": True, "window": 0, "scale": 2.5, "axes": []}, 32),
        ({"shapes": [[2, 3], [5]]}, 30),
        ({"cu_seqlens": [0, 100, 200, 300], "heads": 2}, 600),
        ({"seq_lens": [100, 100, 100], "n_ctx": (8, 8)}, 4800),
        ({"M": 64, "BLOCK_M": 128, "BLOCK_SIZE_K": 32, "num_warps": 8, "rng_seed": 42}, 64),
        ({"problem": Problem(7, 1234), "config": {"N": 3, "num_stages": 4, 5: 2}}, 42),
    ],
)
def test_only_sizes_count_and_sequences_add_up(parameters, cost):
    assert cost_of(parameters) == cost
