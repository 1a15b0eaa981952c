"""What `wavecheck run` does to a Python that asks for nothing."""

import json
import re

import pytest

RUN = "wavecheck", "run"


def test_a_script_for_a_card_runs_unchanged(run, library, tmp_path):
    report = tmp_path / "report.json"
    result = run(*RUN, "--arch", "gfx950", "--report", report, "--", "python", "script.py", library)
    assert result.returncode == 66, result.stdout
    for line in "landed: 1.0", "(cpu tensor?)", "negated: -2016.0", "compiled: 4032.0":
        assert line in result.stdout
    assert re.search(r"Name: +gfx950\n", result.stdout)
    assert re.search(r"GFX Version:\s+gfx950\n", result.stdout)
    assert re.search(r"HIP (\d\S+) \1\n", result.stdout)
    results = json.loads(report.read_text())
    [finding] = results["findings"]
    assert finding["location"]["source"]["line"] == 14 and "y[63]" in finding["message"]
    assert [frame["line"] for frame in finding["launched_from"]] == [18]
    assert results["launches"] == 3


def test_another_python_pays_nothing_and_keeps_its_sitecustomize(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own start')")
    code = "import sys; print(sorted(name for name in sys.modules if 'wavecheck' in name))"
    result = run(*RUN, "--allow-empty", "--", "python", "-c", code, PYTHONPATH=str(tmp_path))
    assert result.stdout.startswith("own start\n['wavecheck', 'wavecheck._startup']\n")


@pytest.mark.parametrize("change", ["PYTHONPATH=mine", "PYTHONPATH=mine:$PYTHONPATH"])
def test_a_child_with_another_pythonpath_still_starts_the_package(run, change):
    code = "import os, sys; print('wavecheck' in sys.modules, os.path.abspath('mine') in sys.path)"
    result = run(*RUN, "--allow-empty", "--", "sh", "-c", f'{change} "$0" -c "$1"', "python", code)
    assert result.stdout.startswith("True True\n"), result.stdout


def test_all_targets_are_those_that_triton_compiles_for(run, tmp_path):
    report = tmp_path / "report.json"
    code = "import suite; suite.test_clean()"
    result = run(*RUN, "--arch", "all", "--report", report, "--", "python", "-c", code)
    assert result.returncode == 0, result.stdout
    results = json.loads(report.read_text())
    assert {"gfx90a", "gfx942", "gfx1100", "gfx1250"} < set(results["targets"])
    assert results["launches"] == len(results["targets"])


def test_a_loaded_hip_runtime_leaves_the_tensors_of_triton_checked(run):
    result = run(*RUN, "--", "python", "beside_hip.py")
    assert result.returncode == 66 and "error: uninitialized" in result.stdout, result.stdout


def test_modules_that_only_share_a_name_are_left_alone(run, tmp_path):
    for name in "torch", "triton":
        (tmp_path / f"{name}.py").touch()
    code = "import torch, triton"
    result = run(*RUN, "--allow-empty", "--", "python", "-c", code, PYTHONPATH=str(tmp_path))
    assert result.returncode == 0, result.stdout


def test_a_finder_of_the_old_protocol_is_passed_over(run):
    code = (
        "import sys; sys.meta_path.insert(1, type('Old', (), {})());"
        "print(sys.meta_path[0].find_spec('torch').name)"
    )
    assert run(*RUN, "--allow-empty", "--", "python", "-c", code).stdout.startswith("torch\n")


def test_an_old_pytest_gets_no_plugin(run, tmp_path):
    (tmp_path / "_pytest").mkdir()
    (tmp_path / "_pytest/__init__.py").write_text("__version__ = '6.2.5'")
    (tmp_path / "_pytest/config.py").write_text("default_plugins = ()")
    code = "import _pytest.config as config; print(config.default_plugins)"
    result = run(*RUN, "--allow-empty", "--", "python", "-c", code, PYTHONPATH=str(tmp_path))
    assert result.stdout.startswith("()\n"), result.stdout


def test_an_old_python_loads_nothing_of_the_package(run):
    code = (
        "import sys; sys.version_info = 3, 9; import sitecustomize;"
        "print(sitecustomize.sys is sys, 'wavecheck' in sys.modules)"
    )
    result = run(*RUN, "--allow-empty", "--", "python", "-S", "-c", code)
    assert result.stdout.startswith("True False\n"), result.stdout


def fake_torch(folder, version, hip=None, cuda=None):
    (folder / "torch.py").write_text(
        "from types import SimpleNamespace as Namespace\n"
        f"version = Namespace(__version__={version!r}, hip={hip!r}, cuda={cuda!r})\n"
        "cuda = Namespace(_lazy_init=lambda: print('untouched'))\n"
    )
    return "python", "-c", "import torch; torch.cuda._lazy_init()"


def test_a_rocm_build_is_left_alone(run, tmp_path):
    command = fake_torch(tmp_path, "2.3.0", hip="6.0")
    result = run(*RUN, "--allow-empty", "--", *command, PYTHONPATH=str(tmp_path))
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "untouched")


@pytest.mark.parametrize(("version", "cuda"), [("2.3.1", None), ("2.10.0+cu128", "12.8")])
def test_an_unsupported_pytorch_is_refused_by_name(run, tmp_path, version, cuda):
    result = run(*RUN, "--", *fake_torch(tmp_path, version, cuda=cuda), PYTHONPATH=str(tmp_path))
    assert result.returncode == 69 and f"Unsupported: PyTorch {version}" in result.stdout


def test_an_unsupported_triton_is_refused_by_name(run, tmp_path):
    (tmp_path / "triton").mkdir()
    (tmp_path / "triton/__init__.py").write_text("__version__ = '3.3.1'")
    (tmp_path / "triton/runtime.py").write_text("driver = type('Config', (), {})()")
    code = "import triton.runtime; print('imported'); triton.runtime.driver.active"
    result = run(*RUN, "--", "python", "-c", code, PYTHONPATH=str(tmp_path))
    assert result.returncode == 69 and "imported" in result.stdout
    assert "Triton 3.3.1; wavecheck works with Triton 3.5 to 3.6" in result.stdout
