# shellcheck shell=bash
# Sourced by the tests here. They start in an empty folder, and $root is the checkout.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=properties/support/python.sh
source "$root/properties/support/python.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# expect STATUS TEXT COMMAND...: the command ends with that status, and prints that text.
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] ||
    fail "$output" "expected status $1 and '$2', and got status $status from: ${*:3}"
}

# copy_example NAME FOLDER
copy_example() {
  cp -r "$root/examples/$1" "$2"
  rm -rf "$2/build"
}
