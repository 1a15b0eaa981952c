# A GitHub Actions workflow: copy it to .github/workflows. It takes wavecheck from a submodule in
# extern/wavecheck; `uses: OWNER/wavecheck@REVISION` does as well.
name: GPU kernels

on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: |
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install 'triton==3.6.*' pytest
      - uses: ./extern/wavecheck
        with:
          arch: gfx942 gfx1201
          run: pytest --wavecheck-cheapest 2 --wavecheck-budget 60
