"""`--wavecheck-arch`. Libraries settle on a target when imported, so each needs a process."""

import os
import subprocess
import sys

import pytest

from .._startup import is_under_run


def on_targets(config: pytest.Config, targets: list[str]) -> None:
    """Returns only in a process that is on one of the targets already."""
    if is_under_run():
        ours = os.environ.get("WAVECHECK_ARCH") or "gfx942"
        if ours not in (target.partition(":")[0] for target in targets) and "all" not in targets:
            raise pytest.UsageError(
                f"--wavecheck-arch does not name {ours}, the target of `wavecheck run`"
            )
        return

    if capture := config.pluginmanager.getplugin("capturemanager"):
        capture.suspend_global_capture(in_=True)
    choices = [word for target in targets for word in ("--arch", target)]
    # Unlike `python -m pytest`, the `pytest` command does not put its folder on the path.
    path = f"import sys, pytest; sys.path[0] = {sys.path[0]!r}; sys.exit(pytest.console_main())"
    command = [sys.executable, "-c", path, *config.invocation_params.args]
    sys.exit(subprocess.call([sys.executable, "-m", "wavecheck", "run", *choices, "--", *command]))
