"""A target with its settings: launches on it, and what becomes of their findings."""

import functools
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import bridge, events, memory, session, stack
from .bridge import Message
from .findings import Finding, KernelError, KernelWarning, Unsupported


class Target:
    """With `raises`, a finding is an exception. Otherwise the program goes on, as on a card."""

    def __init__(self, settings: Message, timeout: float | None = None, *, raises: bool) -> None:
        self._settings = {name: value for name, value in settings.items() if value is not None}
        self._timeout, self._raises = timeout, raises
        self._properties = bridge.call("describe", self._settings)
        self._shared: list[Any] = []  # arrays of the host's that kernels reach at their addresses
        self.arch: str = self._properties["arch"]
        self.approximate_instructions: set[str] = set()

    def _inspect(self, name: str, code: bytes) -> Message:
        return bridge.call(
            "inspect", {"kernel": name, "code": bridge.bytes_at(code)} | self._settings
        )

    def _launch(self, name: str, code: bytes, details: Message) -> None:
        __tracebackhide__ = True  # for pytest
        for listener in events.listeners:
            listener.launching()
        details |= {"kernel": name, "code": bridge.bytes_at(code), "stack": stack.user_frames()}
        reply: Message = {}
        with session.request(self._settings) as request:
            try:
                bridge.launch(request | details, reply, self._timeout)
            finally:
                memory.launches += 1
                errors = self._take(reply)
                if not reply.get("is_reusable"):
                    session.close()
        text = "".join(finding.text for finding in errors)
        if "unsupported" in reply:
            raise Unsupported(text + reply["unsupported"])
        if errors or "aborted" in reply or "hung" in reply:
            text += reply.get("aborted") or reply.get("invalid") or ""
            raise KernelError(text.rstrip() or f"{name} did not end", errors)
        bridge.checked(reply)

    def _ask(self, name: str, details: Message) -> Message:
        """Asks about what launches have left, so of their device. It may have findings too."""
        __tracebackhide__ = True  # for pytest
        with session.request(self._settings, or_any_open=True) as request:
            reply = bridge.call(name, request | {"stack": stack.user_frames()} | details)
        if errors := self._take(reply):
            raise KernelError("".join(finding.text for finding in errors).rstrip(), errors)
        return reply

    def _suspects_in(self, address: int) -> set[str]:
        """The kinds that launches have left in the block there."""
        with session.request(self._settings, or_any_open=True) as request:
            return set(bridge.call("examine", request | {"address": address})["kinds"])

    def _left_out_config(self) -> None:
        _note_left_out_configs()
        for listener in events.listeners:
            listener.left_out_config()

    def _take(self, reply: Message) -> tuple[Finding, ...]:
        """Passes on what a reply holds, and gives the findings that are to be raised."""
        sys.stdout.write(reply.get("stdout", ""))
        sys.stderr.write(reply.get("stderr", ""))
        self.approximate_instructions.update(reply.get("approximate_instructions", ()))
        findings = [Finding(**fields) for fields in reply.get("findings", ())]
        if not self._raises and "hung" not in reply:
            for finding in findings:
                for listener in events.listeners:
                    listener.found(finding)
            return ()
        for finding in findings:
            if finding.is_warning:
                warnings.warn_explicit(finding.text, KernelWarning, finding.file, finding.line)
        return tuple(finding for finding in findings if not finding.is_warning)


@functools.cache
def _note_left_out_configs() -> None:
    bridge.call("note", {"text": "autotuning left out some configs; --configs all tries them all"})


@functools.cache
def default() -> Target:
    """What `wavecheck run` chose."""
    return Target({}, raises=False)


_chosen: list[Target] = []


def current() -> Target:
    return _chosen[-1] if _chosen else default()


@contextmanager
def chosen(target: Target) -> Iterator[None]:
    """For all threads."""
    _chosen.append(target)
    try:
        yield
    finally:
        _chosen.remove(target)
