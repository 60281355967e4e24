#!/usr/bin/env bash
# Builds, runs `coldstart check` or `coldstart compare`, and writes the job summary.
set -euo pipefail

fail() {
  echo "coldstart: $1" >&2
  exit 2
}

# Without their ends, and without those that are blank.
lines_of() {
  printf '%s\n' "$1" | sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d'
}

build() {
  bash "$GITHUB_ACTION_PATH/action/build.sh" "$BUILD_LINES" || fail "the build failed in $PWD"
}

check_out_merge_base() {
  local commit
  commit=$(git merge-base --end-of-options HEAD "${base:-HEAD^}") ||
    fail "there is no merge base with ${base:-the parent commit}. Check out with \`fetch-depth: 0\`."
  git worktree add --quiet --detach "$1" "$commit"
  [ ! -f "$1/.gitmodules" ] || git -C "$1" submodule --quiet update --init --recursive
}

BUILD_LINES=$(lines_of "$INPUT_BUILD")
base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
reports=$(mktemp -d "$RUNNER_TEMP/coldstart-XXXXXX")
flags=(-o - -o "$reports/report.md" -o "$reports/report.html" -o "$reports/report.json" -o "$reports/junit.xml")
while IFS= read -r flag; do
  flags+=("$flag")
done < <(lines_of "$INPUT_ARGS")
[ -z "$INPUT_COMMAND" ] || export COLDSTART_COMMAND=$INPUT_COMMAND
[ -z "$INPUT_TARGET" ] || export COLDSTART_TARGET=$INPUT_TARGET

verb=$INPUT_MODE
case $INPUT_MODE in
  against)
    verb=check
    flags=("--against=${base:-HEAD^}" "${flags[@]}")
    export BUILD_LINES
    # The shell that coldstart starts expands these, and takes their values as words.
    # shellcheck disable=SC2016
    [ -z "$BUILD_LINES" ] || flags=('--build=bash "$GITHUB_ACTION_PATH/action/build.sh" "$BUILD_LINES"' "${flags[@]}")
    ;;
  check) build ;;
  compare)
    checkout=$reports.base
    check_out_merge_base "$checkout"
    trap 'git worktree remove --force "$checkout"' EXIT
    other=$checkout/$(git rev-parse --show-prefix)
    [ -d "$other" ] || fail "the merge base has no folder $(git rev-parse --show-prefix)"
    (cd "$other" && build)
    flags=(--cwd-a "$other" "${flags[@]}")
    build
    ;;
  *) fail "the mode is against, check, compare or install" ;;
esac

# A report quotes the application's output, which the runner must not take for commands of its own.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
code=0
coldstart "$verb" "${flags[@]}" 2>&1 || code=$?
echo "::$token::"

if [ -f "$reports/report.md" ]; then
  cat "$reports/report.md"
else
  echo "**coldstart could not measure** (exit code $code). The step's log says why."
fi >>"$GITHUB_STEP_SUMMARY"
printf 'exit-code=%s\nsuffix=%s\nreports=%s\n' "$code" "${reports##*-}" "$reports" >>"$GITHUB_OUTPUT"
exit "$code"
