# Copy this to .github/workflows/. OWNER/coldstart stands for where you keep coldstart's source.
name: Start-up
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # A pull request can read the cache of main, but not that of another pull request. This spares each the build of coldstart.
  cache:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/coldstart@main
        with:
          mode: install

  # Against the merge base, on the same runner. It needs no baseline.
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
          cache: maven
      # This spares the pull request's later pushes the build of the base.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/coldstart-builds
          key: coldstart-base-${{ github.event.pull_request.base.sha }}
      - uses: OWNER/coldstart@main
        with:
          mode: against
          build: mvn --batch-mode package -DskipTests
