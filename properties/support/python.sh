# shellcheck shell=bash
# Sourced by the tests that run $WAVECHECK_TRITON_PYTHON, so that they can under a sanitizer too.
if [[ -n ${SANITIZER_RUNTIME:-} && -n ${WAVECHECK_TRITON_PYTHON:-} ]]; then
  export PLAIN_PYTHON=$WAVECHECK_TRITON_PYTHON
  WAVECHECK_TRITON_PYTHON=$(realpath "$(dirname "${BASH_SOURCE[0]}")/sanitized/python")
fi
