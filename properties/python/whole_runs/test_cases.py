"""The scripts in ../cases, which were written for a card.

A header names the target and the finding, and `# fault` marks the lines that a report may name.
With FIXED in its environment a script is correct, and so is one that expects none.
"""

import json
import re
from pathlib import Path

import pytest

CASES = sorted(Path(__file__).parents[1].glob("cases/*.py"))


def header(case, key):
    return re.search(rf"^# {key}: (.*)", case.read_text(), re.MULTILINE)[1]


def findings_of(run, case, folder, **variables):
    report = folder / "report.json"
    options = "--arch", header(case, "arch"), "--report", report, "--fail-on", "warnings"
    result = run("wavecheck", "run", *options, "--", "python", case, **variables)
    return result, json.loads(report.read_text())["findings"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_correct_script_is_silent(run, case, tmp_path):
    result, _ = findings_of(run, case, tmp_path, FIXED="1")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    "case", [case for case in CASES if header(case, "expect") != "none"], ids=lambda case: case.stem
)
def test_a_fault_is_found_at_its_line(run, case, tmp_path):
    result, findings = findings_of(run, case, tmp_path)
    assert result.returncode == 66, result.stdout
    assert {finding["kind"] for finding in findings} == {header(case, "expect")}
    lines = enumerate(case.read_text().splitlines(), 1)
    places = [f"{case.name}:{number}:" for number, line in lines if line.endswith("# fault")]
    assert any(place in result.stdout for place in places), result.stdout
