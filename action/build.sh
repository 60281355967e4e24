#!/usr/bin/env bash
# Runs each line of its argument as a command, without a shell: xargs splits at spaces outside quotes, and expands nothing.
set -euo pipefail

while IFS= read -r line; do
  [ -z "$line" ] || printf '%s\n' "$line" | xargs env --
done <<<"$1"
