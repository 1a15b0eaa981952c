"""The pytest plugin, and `wavecheck fuzz` on a Python test."""

import os
import re
from xml.etree import ElementTree

PYTEST = "wavecheck", "run", "--", "python", "-m", "pytest"


def outcomes(report):
    cases = ElementTree.parse(report).iter("testcase")
    return {case.get("name"): next((part.tag for part in case), "passed") for case in cases}


def test_findings_fail_their_tests_in_the_workers_of_xdist(run, tmp_path):
    report = tmp_path / "report.xml"
    options = "-n", "1", "--wavecheck-budget", "3", "--wavecheck-cheapest", "2"
    result = run(*PYTEST, "suite.py", *options, f"--junitxml={report}")
    assert result.returncode == 66, result.stdout
    assert outcomes(report) == {
        "test_clean": "passed",
        "test_overrun": "failure",
        "test_overrun_that_is_expected_to_fail": "failure",
        "test_overrun_in_a_child": "failure",
        "test_idle": "passed",
        "test_endless": "skipped",
        "test_after_the_others": "passed",
        "test_cases[1-shape2]": "passed",
        "test_cases[2-shape2]": "passed",
    }
    assert re.search(r"suite.py:14:\d+: error: out-of-bounds: .* y\[8\]", report.read_text())
    assert "8 tests made 8 launches; 3 had errors" in result.stdout
    assert re.search(r"1 test passed but launched nothing:\n  \S*::test_idle\n", result.stdout)
    assert re.search(r"1 test ran out of budget:\n  \S*::test_endless\n", result.stdout)
    assert "error: hang" not in result.stdout


def test_a_suite_that_only_runs_out_of_budget_has_checked_nothing(run):
    tests = "suite.py::test_endless", "suite.py::test_idle"
    result = run(*PYTEST, *tests, "--wavecheck-budget", "0.5")
    assert result.returncode == 77 and "ended within the budget" in result.stdout, result.stdout
    assert "1 test ran out of --wavecheck-budget" in result.stdout, result.stdout


def test_a_finding_of_a_hip_library_fails_its_test(run, library):
    result = run(*PYTEST, "library_suite.py", NEGATE=library)
    assert "FAILED library_suite.py::test_too_few" in result.stdout
    assert "2 tests made 2 launches; 1 had errors" in result.stdout
    assert result.returncode == 66 and "1 failed, 1 passed" in result.stdout


def test_a_sample_follows_the_seed(run):
    def sample(seed):
        options = "--collect-only", "-q", "--wavecheck-sample", "2", "--wavecheck-seed", seed
        return re.findall(r"test_cases\[.*\]", run(*PYTEST, "suite.py", *options).stdout)

    first = sample("1")
    assert len(first) == 2 and sample("1") == first != sample("2")


def test_an_option_chooses_targets_without_wavecheck_run(run):
    targets = "--wavecheck-arch", "gfx90a", "--wavecheck-arch", "gfx1201"
    command = "python", "-m", "pytest", "-p", "wavecheck.pytest_plugin", "suite.py::test_clean"
    result = run(*command, *targets, PYTHONPATH=os.environ["PYTHONPATH"])
    assert result.returncode == 0 and result.stdout.count("1 passed") == 2, result.stdout
    assert "gfx90a" in result.stdout and "gfx1201" in result.stdout


def test_an_option_chooses_targets_within_wavecheck_run(run):
    test = "suite.py::test_clean", "--wavecheck-arch", "gfx90a", "--wavecheck-arch", "gfx1201"
    result = run(*PYTEST, *test)
    assert result.returncode == 0 and result.stdout.count("1 passed") == 2, result.stdout
    assert re.search("2 launches .* on gfx1201, gfx90a", result.stdout.replace(" and ", ", "))
    result = run(*PYTEST[:2], "--arch", "gfx90a", *PYTEST[2:], *test)
    assert result.stdout.count("1 passed") == 1
    assert re.search("not run.*gfx1201|gfx1201.*not run", result.stdout), result.stdout


def test_fuzzing_says_what_it_could_not_vary(run):
    fuzz = "wavecheck", "fuzz", "picky.py", "--arch", "gfx942", "--cases", "20", "--", "-k"
    result = run(*fuzz, "one_size or no_size")
    assert result.returncode == 77 and "nothing was fuzzed" in result.stdout, result.stdout
    assert re.search(
        r"test_one_size\S*: (\d+) of \1, most often with ValueError: only 64", result.stdout
    )
    assert "2 tests passed but ran on nothing new" in result.stdout
    result = run(*fuzz, "unittest or default")
    assert result.returncode == 1 and "2 failed" in result.stdout, result.stdout
    assert result.stdout.count("fill ran with BLOCK=128") >= 2


def test_fuzzing_finds_the_size_and_the_config_and_shrinks(run):
    fuzz = "wavecheck", "fuzz", "tuned.py", "--arch", "gfx942"
    assert "--jobs does not apply" in run(*fuzz, "--jobs", "2").stdout
    result = run(*fuzz)
    assert result.returncode == 1 and "2 failed" in result.stdout, result.stdout
    assert "{'size': 10}" in result.stdout and "fill ran with BLOCK=128" in result.stdout
