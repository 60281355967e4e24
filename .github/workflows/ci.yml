name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # Debian, for its Chromium, and root, so that `make test` installs what it lacks.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          git config --global --add safe.directory "$PWD"
          rustup component add clippy rustfmt
          scripts/need javac:default-jdk mvn:maven
          # Not .ci/run, which allows no skip: other people's samples are not in the repository.
          make ci
