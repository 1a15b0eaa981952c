"""Points a failed comparison at `wavecheck why`.

Saving every launch would slow the tests that pass. So a test that fails runs a second time, with
the same random numbers, and its launches are saved then.
"""

import functools
import io
import random
import re
import shlex
import shutil
import sys
import tempfile
import warnings
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import pytest

from .._model import KernelError, events

FOLDER = "wavecheck-launches"
_MOST_SECONDS = 120  # a slower test is not run again
_LONGEST_NAME = 80


def _random_states() -> list[Callable[[], Any]]:
    """Calling these puts the generators back to where they are now."""
    restorers = [functools.partial(random.setstate, random.getstate())]
    if numpy := sys.modules.get("numpy.random"):
        restorers.append(functools.partial(numpy.set_state, numpy.get_state()))
    if getattr(sys.modules.get("wavecheck._torch"), "is_installed", False):
        for owner in sys.modules["torch"], sys.modules["torch"].cuda:
            restorers.append(functools.partial(owner.set_rng_state, owner.get_rng_state()))
    return list(restorers)


@contextmanager
def _unseen(listener: events.Listener, states: list[Callable[[], Any]]) -> Iterator[None]:
    """Neither the report nor later tests notice what runs meanwhile."""
    others, later = events.listeners[:], _random_states()
    events.listeners[:] = [listener]
    try:
        for restore in states:
            restore()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
    finally:
        events.listeners[:] = others
        for restore in later:
            restore()


def _failure_of(item: pytest.Item) -> BaseException | None:
    try:
        item.runtest()
    except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
        return error
    # pytest keeps the failures of a unittest case there, for its next report.
    failures = vars(item).pop("_excinfo", None)
    return failures[0].value if failures else None


def _file_for(item: pytest.Item, arch: str) -> Path:
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", item.name)[:_LONGEST_NAME].strip("-")
    return Path(FOLDER, f"{name}-{arch}-{zlib.crc32(item.nodeid.encode()):08x}.launch")


def _explain(item: pytest.Item, states: list[Callable[[], Any]]) -> str:
    from .._model import session
    from .comparisons import Comparisons
    from .writes import Writes

    with tempfile.TemporaryDirectory(prefix="wavecheck-") as folder:
        comparisons = Comparisons()
        writes = Writes(Path(folder), comparisons.forget)
        with _unseen(writes, states), session.repeating_into(folder):
            with comparisons.watching():
                failure = _failure_of(item)
            if failure is None:
                return "the test passed when it ran again, so no launch is saved"
            mismatch = comparisons.mismatch_behind(failure)
            place = writes.place_of(mismatch) if mismatch else None
        if mismatch is None:
            return ""
        if place is None:
            return (
                f"{mismatch.text}, but no saved launch wrote that tensor; "
                "`wavecheck run --save DIR` keeps them all"
            )
        file = _file_for(item, place.arch)
        destination = item.config.invocation_params.dir / file
        destination.parent.mkdir(exist_ok=True)
        shutil.copyfile(place.file, destination)
    return f"{mismatch.text}\n{shlex.join(['wavecheck', 'why', str(file), *place.words])}"


class Why(events.Listener):
    def __init__(self, most_tests: int) -> None:
        self.tests_left = most_tests
        self.states: list[Callable[[], Any]] = []  # from before the test
        self.is_running = self.has_launched = self.has_subtests = False

    def launching(self) -> None:
        self.has_launched = True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        self.has_launched = self.has_subtests = False
        self.states = _random_states() if "wavecheck.triton" in sys.modules else []
        self.is_running = True
        events.listeners.append(self)
        yield
        events.listeners.remove(self)
        self.is_running = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        """The fixtures are still there. Subtests would be reported twice."""
        report = (yield).get_result()
        self.has_subtests |= self.is_running
        if not (report.failed and call.when == "call" and call.excinfo and self.has_launched):
            return
        is_mismatch = call.excinfo.errisinstance(AssertionError)
        if not is_mismatch or call.excinfo.errisinstance(KernelError) or self.has_subtests:
            return
        if self.tests_left == 0 or call.duration > _MOST_SECONDS:
            return
        self.tests_left -= 1
        try:
            text = _explain(item, self.states)
        except Exception as error:  # the test's own failure matters more
            text = f"the launch is not saved: {error!r}"
        if text and hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("wavecheck: the first wrong element", text)
