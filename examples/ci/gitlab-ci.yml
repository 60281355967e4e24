# Add this to .gitlab-ci.yml. Set COLDSTART_ARCHIVE, a CI/CD variable, to where you keep the archive of `make dist`.
start-up:
  image: maven:3-eclipse-temurin-21
  # If the job that runs your tests has `rules`, give this one the same, so that both are in one pipeline.
  # A rule for merge requests on this job alone makes a second pipeline, and "Pipelines must succeed" then asks only that one.
  variables:
    GIT_DEPTH: 0
  before_script:
    - curl --fail --location "$COLDSTART_ARCHIVE" | tar -xz --strip-components 1 -C /usr/local/bin --wildcards '*/coldstart'
  script:
    - git fetch origin "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
    - >-
      coldstart check --against FETCH_HEAD --build 'mvn --batch-mode package -DskipTests'
      -o - -o coldstart-report.html -o coldstart-junit.xml
  artifacts:
    when: always
    # The page shows bean and class names.
    access: developer
    expose_as: Start-up report
    paths:
      - coldstart-report.html
    reports:
      junit: coldstart-junit.xml
