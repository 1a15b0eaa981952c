"""The `wavecheck` command of a wheel, which starts the program that lies in this package."""

import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ._model.bridge import PROGRAM


def _make_links(prefix: Path, links: dict[str, str]) -> None:
    for name, target in links.items():
        if not (prefix / name).is_symlink():
            with suppress(FileExistsError):
                (prefix / name).symlink_to(target)


def _writable_copy(prefix: Path, name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wavecheck"
    if not (cache / name).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            shutil.copytree(prefix, f"{scratch}/copy", symlinks=True, copy_function=shutil.copy)
            for folder, _, _ in os.walk(scratch):
                os.chmod(folder, 0o755)
            with suppress(OSError):  # another process was first
                os.rename(f"{scratch}/copy", cache / name)
    return cache / name


def _complete(prefix: Path) -> Path:
    """A wheel cannot hold symbolic links, and copies would let a process load two HIP runtimes."""
    manifest = prefix / "wheel.json"
    if not manifest.exists():
        return prefix
    facts = json.loads(manifest.read_text())
    try:
        _make_links(prefix, facts["links"])
    except OSError:
        prefix = _writable_copy(prefix, f"wheel-{facts['digest']}")
        _make_links(prefix, facts["links"])
    return prefix


def main() -> None:
    try:
        program = _complete(PROGRAM.parents[1]) / "bin/wavecheck"
        for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.environ.setdefault("WAVECHECK_PYTHON", sys.executable)  # for `fuzz`
        os.execv(program, ["wavecheck", *sys.argv[1:]])
    except OSError as error:
        print(f"wavecheck: error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
