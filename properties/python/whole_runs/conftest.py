import os
import subprocess
import sys
from pathlib import Path

import pytest

collect_ignore = ["programs"]


@pytest.fixture
def run():
    """Runs a command in the folder of the programs. `wavecheck` and `python` stand for ours."""

    def start(*command, **variables):
        ours = {"wavecheck": os.environ["WAVECHECK"], "python": sys.executable}
        variables = {"PYTHONPATH": "", "WAVECHECK_PYTHON": sys.executable} | variables
        variables["PYTEST_ADDOPTS"] = "-p no:cacheprovider -p no:hypothesispytest"
        return subprocess.run(
            [ours.get(word, word) for word in command],
            cwd=Path(__file__).parent / "programs",
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start
