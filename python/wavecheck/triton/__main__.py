"""Runs a script or a module with all its Triton kernels on the model."""

import argparse
import os
import runpy
import sys
import traceback
from contextlib import ExitStack
from pathlib import Path

import triton

from . import KernelError, on_model

FINDINGS_STATUS = 66


def run(program: str, is_module: bool) -> None:
    if is_module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        # Triton's line tables name the wrong file if its path is relative.
        path = Path(program).absolute()
        sys.path[0] = str(path.resolve().parent)
        runpy.run_path(str(path), run_name="__main__")


def report(error: KernelError) -> None:
    """In place of a traceback through Triton: the program's own lines that led to the launch."""
    libraries = ("<", f"{Path(__file__).parents[1]}/", f"{Path(triton.__file__).parent}/")
    for frame in traceback.extract_tb(error.__traceback__):
        if not frame.filename.startswith(libraries) and frame.filename != runpy.__file__:
            place = f"{frame.filename.removeprefix(f'{Path.cwd()}/')}:{frame.lineno}"
            print(f"{place}: note: a launch failed here", file=sys.stderr)
    # `wavecheck run` prints the findings itself.
    if not (error.findings and os.environ.get("WAVECHECK_SPOOL")):
        print(error, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m wavecheck.triton",
        description=__doc__,
        epilog="Example: wavecheck run --arch gfx950 -- python -m wavecheck.triton -m pytest tests",
    )
    parser.add_argument("--arch", help="the target (default: that of `wavecheck run`, or gfx942)")
    parser.add_argument("-m", dest="is_module", action="store_true", help="PROGRAM is a module")
    parser.add_argument("PROGRAM", help="a Python file")
    parser.add_argument("ARGS", nargs=argparse.REMAINDER, help="its arguments")
    options = parser.parse_args()
    if not options.is_module and not Path(options.PROGRAM).exists():
        parser.error(f"there is no file {options.PROGRAM}")

    sys.argv = [options.PROGRAM, *options.ARGS]
    with ExitStack() as stack:
        try:
            stack.enter_context(on_model(options.arch))
        except ValueError as error:
            parser.error(str(error))
        try:
            run(options.PROGRAM, options.is_module)
        except KernelError as error:
            report(error)
            sys.exit(FINDINGS_STATUS if error.findings else 1)


if __name__ == "__main__":
    main()
