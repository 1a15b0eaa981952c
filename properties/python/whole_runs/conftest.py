import os
import subprocess
import sys
from pathlib import Path

import pytest

collect_ignore = ["programs"]


@pytest.fixture(scope="session")
def library(run, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("library") / "libnegate.so")
    flags = "--offload-arch=gfx950", "-g", "-shared", "-fPIC"
    assert run("wavecheck", "cc", *flags, "negate.hip", "-o", path).returncode == 0
    return path


@pytest.fixture(scope="session")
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
