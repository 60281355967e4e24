# Copy this to .github/workflows/. OWNER/coldstart stands for where you keep coldstart's source.
name: Start-up
on: pull_request

permissions:
  contents: read

jobs:
  # Against the committed baseline: a coarse gate on the time, and exact ones on the structure.
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
          cache: maven
      - uses: OWNER/coldstart@main
        with:
          build: mvn --batch-mode package -DskipTests

  # Against the merge base, on the same runner: it sees a few percent, and needs no baseline.
  compare:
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
      - uses: OWNER/coldstart@main
        with:
          mode: compare
          build: mvn --batch-mode package -DskipTests
          args: |
            --max-pairs=20
            --max-time=15m
          artifact-name: coldstart-comparison
