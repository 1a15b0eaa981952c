"""`--wavecheck-arch`. Libraries settle on a target when imported, so each needs a process."""

import os
import subprocess
import sys

import pytest

from .. import _versions
from .._model import bridge
from .._startup import is_under_run


def on_targets(config: pytest.Config, options: list[str]) -> None:
    """Returns only in a process that is on one of the targets already."""
    chosen = os.environ.get("WAVECHECK_ARCH") if is_under_run() else None
    names = [name.partition(":")[0] for option in options for name in option.split(",")]
    if chosen and "all" in names:
        return
    if "all" in names:
        names = _versions.targets_of_triton()
    try:
        bridge.call("offer_targets", {"names": names})
    except (ValueError, NotImplementedError) as error:
        raise pytest.UsageError(f"--wavecheck-arch: {error}") from None
    if chosen in names:
        return  # the run's summary names the others, unless it comes to them too
    if chosen:
        raise pytest.UsageError(
            f"--wavecheck-arch does not name {chosen}, the target of `wavecheck run`"
        )

    if capture := config.pluginmanager.getplugin("capturemanager"):
        capture.suspend_global_capture(in_=True)
    # Unlike `python -m pytest`, the `pytest` command does not put its folder on the path.
    path = f"import sys, pytest; sys.path[0] = {sys.path[0]!r}; sys.exit(pytest.main())"
    command = [sys.executable, "-c", path, *config.invocation_params.args]
    if not is_under_run():
        run = [sys.executable, "-m", "wavecheck", "run", "--arch", ",".join(names), "--"]
        sys.exit(subprocess.call([*run, *command]))
    status = 0
    for name in dict.fromkeys(names):
        print(f"wavecheck: running on {name}", file=sys.stderr, flush=True)
        ended = subprocess.call(command, env=os.environ | {"WAVECHECK_ARCH": name})
        status = status or (ended if ended >= 0 else 128 - ended)
    sys.exit(status)
