"""wavecheck tests AMD GPU kernels without a GPU. See `wavecheck.triton`.

PYTEST_DONT_REWRITE: under `wavecheck run` this package is imported before pytest is.
"""
