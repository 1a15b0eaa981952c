name: wavecheck
description: Runs a command's AMD GPU kernels on wavecheck's model, and uploads the reports.

inputs:
  run:
    description: The command, in bash. Install Python, Triton and a CPU build of PyTorch first.
    required: true
  arch:
    description: The targets, separated by spaces.
    default: gfx942
  options:
    description: Further options of `wavecheck run`, separated by spaces.
    default: ""
  wheel:
    description: >-
      The path or URL of a wheel of wavecheck. Without it, this revision is built in a Debian
      container, and kept in the cache.
    default: ""
  artifact:
    description: The name under which the reports are uploaded. Each job of a matrix needs its own.
    default: wavecheck-reports

outputs:
  reports:
    description: The folder that holds findings.json, findings.sarif and findings.xml.
    value: ${{ steps.places.outputs.reports }}

runs:
  using: composite
  steps:
    - id: places
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        {
          echo "digest=${digest%% *}"
          echo "wheels=$RUNNER_TEMP/wavecheck-wheels"
          echo "reports=$(mktemp --directory --tmpdir="$RUNNER_TEMP")"
        } >>"$GITHUB_OUTPUT"

    - id: cached
      if: inputs.wheel == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.places.outputs.wheels }}
        key: wavecheck-${{ runner.arch }}-${{ steps.places.outputs.digest }}

    - name: Build wavecheck
      if: inputs.wheel == '' && steps.cached.outputs.cache-hit != 'true'
      shell: bash
      env:
        WHEELS: ${{ steps.places.outputs.wheels }}
      run: |
        mkdir -p "$WHEELS"
        docker run --rm --volume "$GITHUB_ACTION_PATH:/source:ro" --volume "$WHEELS:/wheels" debian:12 \
          bash -c 'cp -r /source /work && /work/ci/package && cp /work/build/packages/*.whl /wheels'

    # At once, since a job that has findings fails, and would save nothing at its end.
    - if: inputs.wheel == '' && steps.cached.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.places.outputs.wheels }}
        key: ${{ steps.cached.outputs.cache-primary-key }}

    - name: Install wavecheck
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
        WHEELS: ${{ steps.places.outputs.wheels }}
      run: |
        if [[ -z $WHEEL ]]; then WHEEL=$(find "$WHEELS" -name '*.whl'); fi
        python -m pip install "$WHEEL"

    - name: Run on the model
      shell: bash
      env:
        COMMAND: ${{ inputs.run }}
        TARGETS: ${{ inputs.arch }}
        OPTIONS: ${{ inputs.options }}
        REPORTS: ${{ steps.places.outputs.reports }}
      run: |
        read -r -a options <<<"${OPTIONS//$'\n'/ }"
        for target in $TARGETS; do options+=(--arch "$target"); done
        for format in json sarif xml; do options+=(--report "$REPORTS/findings.$format"); done
        python -m wavecheck run "${options[@]}" -- bash -e -o pipefail -c "$COMMAND"

    - if: always() && steps.places.outputs.reports != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.places.outputs.reports }}
