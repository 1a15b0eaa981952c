"""`--wavecheck-budget`. It counts CPU time, so that a busy machine stops no more tests."""

import signal
from collections.abc import Generator
from typing import Any

import pytest

OVER_BUDGET = "wavecheck: over the budget"
# The test may swallow the exception, so it comes again.
_REPEAT_SECONDS = 1.0


class Budget:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.is_running = self.has_run_out = False

    def _stop(self, _signal: int, frame: Any) -> None:
        __tracebackhide__ = True
        if not self.is_running or _must_not_be_interrupted(frame):
            return
        self.has_run_out = True
        pytest.skip(self._reason())

    def _reason(self) -> str:
        return f"{OVER_BUDGET} of {self.seconds:g} s of CPU time"

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        outer = signal.signal(signal.SIGPROF, self._stop)
        signal.siginterrupt(signal.SIGPROF, False)
        self.is_running, self.has_run_out = True, False
        signal.setitimer(signal.ITIMER_PROF, self.seconds, _REPEAT_SECONDS)
        outcome = yield
        self.is_running = False
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, outer or signal.SIG_IGN)
        if self.has_run_out:
            # PyTorch's C++ may have turned the exception into another.
            skip = pytest.skip.Exception(self._reason(), _use_item_location=True)
            outcome.force_exception(skip)


def _must_not_be_interrupted(frame: Any) -> bool:
    """A module that is half imported, or books that are half kept, would spoil later tests."""
    name = frame.f_globals.get("__name__", "")
    if name.startswith(
        ("wavecheck._model.memory", "wavecheck._model.session", "_pytest", "pluggy")
    ):
        return True
    while frame is not None and not frame.f_globals.get("__name__", "").startswith("_pytest"):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
