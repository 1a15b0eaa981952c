"""`--wavecheck-fuzz`: runs each test on other sizes and configs, and shrinks a failure.

The test is not changed. Its cases give the parameters that are no sizes, and the scale of those
that are. Hypothesis draws the sizes, and which config wins each autotuning.
"""

import functools
import inspect
import re
import traceback
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hypothesis
import pytest
from hypothesis import strategies as st

from .._model import KernelError, Unsupported, events
from ..strategies import sizes
from .budget import OVER_BUDGET
from .selection import cases_by_test, cost_of, keep_only, parameters_of

# A smaller integer is more often an axis or a flag than a size.
_LEAST_SIZE = 8
_MOST_SIZE = 2049
_MOST_CONFIGS = 256
# As in tests/utils.py, op_tests/common.py, conftest.py and torch.testing, but not in "fastest".
_FOR_TESTS = re.compile(r"(^|[^a-z]|conf|unit)test")


def _varied(value: Any, least: int) -> st.SearchStrategy[Any]:
    """A size is often kept, since a kernel may take no other."""
    if type(value) is int and value >= least:
        return sizes(1, min(2 * max(value, _LEAST_SIZE) + 1, _MOST_SIZE)) | st.just(value)
    if isinstance(value, tuple | list) and not hasattr(value, "_make"):
        return st.tuples(*(_varied(item, least) for item in value)).map(type(value))
    return st.just(value)


def _defaults_of(item: pytest.Item) -> dict[str, Any]:
    """As in `def test_sum(size=1000)`."""
    if not isinstance(item, pytest.Function):
        return {}
    parameters = inspect.signature(item.obj).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _is_wrong_result(error: BaseException, item: pytest.Function) -> bool:
    """An assertion in the code under test refuses the sizes. One of the tests' own is a failure."""
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    code, root = frame.f_code, item.config.rootpath
    file, place = Path(code.co_filename), str(frame.f_globals.get("__name__"))
    if file.is_relative_to(root):
        place += f" {file.relative_to(root.parent)}"
    is_helper = _FOR_TESTS.search(place) is not None or "close" in code.co_name
    is_tests = code.co_filename == inspect.unwrap(item.obj).__code__.co_filename
    return isinstance(error, AssertionError) and (is_tests or is_helper)


class Draws:
    """What became of one test's draws. The case as it stands does not count."""

    def __init__(self) -> None:
        self.varied = 0
        self.refusals: Counter[str] = Counter()

    def refuse(self, error: BaseException) -> None:
        cause = str(error).strip().partition("\n")[0][:80]
        self.refusals[f"{type(error).__name__}: {cause}".removesuffix(": ")] += 1

    def for_report(self) -> dict[str, Any]:
        commonest = max(self.refusals, key=self.refusals.__getitem__, default="")
        return {"varied": self.varied, "refused": self.refusals.total(), "refusal": commonest}


class Fuzzing(events.Listener):
    def __init__(self, examples: int, names: list[str], seed: int) -> None:
        self.examples, self.names, self.seed = examples, names, seed
        self.cases: dict[pytest.Item, list[dict[str, Any]]] = {}
        self.launches = 0
        self.draws = Draws()  # of the test that is running

    def launching(self) -> None:
        self.launches += 1

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        for cases in cases_by_test(items).values():
            self.cases[cases[0]] = [_defaults_of(cases[0]) | parameters_of(case) for case in cases]
        known = {name for cases in self.cases.values() for name in cases[0]}
        if unknown := set(self.names) - known:
            raise pytest.UsageError(f"no test has a parameter {', '.join(sorted(unknown))} to vary")
        keep_only(set(self.cases), config, items)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        """Both pytest and unittest call what `obj` holds, after the fixtures or `setUp`."""
        self.draws = Draws()
        if not isinstance(item, pytest.Function) or inspect.iscoroutinefunction(item.obj):
            yield
            return
        test = item.obj

        @functools.wraps(test)
        def fuzz(**given: Any) -> None:
            __tracebackhide__ = True
            if hypothesis.is_hypothesis_test(test):
                self._follow_own_draws(test, given)
            else:
                self._search(item, test, _defaults_of(item) | given)

        item.obj = fuzz
        events.listeners.append(self)
        yield
        events.listeners.remove(self)
        if vars(item).get("_obj") is fuzz:
            item.obj = test

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.when == "call":
            report.wavecheck_draws = self.draws.for_report()

    def _follow_own_draws(self, test: Any, given: dict[str, Any]) -> None:
        __tracebackhide__ = True
        from ..triton import on_model

        inner = test.hypothesis.inner_test

        @functools.wraps(inner)
        def counted(*arguments: Any, **keywords: Any) -> None:
            __tracebackhide__ = True
            inner(*arguments, **keywords)
            self.draws.varied += 1

        # A finding is then an exception, which Hypothesis shrinks.
        with on_model(), patch.object(test.hypothesis, "inner_test", counted):
            test(**given)

    def _parameters(self, item: pytest.Function, given: dict[str, Any]) -> st.SearchStrategy[Any]:
        cases = self.cases[item]
        # The value of a fixture's parameter is not what the test gets, and cannot change now.
        direct = [
            name for name, value in cases[0].items() if name in given and given[name] is value
        ]
        fixed = [name for name in cases[0] if name not in direct]
        alike = [case for case in cases if all(case[name] is cases[0][name] for name in fixed)]

        def vary(case: dict[str, Any]) -> st.SearchStrategy[dict[str, Any]]:
            def values(name: str) -> st.SearchStrategy[Any]:
                if self.names:
                    return _varied(case[name], 0) if name in self.names else st.just(case[name])
                return _varied(case[name], _LEAST_SIZE)

            return st.fixed_dictionaries({name: values(name) for name in direct})

        # The other cases may be sized for a card.
        cheap = [case for case in alike if cost_of(case) <= 8 * cost_of(cases[0])]
        return st.sampled_from(cheap).flatmap(vary)

    def _search(
        self, item: pytest.Function, test: Callable[..., Any], given: dict[str, Any]
    ) -> None:
        __tracebackhide__ = True
        from ..triton import _tuning, on_model

        test(**given)  # a failure of the test as it stands is no refusal of sizes
        untuned: set[str] = set()  # draws that passed, and that no config could change

        @hypothesis.seed(self.seed)
        @hypothesis.settings(
            max_examples=self.examples,
            deadline=None,
            database=None,
            report_multiple_bugs=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(self._parameters(item, given), st.integers(0, _MOST_CONFIGS - 1))
        def example(parameters: dict[str, Any], config: int) -> None:
            __tracebackhide__ = True
            if repr(parameters) in untuned:
                return
            is_new = repr(parameters) != repr({name: given[name] for name in parameters})
            before, tunings = self.launches, []

            def tell(text: str) -> None:
                tunings.append(text)
                hypothesis.note(text)

            try:
                with on_model(configs=1), _tuning.favouring(config, tell):
                    test(**given | parameters)
            except (KernelError, Unsupported):
                raise
            except (Exception, pytest.skip.Exception) as error:
                if OVER_BUDGET in str(error):
                    raise
                if self.launches > before and _is_wrong_result(error, item):
                    raise
                self.draws.refuse(error)
                hypothesis.reject()
            self.draws.varied += is_new or bool(tunings)
            if not tunings:
                untuned.add(repr(parameters))

        # The summary says why no draw was accepted.
        with suppress(hypothesis.errors.Unsatisfiable):
            example()
