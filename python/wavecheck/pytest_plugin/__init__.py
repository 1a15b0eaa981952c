"""wavecheck's pytest plugin. It does nothing until a kernel runs or an option is given."""

import importlib.util
import math
import os
from collections.abc import Callable
from typing import TypeVar

import pytest

from .._startup import is_under_run
from . import relaunch
from .budget import Budget
from .selection import Selection
from .summary import Summary
from .verdicts import Verdicts
from .why import Why

Number = TypeVar("Number", int, float)


def _positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    def positive_number(text: str) -> Number:  # argparse's message gives this name
        if not 0 < kind(text) < math.inf:
            raise ValueError(text)
        return kind(text)

    return positive_number


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("wavecheck", "running GPU kernels on wavecheck's model").addoption
    add(
        "--wavecheck-arch",
        action="append",
        metavar="A",
        help="run the tests under `wavecheck run` on this target; repeat it for several",
    )
    add(
        "--wavecheck-budget",
        type=_positive(float),
        metavar="SECONDS",
        help="stop a test after this much CPU time, and count it as skipped",
    )
    add(
        "--wavecheck-cheapest",
        type=_positive(int),
        metavar="N",
        help="keep the N cases of each test that look smallest by their integer parameters",
    )
    add(
        "--wavecheck-sample",
        type=_positive(int),
        metavar="N",
        help="keep N cases of each test, drawn at random; with --wavecheck-cheapest, N more",
    )
    add(
        "--wavecheck-fuzz",
        type=_positive(int),
        metavar="N",
        help="run each test on N other sizes and autotuning configs, and shrink a failure",
    )
    add(
        "--wavecheck-vary",
        type=lambda text: [name.strip() for name in text.split(",")],
        default=[],
        metavar="NAME,...",
        help="the parameters that are sizes (default: all integers from 8 up)",
    )
    add(
        "--wavecheck-why",
        type=int,
        default=10,
        metavar="N",
        help="run the first N tests with a wrong result again, to save the launch (default: 10)",
    )
    add(
        "--wavecheck-seed",
        type=int,
        metavar="S",
        help="chooses the sample and the sizes (default: the seed of `wavecheck run`)",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if targets := early_config.known_args_namespace.wavecheck_arch:
        relaunch.on_targets(early_config, targets)


def pytest_configure(config: pytest.Config) -> None:
    options, register = config.option, config.pluginmanager.register
    register(Verdicts())
    register(Summary(is_under_run(), bool(options.wavecheck_fuzz)))
    seed = options.wavecheck_seed
    if seed is None:
        seed = int(os.environ.get("WAVECHECK_SEED") or 0)
    if options.wavecheck_cheapest or options.wavecheck_sample:
        register(Selection(options.wavecheck_cheapest or 0, options.wavecheck_sample or 0, seed))
    if options.wavecheck_fuzz:
        if importlib.util.find_spec("hypothesis") is None:
            raise pytest.UsageError("fuzzing a Python test needs the package hypothesis")
        from .fuzzing import Fuzzing

        register(Fuzzing(options.wavecheck_fuzz, options.wavecheck_vary, seed))
    elif options.wavecheck_why > 0:
        register(Why(options.wavecheck_why))
    if options.wavecheck_budget:
        register(Budget(options.wavecheck_budget))
