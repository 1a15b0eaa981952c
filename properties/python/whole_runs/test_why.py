"""A mismatch in pytest prints the `wavecheck why` command for its first wrong element."""

import re
import shlex
import sys
from pathlib import Path

SUITE = Path(__file__).parent / "programs/mismatches.py"


def test_a_mismatch_points_at_its_launch(run, tmp_path):
    in_folder = "sh", "-c", 'cd "$0" && exec "$@"', str(tmp_path)
    result = run("wavecheck", "run", "--", *in_folder, sys.executable, "-m", "pytest", str(SUITE))
    output = result.stdout
    assert result.returncode == 1 and "6 failed, 1 passed" in output, output
    assert "7 tests made 8 launches" in output and "8 launches" in output.splitlines()[-1]
    assert "element [21] is 4, against 3, but no saved launch wrote that tensor" in output

    commands = [shlex.split(line) for line in output.splitlines() if line[:13] == "wavecheck why"]
    assert [command[3:] for command in commands] == [
        ["arg1", "84", "--as", "fp32"],
        ["arg1", "42", "--as", "fp16"],
        ["arg1", "84", "--as", "int32"],
        ["arg1", "84", "--as", "fp32"],
        ["arg1", "84", "--as", "fp32"],
    ]
    assert len(list((tmp_path / "wavecheck-launches").iterdir())) == 5

    # The second run drew the same numbers, and printed nothing.
    [value] = re.findall(r"^it holds (\S+)$", output, re.MULTILINE)
    assert f"element [5, 2] is {value}, against" in output
    answers = [
        run("wavecheck", "why", str(tmp_path / file), *rest) for _, _, file, *rest in commands
    ]
    assert all("mismatches.py:14" in answer.stdout for answer in answers)
    assert f"holds {value[:5]}" in answers[0].stdout and "holds 63" in answers[2].stdout
