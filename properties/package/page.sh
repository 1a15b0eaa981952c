# shellcheck shell=bash
# Does what a page of the manual says, in the working folder. Sourced after common.sh.

last_status=0

# check_command COMMAND SHOWN: the command prints what the page shows, in which "…" stands for any
# text. If the page shows nothing else, the command must succeed.
check_command() {
  local command=$1 shown=$2 printed pattern status=0
  if [[ $command == *python* && -z ${WAVECHECK_TRITON_PYTHON:-} ]]; then
    echo "skipped, since WAVECHECK_TRITON_PYTHON is not set: $command"
    return
  fi
  # Findings are printed while a program runs, so the order of the two streams varies. Pages show
  # standard error last. The first exit is for a page that asks for $?.
  printed=$(bash -c "(exit $last_status); $command" 2>"${work:?}/errors" </dev/null) || status=$?
  printed=$([[ -z $printed ]] || printf '%s\n' "$printed" && cat "$work/errors")
  last_status=$status
  pattern=$(printf %s "$shown" | sed 's/[][\\*?()]/\\&/g')
  pattern=${pattern//…$'\n'/*} pattern=${pattern/%$'\n'…/*} pattern=${pattern//…/*}
  # shellcheck disable=SC2053 # it is a pattern
  [[ $printed == $pattern && ($status == 0 || -n ${shown#…}) ]] ||
    fail "\$ $command" "$printed" "It ended with status $status, and the page shows:" "$shown"
}

# check_console BLOCK: each line that starts with "$ " is a command, and its output follows it.
check_console() {
  local rest=$'\n'$1 entry command shown
  while [[ -n $rest ]]; do
    rest=${rest#$'\n$ '} entry=${rest%%$'\n$ '*} rest=${rest#"$entry"}
    command=${entry%%$'\n'*} shown=${entry#"$command"}
    check_command "$command" "${shown#$'\n'}"
  done
}

# follow_page PAGE [FUNCTION]: runs the console blocks in order, and passes each other block to the
# function, after its language.
follow_page() {
  local other=${2:-true} line language='' block consoles=0
  while IFS= read -r line; do
    if [[ $line == '```'?* ]]; then
      language=${line#'```'} block=
    elif [[ $line != '```' ]]; then
      block+=$line$'\n'
    elif [[ $language == console ]]; then
      check_console "${block%$'\n'}"
      consoles=$((consoles + 1)) language=
    else
      "$other" "$language" "$block"
      language=
    fi
  done <"$1"
  ((consoles > 0)) || fail "$1 has no commands"
}
