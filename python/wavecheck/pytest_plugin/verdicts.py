"""A finding fails the test that caused it, which runs on to its end first, as on a card."""

import os
import sys
import warnings
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from .._model import Finding, KernelWarning, bridge, events, hip_runtime
from .._startup import is_under_run


class Verdicts(events.Listener):
    def __init__(self) -> None:
        self.errors: dict[tuple[str, str, int], Finding] = {}  # since the last report
        self.launches = self.configs_left_out = 0
        if is_under_run():  # see Writer::append in model/spool
            os.environ["WAVECHECK_PYTEST_PID"] = str(os.getpid())

    def launching(self) -> None:
        self.launches += 1

    def left_out_config(self) -> None:
        self.configs_left_out += 1

    def found(self, finding: Finding) -> None:
        if finding.is_warning:
            warnings.warn_explicit(finding.text, KernelWarning, finding.file, finding.line)
        else:
            self.errors.setdefault((finding.kind, finding.file, finding.line), finding)

    def _hear_hip_libraries_and_children(self) -> None:
        if not is_under_run():
            return
        if (runtime := hip_runtime.if_loaded()) is not None:
            runtime.hipDeviceSynchronize()
        elif not os.path.exists(f"{os.environ['WAVECHECK_SPOOL']}/{os.getpid()}.inbox"):
            return
        news = bridge.call("runtime_news", {})
        self.launches += news["launches"]
        for fields in news["findings"]:
            with suppress(KernelWarning):  # `-W error` must not raise it inside pytest
                self.found(Finding(**fields))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        """What is found between tests, as during collection, is left to `wavecheck run`."""
        events.listeners.append(self)
        yield
        events.listeners.remove(self)
        # The device remembers only so many histories of values, so each test gets a fresh one.
        if session := sys.modules.get("wavecheck._model.session"):
            session.close()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        """Comes after the other plugins, as neither a skip nor `xfail` excuses a finding."""
        report = (yield).get_result()
        self._hear_hip_libraries_and_children()
        # xdist hands these to the process that prints the summary.
        report.wavecheck_launches, self.launches = self.launches, 0
        report.wavecheck_configs_left_out, self.configs_left_out = self.configs_left_out, 0
        report.wavecheck_has_findings = bool(self.errors)
        if not self.errors:
            return
        text = "".join(finding.text for finding in self.errors.values()).rstrip()
        self.errors.clear()
        if report.failed and hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("wavecheck's findings", text)
        else:
            earlier = f"\n\n{report.longrepr}" if report.failed else ""
            report.outcome, report.longrepr = "failed", text + earlier
            vars(report).pop("wasxfail", None)
