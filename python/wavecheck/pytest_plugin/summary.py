"""Says what the tests have checked, and what they have not."""

from collections import Counter
from typing import Any

import pytest

from .budget import OVER_BUDGET

_MOST_NAMED = 5


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{plural if number != 1 else ''}"


class Summary:
    def __init__(self, is_under_run: bool) -> None:
        self.is_under_run = is_under_run
        self.launches: Counter[str] = Counter()  # by test
        self.passed: list[str] = []
        self.with_findings: set[str] = set()
        self.over_budget: list[str] = []
        self.configs_left_out = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.launches[report.nodeid] += getattr(report, "wavecheck_launches", 0)
        self.configs_left_out += getattr(report, "wavecheck_configs_left_out", 0)
        if getattr(report, "wavecheck_has_findings", False):
            self.with_findings.add(report.nodeid)
        # A subtest's report has a context.
        if report.when == "call" and report.passed and not hasattr(report, "context"):
            self.passed.append(report.nodeid)
        if report.skipped and OVER_BUDGET in str(report.longrepr):
            self.over_budget.append(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        launches = self.launches.total()
        if not self.launches or not (self.is_under_run or launches):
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
        if self.configs_left_out:
            left_out = _count(self.configs_left_out, "config")
            write(f"autotuning left out {left_out}; `wavecheck run --configs all` tries them", [])
