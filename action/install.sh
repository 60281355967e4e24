#!/usr/bin/env bash
# Builds coldstart from the action's own source, unless the runner has one.
# `key` names that source for the cache, and `install` builds it if the cache had nothing.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"
root=$RUNNER_TEMP/coldstart-install

if [ "$1" = key ]; then
  if ! command -v coldstart >/dev/null; then
    key=$(find Cargo.* askama.toml build.rs src probe remedies page/src -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
    echo "key=$key" >>"$GITHUB_OUTPUT"
  fi
else
  [ -d "$root/bin" ] || cargo install --locked --path . --root "$root" --target-dir "$RUNNER_TEMP/coldstart-build"
  echo "$root/bin" >>"$GITHUB_PATH"
fi
