"""`--wavecheck-fuzz`: runs each test on other sizes and configs, and shrinks a failure.

The test is not changed. Its cases give the parameters that are no sizes, and the scale of those
that are. Hypothesis draws the sizes, and which config wins each autotuning.
"""

import inspect
import re
import traceback
from pathlib import Path
from typing import Any

import hypothesis
import pytest
from hypothesis import strategies as st

from .._model import KernelError, Unsupported, events
from ..strategies import sizes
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


def _is_wrong_result(error: Exception, item: pytest.Function) -> bool:
    """An assertion in the code under test refuses the sizes. One of the tests' own is a failure."""
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    code, root = frame.f_code, item.config.rootpath
    file, place = Path(code.co_filename), str(frame.f_globals.get("__name__"))
    if file.is_relative_to(root):
        place += f" {file.relative_to(root.parent)}"
    is_helper = _FOR_TESTS.search(place) is not None or "close" in code.co_name
    is_tests = code.co_filename == inspect.unwrap(item.obj).__code__.co_filename
    return isinstance(error, AssertionError) and (is_tests or is_helper)


class Fuzzing(events.Listener):
    def __init__(self, examples: int, names: list[str], seed: int) -> None:
        self.examples, self.names, self.seed = examples, names, seed
        self.cases: dict[pytest.Item, list[dict[str, Any]]] = {}
        self.launches = 0

    def launching(self) -> None:
        self.launches += 1

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        for cases in cases_by_test(items).values():
            self.cases[cases[0]] = list(map(parameters_of, cases))
        known = {name for cases in self.cases.values() for name in cases[0]}
        if unknown := set(self.names) - known:
            raise pytest.UsageError(f"no test has a parameter {', '.join(sorted(unknown))} to vary")
        keep_only(set(self.cases), config, items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool:
        __tracebackhide__ = True
        from ..triton import on_model

        test, info = pyfuncitem.obj, pyfuncitem._fixtureinfo
        given = {name: pyfuncitem.funcargs[name] for name in info.argnames}
        events.listeners.append(self)
        try:
            if hypothesis.is_hypothesis_test(test):
                with on_model():  # a finding is then an exception, which Hypothesis shrinks
                    test(**given)
            else:
                self._search(pyfuncitem, given)
        finally:
            events.listeners.remove(self)
        return True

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

    def _search(self, item: pytest.Function, given: dict[str, Any]) -> None:
        __tracebackhide__ = True
        from ..triton import _tuning, on_model

        item.obj(**given)  # a failure of the test as it stands is no refusal of sizes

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
            before = self.launches
            try:
                with on_model(configs=1), _tuning.favouring(config, hypothesis.note):
                    item.obj(**given | parameters)
            except (KernelError, Unsupported):
                raise
            except (Exception, pytest.skip.Exception) as error:
                is_failure = isinstance(error, Exception) and _is_wrong_result(error, item)
                hypothesis.assume(self.launches > before and is_failure)
                raise

        example()
