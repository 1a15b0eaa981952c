"""Says what the tests have checked, and what they have not."""

from collections import Counter
from typing import Any

import pytest

from .._model import bridge
from .budget import OVER_BUDGET

_MOST_NAMED = 5
_NOTHING_CHECKED = 77  # the status, as that of `wavecheck run`


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{plural if number != 1 else ''}"


class Summary:
    def __init__(self, is_under_run: bool, is_fuzzing: bool) -> None:
        self.is_under_run, self.is_fuzzing = is_under_run, is_fuzzing
        self.launches: Counter[str] = Counter()  # by test
        self.passed: list[str] = []
        self.with_findings: set[str] = set()
        self.over_budget: list[str] = []
        self.configs_left_out = 0
        self.draws: dict[str, dict[str, Any]] = {}  # by test, as `Draws` in fuzzing.py

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.launches[report.nodeid] += getattr(report, "wavecheck_launches", 0)
        self.configs_left_out += getattr(report, "wavecheck_configs_left_out", 0)
        if getattr(report, "wavecheck_has_findings", False):
            self.with_findings.add(report.nodeid)
        if draws := getattr(report, "wavecheck_draws", None):
            self.draws[report.nodeid] = draws
        # A subtest's report has a context.
        if report.when == "call" and report.passed and not hasattr(report, "context"):
            self.passed.append(report.nodeid)
        if report.skipped and OVER_BUDGET in str(report.longrepr):
            self.over_budget.append(report.nodeid)

    def _not_varied(self) -> list[str]:
        passed = self.passed if self.is_fuzzing else []
        return [test for test in passed if not self.draws.get(test, {}).get("varied")]

    def _why_nothing_is_checked(self) -> str | None:
        if self.over_budget and not any(self.launches[test] for test in self.passed):
            return "no test that launched a kernel ended within the budget"
        if self.is_fuzzing and self.passed and self._not_varied() == self.passed:
            return "no test ran on other sizes or configs, so nothing was fuzzed"
        return None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workerinput"):
            return  # a worker of xdist has seen only some of the tests
        if self.over_budget and self.is_under_run:
            text = f"{_count(len(self.over_budget), 'test')} ran out of --wavecheck-budget"
            bridge.call("note", {"text": text})
        if session.exitstatus == pytest.ExitCode.OK and self._why_nothing_is_checked():
            session.exitstatus = _NOTHING_CHECKED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        launches = self.launches.total()
        if not self.launches or not (
            self.is_under_run or launches or self._why_nothing_is_checked()
        ):
            return

        def write(line: str, tests: list[str]) -> None:
            terminalreporter.write_line(line, yellow=bool(tests))
            shown = tests if config.option.verbose > 0 else tests[:_MOST_NAMED]
            for test in shown:
                terminalreporter.write_line(f"  {test}")
            if len(shown) < len(tests):
                terminalreporter.write_line(f"  and {len(tests) - len(shown)} more; -v names them")

        terminalreporter.section("wavecheck")
        made = f"{_count(len(+self.launches), 'test')} made {_count(launches, 'launch', 'es')}"
        write(f"{made}; {len(self.with_findings)} had errors", [])
        if idle := [test for test in self.passed if self.launches[test] == 0]:
            write(f"{_count(len(idle), 'test')} passed but launched nothing:", idle)
        if self.over_budget:
            write(f"{_count(len(self.over_budget), 'test')} ran out of budget:", self.over_budget)
        if self.draws:
            varied = sum(draws["varied"] for draws in self.draws.values())
            write(f"fuzzing ran {_count(varied, 'draw')} of other sizes or configs", [])
        if refusing := [
            f"{test}: {draws['refused']} of {draws['refused'] + draws['varied']}, "
            f"most often with {draws['refusal']}"
            for test, draws in self.draws.items()
            if draws["refused"]
        ]:
            write(f"{_count(len(refusing), 'test')} refused draws:", refusing)
        if not_varied := self._not_varied():
            write(f"{_count(len(not_varied), 'test')} passed but ran on nothing new:", not_varied)
        if self.configs_left_out:
            left_out = _count(self.configs_left_out, "config")
            write(f"autotuning left out {left_out}; `wavecheck run --configs all` tries them", [])
        if reason := self._why_nothing_is_checked():
            terminalreporter.write_line(reason, red=True)
