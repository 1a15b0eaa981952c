"""Builds the wheel: for pip, as PEP 517 says, and for ci/package.

Usage: wheel_backend.py BUILD OUTPUT    packs what CMake has built in BUILD

The wheel is the Python package, with the installed tree in its folder `prefix`.
"""

import base64
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUPPORT = "lib/wavecheck"

METADATA = """\
Metadata-Version: 2.1
Name: wavecheck
Version: {version}
Summary: Tests AMD GPU kernels without a GPU
Requires-Python: >=3.10
Requires-Dist: numpy
Provides-Extra: fuzz
Requires-Dist: hypothesis; extra == "fuzz"
Description-Content-Type: text/markdown

{readme}"""
WHEEL = "Wheel-Version: 1.0\nGenerator: wavecheck\nRoot-Is-Purelib: false\nTag: {tag}\n"
ENTRY_POINTS = """\
[console_scripts]
wavecheck = wavecheck.__main__:main

[pytest11]
wavecheck.pytest_plugin = wavecheck.pytest_plugin
"""
# For the children of a run that ignore PYTHONPATH, as under `python -I`.
STARTUP = (
    "import os; os.environ.get('WAVECHECK_SPOOL') and "
    "__import__('wavecheck._startup')._startup.install()\n"
)


def _files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            yield str(path.relative_to(folder)), path


def _digest(contents: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")


def _contents(prefix: Path, version: str) -> tuple[dict[str, bytes], set[str], str]:
    """The files by name, those that are programs, and the wheel's tag."""
    files: dict[str, bytes] = {"wavecheck.pth": STARTUP.encode()}
    programs, links = set(), {}
    info = f"wavecheck-{version}.dist-info"
    for name, path in _files_in(prefix):
        if path.is_symlink() and path.parent == prefix / SUPPORT:
            links[name] = os.readlink(path)
        elif name.startswith(("bin/", f"{SUPPORT}/")) and path.suffix != ".a":
            files[f"wavecheck/prefix/{name}"] = path.read_bytes()
            if os.access(path, os.X_OK):
                programs.add(f"wavecheck/prefix/{name}")
        elif path.name == "LICENSE" or path.parent.name == "third-party":
            files[f"{info}/licenses/{path.name}"] = path.read_bytes()
    for name, path in _files_in(prefix / SUPPORT / "python/wavecheck"):
        files[f"wavecheck/{name}"] = path.read_bytes()

    binaries = b"".join(contents for contents in files.values() if contents.startswith(b"\x7fELF"))
    glibc = max(map(int, re.findall(rb"\0GLIBC_2\.(\d+)", binaries)))
    tag = f"py3-none-manylinux_2_{glibc}_{platform.machine()}"
    digest = _digest(b"".join(files.values()))[:16]
    texts = {
        "wavecheck/prefix/wheel.json": json.dumps({"digest": digest, "links": links}),
        f"{info}/METADATA": METADATA.format(
            version=version, readme=(ROOT / "README.md").read_text("utf-8")
        ),
        f"{info}/WHEEL": WHEEL.format(tag=tag),
        f"{info}/entry_points.txt": ENTRY_POINTS,
    }
    files |= {name: text.encode() for name, text in texts.items()}
    rows = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"]).encode()
    return files, programs, tag


def pack(build: Path, output: Path) -> str:
    [version] = re.findall(
        r"project\(wavecheck VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text()
    )
    with tempfile.TemporaryDirectory() as prefix:
        install = ["cmake", "--install", str(build), "--strip", "--prefix", prefix]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        files, programs, tag = _contents(Path(prefix), version)
    wheel_name = f"wavecheck-{version}-{tag}.whl"
    output.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(output / wheel_name, "w") as wheel:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return wheel_name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Takes the checkout's own build if there is one. It installs no package of the system's."""
    build = ROOT / "build"
    if not (build / "CMakeCache.txt").exists():
        if shutil.which("cmake") is None:
            sys.exit("building wavecheck needs CMake and LLVM 22: see docs/guides/installing.md")
        build = ROOT / "build-wheel"
        options = ["-DWAVECHECK_TESTS=OFF", "-DWAVECHECK_WERROR=OFF"]
        if shutil.which("clang++-22") and "CXX" not in os.environ:  # its code is the fastest
            options += ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_CXX_COMPILER=clang++-22"]
        subprocess.run(["cmake", "-S", str(ROOT), "-B", str(build), *options], check=True)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    command = ["cmake", "--build", str(build), "--parallel", jobs]
    subprocess.run([*command, "--target", "wavecheck_installables"], check=True)
    return pack(build, Path(wheel_directory))


if __name__ == "__main__":
    print(Path(sys.argv[2], pack(Path(sys.argv[1]), Path(sys.argv[2]))))
