name: coldstart
description: Fails a pull request that makes the start-up slower, and says which steps did it
branding:
  icon: clock
  color: blue

inputs:
  mode:
    description: >-
      `check` holds the build against the committed baseline. `compare` builds the merge base too, and starts both turn
      about. `install` only puts coldstart on the PATH.
    default: check
  build:
    description: The commands that build the application, one on each line. Each is split into words, and runs without a shell.
    default: ""
  command:
    description: The command that starts the application, in place of the one in coldstart.toml
    default: ""
  target:
    description: The targets of coldstart.toml to take, with commas between them; by default all
    default: ""
  args:
    description: More flags for coldstart, one on each line, such as `--runs=7`
    default: ""
  base:
    description: For `compare`, the branch or commit to find the merge base with; by default the pull request's base, else the parent commit
    default: ""
  working-directory:
    description: Where to build and to run
    default: .
  artifact-name:
    description: The artifact that keeps the page and the JUnit file, or nothing for none. It shows bean and class names.
    default: coldstart-report

outputs:
  exit-code:
    description: The exit code of coldstart
    value: ${{ steps.measure.outputs.exit-code }}
  reports:
    description: The folder with report.html, report.md, report.json and junit.xml
    value: ${{ steps.measure.outputs.reports }}

# Every value reaches a script as a variable, so the shell never reads one as code.
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" key
    - if: steps.source.outputs.key != ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/coldstart-install
        key: coldstart-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: steps.source.outputs.key != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" install
    - id: measure
      if: inputs.mode != 'install'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
      run: bash "$GITHUB_ACTION_PATH/action/measure.sh"
    - if: ${{ !cancelled() && inputs.artifact-name != '' && steps.measure.outputs.reports != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.measure.outputs.reports }}
        if-no-files-found: ignore
