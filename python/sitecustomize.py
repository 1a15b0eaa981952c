"""`wavecheck run` puts this folder on PYTHONPATH, so each Python child runs this as it starts."""

import os
import sys
from importlib.machinery import PathFinder

# A run may start a Python that is too old to read the package, such as the system's.
if sys.version_info >= (3, 10):  # noqa: UP036
    import wavecheck._startup

    wavecheck._startup.install()


def _run_hidden_sitecustomize() -> None:
    """Python imports only the first module of this name, and the user may have one too."""
    for folder in sys.path:
        spec = PathFinder.find_spec(__name__, [folder])
        if spec is None or spec.loader is None or spec.origin is None:
            continue
        # Nested runs may have put several copies of this file on the path.
        if not os.path.exists(f"{folder}/wavecheck/_startup.py"):
            from importlib.util import module_from_spec

            sys.modules[__name__] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            return


_run_hidden_sitecustomize()
