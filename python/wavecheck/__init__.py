"""wavecheck tests AMD GPU kernels without a GPU. See `wavecheck.triton`."""
