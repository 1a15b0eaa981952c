name: Kernels

on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      # The repository's variable WAVECHECK_DEB is the URL of a package from wavecheck's ci/package.
      - name: Install wavecheck
        env:
          WAVECHECK_DEB: ${{ vars.WAVECHECK_DEB }}
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates curl
          curl --fail --location --output /tmp/wavecheck.deb "$WAVECHECK_DEB"
          apt-get install --yes --no-install-recommends /tmp/wavecheck.deb \
            cmake g++ libgtest-dev librapidcheck-dev ninja-build
      - name: Build
        run: cmake -S . -B build -G Ninja && cmake --build build
      - name: Test
        run: ctest --test-dir build --parallel "$(nproc)" --output-on-failure --output-junit tests.xml
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: tests
          path: build/tests.xml
