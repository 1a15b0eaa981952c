# A GitHub Actions workflow: copy it to .github/workflows. Each night it fuzzes every family on
# every target, in shards that share one seed.
name: Nightly fuzz

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: ci/fuzz 120 --seed "${{ github.run_number }}" --shard "${{ matrix.shard }}/4"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: failures-${{ matrix.shard }}
          path: build/fuzzed
