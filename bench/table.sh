# shellcheck shell=bash
# Sourced by the benchmarks.

# table TITLE HEADING HEADING: reads rows of a name and two times in seconds, and prints them with
# their ratios, and the mean of several.
table() {
  awk -v title="$1" -v top="$2" -v bottom="$3" '
    BEGIN { printf "\n%-28s %14s %14s %9s\n", title, top, bottom, "ratio" }
    {
      printf "  %-26s %11.2f ms %11.2f ms %9.2f\n", $1, 1000 * $2, 1000 * $3, $2 / $3
      logs += log($2 / $3)
    }
    END { if (NR > 1) printf "  %-56s %9.2f\n", "geometric mean", exp(logs / NR) }'
}
