"""`--wavecheck-cheapest` and `--wavecheck-sample`: a few cases of each test."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pytest
from _pytest.skipping import evaluate_skip_marks


def _sizes_in(value: Any) -> Iterator[int]:
    if isinstance(value, int) and not isinstance(value, bool):
        yield max(value, 1)
    elif isinstance(value, dict):
        yield from _sizes_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _sizes_in(item)
    elif hasattr(value, "__dataclass_fields__") and not isinstance(value, type):
        yield from _sizes_in([getattr(value, name, 1) for name in value.__dataclass_fields__])


def parameters_of(item: pytest.Item) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


def cost_of(parameters: dict[str, Any]) -> int:
    """A guess, made without running the case."""
    return math.prod(_sizes_in(parameters))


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
