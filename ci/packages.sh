# shellcheck shell=bash
# Sourced by the scripts that need Debian packages.

is_installed() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ ^installed ]]
}

is_debian() {
  grep -qsx 'ID=debian' /etc/os-release
}

# require_packages PACKAGE[=PROGRAM]...
# On Debian, installs those that are missing. Elsewhere it names them and goes on, since ROCm or
# the distribution may supply them under other names; CMake stops at a library that it cannot find.
require_packages() {
  local entry missing=()
  for entry in "$@"; do
    if [[ $entry == *=* ]] && ! is_debian; then
      command -v "${entry#*=}" >/dev/null || missing+=("${entry%=*}")
    elif command -v dpkg-query >/dev/null; then
      is_installed "${entry%=*}" || missing+=("${entry%=*}")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  if ! is_debian; then
    echo "missing, by their names in Debian 12: ${missing[*]}" >&2
    return 0
  fi
  local as_root=()
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "installing ${missing[*]}"
  # One unreachable third-party source fails the update, but need not fail the install.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}
