"""`--wavecheck-cheapest` and `--wavecheck-sample`: a few cases of each test."""

import math
import random
import re
from collections import defaultdict
from typing import Any

import pytest
from _pytest.skipping import evaluate_skip_marks

# Names of parameters that choose data or a schedule, and leave the amount of work as it is.
_NO_SIZE = re.compile(r"(^|_)(seed|num_warps|num_stages|waves_per_eu|(block|tile)(_size)?_[mnk])$")
# Names of lists with the length of each sequence of a batch.
_LENGTHS = re.compile(r"(lens|lengths|ctx)(_|$)")


def _cost(name: str, value: Any) -> int:
    if isinstance(value, bool) or _NO_SIZE.search(name):
        return 1
    if isinstance(value, int):
        return max(value, 1)
    if isinstance(value, dict):
        return cost_of(value)
    if hasattr(value, "__dataclass_fields__") and not isinstance(value, type):
        return cost_of({field: getattr(value, field, 1) for field in value.__dataclass_fields__})
    if not isinstance(value, list | tuple):
        return 1
    costs = [_cost(name, item) for item in value]
    if value and all(isinstance(item, int) for item in value):
        if value[0] == 0 and sorted(value) == list(value):
            return costs[-1]  # where each sequence starts, and the last one ends
        if _LENGTHS.search(name):
            return sum(costs)
    return math.prod(costs)


def parameters_of(item: pytest.Item) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def cost_of(parameters: dict[Any, Any]) -> int:
    """A guess, made without running the case."""
    return math.prod(_cost(str(name).lower(), value) for name, value in parameters.items())


def _will_run(item: pytest.Item) -> bool:
    try:
        return evaluate_skip_marks(item) is None
    except (Exception, pytest.fail.Exception):
        return True  # and say what is wrong with its marks


def cases_by_test(items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
    """The cheapest first, and without those that are marked to be skipped, unless all are."""
    groups = defaultdict(list)
    for item in items:
        parent = item.parent.nodeid if item.parent else ""
        groups[f"{parent}::{getattr(item, 'originalname', item.name)}"].append(item)
    for cases in groups.values():
        cases.sort(key=lambda case: cost_of(parameters_of(case)))
    return {test: list(filter(_will_run, cases)) or cases for test, cases in groups.items()}


def keep_only(kept: set[pytest.Item], config: pytest.Config, items: list[pytest.Item]) -> None:
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


class Selection:
    def __init__(self, cheapest: int, sample: int, seed: int) -> None:
        self.cheapest, self.sample, self.seed = cheapest, sample, seed

    @pytest.hookimpl(trylast=True)  # after -k and -m, and after conftest.py has added its marks
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        kept: set[pytest.Item] = set()
        for test, cases in cases_by_test(items).items():
            rest = cases[self.cheapest :]
            # Each test draws for itself, so that its sample does not depend on the others.
            drawn = random.Random(f"{self.seed} {test}").sample(rest, min(self.sample, len(rest)))
            kept.update(cases[: self.cheapest], drawn)
        keep_only(kept, config, items)
