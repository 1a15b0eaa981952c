"""What a launch can report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str  # such as "out-of-bounds"
    is_warning: bool
    file: str
    line: int
    text: str  # as `wavecheck run` prints it


class KernelError(AssertionError):
    """A launch had findings, or failed an assertion."""

    def __init__(self, message: str, findings: tuple[Finding, ...] = ()) -> None:
        super().__init__(message)
        self.findings = findings


class KernelWarning(UserWarning):
    """A launch had a finding that is only a warning."""


class Unsupported(NotImplementedError):
    """A kernel needs something that is not modelled."""
