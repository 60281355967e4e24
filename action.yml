name: coldstart
description: Fails a pull request that makes the start-up slower, and says which steps did it
branding:
  icon: clock
  color: blue

inputs:
  mode:
    description: >-
      `against` builds the merge base too, and holds the change against it. `check` holds the build against the committed
      baseline. `compare` times the merge base and the change in many pairs. `install` only puts coldstart on the PATH.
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
    description: More flags for coldstart, one on each line, such as `--fail-on=work,new-cycle`
    default: ""
  base:
    description: For `against` and `compare`, the branch or commit to find the merge base with; by default the pull request's base, else the parent commit
    default: ""
  working-directory:
    description: Where to build and to run
    default: .
  artifact-name:
    description: >-
      The artifact that keeps the page and the JUnit file, or nothing for none. It shows bean and class names. By default
      `coldstart-report`, and in a matrix `coldstart-report-JOB-INDEX`. A name that is taken gets a suffix.
    default: ${{ strategy.job-total > 1 && format('coldstart-report-{0}-{1}', github.job, strategy.job-index) || 'coldstart-report' }}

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
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/coldstart-install
        key: coldstart-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: steps.source.outputs.key != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" install
    # At once: `actions/cache` saves at the end of the job, and not if the gate has failed.
    - if: steps.source.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/coldstart-install
        key: ${{ steps.cache.outputs.cache-primary-key }}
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
      id: upload
      uses: actions/upload-artifact@v4
      continue-on-error: true
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.measure.outputs.reports }}
        if-no-files-found: ignore
    # A name can be used once in a run, and another job or step may have had this one.
    - if: ${{ !cancelled() && steps.upload.outcome == 'failure' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}-${{ steps.measure.outputs.suffix }}
        path: ${{ steps.measure.outputs.reports }}
        if-no-files-found: ignore
