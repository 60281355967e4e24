//! The action and the example workflows. Their scripts run here as a runner would run them.

use yaml_rust2::{Yaml, YamlLoader};

use crate::junit::cases;
use crate::support::java::{ACTIONLINT, tool};
use crate::support::report::{list, validated};
use crate::support::{Folder, Ran, assert_contains, finish, in_project};

const WORKFLOWS: [&str; 4] = [
    "examples/ci/pull-request.yml",
    "examples/ci/nightly.yml",
    ".github/workflows/ci.yml",
    ".github/workflows/release.yml",
];

fn text_of(file: &str) -> String {
    std::fs::read_to_string(in_project(file)).unwrap()
}

pub fn yaml(file: &str) -> Yaml {
    YamlLoader::load_from_str(&text_of(file)).unwrap().remove(0)
}

fn pairs(map: &Yaml) -> impl Iterator<Item = (&str, &str)> {
    map.as_hash()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str().unwrap(), value.as_str().unwrap()))
}

/// A repository in `repo`, whose service is built by a copy, and a runner's variables.
pub fn runner() -> Folder {
    let mut folder = Folder::new();
    for (name, path) in [
        ("RUNNER_TEMP", "temp"),
        ("XDG_CACHE_HOME", "cache"),
        ("GITHUB_OUTPUT", "outputs"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ] {
        let path = folder.path(path);
        folder = folder.with(name, path.to_str().unwrap());
    }
    let folder = folder
        .with("GITHUB_ACTION_PATH", &in_project(""))
        .with("GITHUB_BASE_REF", "main")
        .with("GITHUB_SHA", "abc");
    let folder = folder.with("GIT_CONFIG_GLOBAL", "/dev/null").with("COLDSTART_MAX_BLOCKED", "1s");
    folder.write("temp/x", "").write("repo/my service/source.sh", "true");
    folder.write("repo/my service/coldstart.toml", "command = 'sh built.sh'\nruns = 1");
    let script = "git init -q --bare -b main origin; cd repo; git init -q -b main; git remote add origin ../origin
                  git config user.name a; git config user.email a@invalid; git add .; git commit -qm first; git push -q origin main";
    folder.sh(script).exits(0);
    folder
}

/// The step that measures, with its expressions filled in from these inputs and the defaults.
pub fn action(folder: &Folder, given: &[(&str, &str)]) -> Ran {
    let action = yaml("action.yml");
    let fill = |expression: &str| {
        let name = expression.strip_prefix("${{ inputs.").unwrap().strip_suffix(" }}").unwrap();
        let value = given.iter().find(|(input, _)| *input == name).map(|(_, value)| *value);
        value.or(action["inputs"][name]["default"].as_str()).unwrap().to_owned()
    };
    let step = action["runs"]["steps"]
        .as_vec()
        .unwrap()
        .iter()
        .find(|it| it["id"].as_str() == Some("measure"))
        .unwrap();
    let mut command =
        folder.write("summary", "").write("outputs", "").shell(step["run"].as_str().unwrap());
    command.envs(pairs(&step["env"]).map(|(name, expression)| (name, fill(expression))));
    finish(
        command
            .current_dir(
                folder.path("repo").join(fill(step["working-directory"].as_str().unwrap())),
            )
            .spawn()
            .unwrap(),
    )
}

fn kept(folder: &Folder, name: &str) -> String {
    folder.read(&format!(
        "{}/{name}",
        folder.read("outputs").split_once("reports=").unwrap().1.trim()
    ))
}

const SERVICE: [(&str, &str); 2] =
    [("working-directory", "my service"), ("build", "\n  cp source.sh 'built.sh'\r\n")];

#[test]
#[ignore = "needs a planted wait"]
fn the_action_checks_and_keeps_its_reports_when_the_gate_fails() {
    let folder = runner();
    action(&folder, &SERVICE).exits(2).prints(&["there is no baseline"]);
    assert_contains(&folder.read("summary"), &["could not measure"]);
    folder.coldstart_in("repo/my service", &["baseline"]).exits(0);
    action(&folder, &SERVICE).exits(0).prints(&["PASS"]);

    folder.write("repo/my service/source.sh", "sleep 3");
    action(&folder, &SERVICE).exits(1);
    assert!(
        folder.read("summary").starts_with("**FAIL")
            && folder.read("outputs").contains("exit-code=1\n")
    );
    assert!(kept(&folder, "report.html").starts_with("<!doctype html>"));
    assert_eq!(cases(&kept(&folder, "junit.xml"))[0][2], "failure");
}

#[test]
#[ignore = "needs a planted wait"]
fn the_action_compares_with_the_merge_base_and_not_with_the_tip() {
    let folder = runner();
    let script = "cd repo; git checkout -qb change; echo 'sleep 0.4' > 'my service/source.sh'; git commit -qam slower
                  git checkout -q main; echo false > 'my service/source.sh'; git commit -qam broken; git push -q origin main
                  git checkout -q change";
    folder.sh(script).exits(0);
    action(
        &folder,
        &[&SERVICE[..], &[("mode", "compare"), ("args", "--runs=9\n--warmup\n0")]].concat(),
    )
    .exits(1);
    assert_eq!(validated(&kept(&folder, "report.json"), "compare")["verdict"], "slower");
    assert_eq!(folder.sh("git -C repo worktree list").stdout.lines().count(), 1);
    action(&folder, &[("mode", "compare"), ("base", "--all")]).exits(2).says(&["fetch-depth: 0"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn the_example_workflow_builds_both_sides_and_gates_with_no_baseline() {
    let folder = runner();
    let steps = &yaml("examples/ci/pull-request.yml")["jobs"]["check"]["steps"];
    let mode = steps.as_vec().unwrap().last().unwrap()["with"]["mode"].as_str().unwrap();
    let inputs = [&SERVICE[..], &[("mode", mode)]].concat();
    action(&folder, &inputs).exits(0).prints(&["merge base with origin/main"]);
    folder.write("repo/my service/source.sh", "sleep 3");
    action(&folder, &inputs).exits(1).prints(&["Using the build of"]);
    assert!(
        folder.read("summary").starts_with("**FAIL") && !folder.has("repo/my service/built.sh")
    );
}

#[test]
fn no_value_of_a_workflow_is_read_as_code() {
    let folder = runner();
    let code = format!("$(touch {0}) `touch {0}` \"; touch {0}; \"", folder.path("ran").display());
    for (mode, input) in [
        ("check", "mode"),
        ("check", "command"),
        ("check", "target"),
        ("check", "args"),
        ("check", "build"),
        ("compare", "base"),
        ("against", "base"),
        ("against", "build"),
    ] {
        let command = if mode == "against" { "true" } else { "" };
        assert_ne!(
            action(&folder, &[(input, &code), ("mode", mode), ("command", command)]).code,
            0
        );
        assert!(!folder.has("ran"), "{input}");
    }
    action(&folder, &[("command", "touch '$HOME; x'"), ("args", "--budget=1m")]).exits(0);
    assert!(folder.has("repo/$HOME; x"));

    fn scripts(node: &Yaml) -> Vec<&str> {
        let children = node
            .as_vec()
            .into_iter()
            .flatten()
            .chain(node.as_hash().into_iter().flat_map(|it| it.values()));
        children.flat_map(scripts).chain(node["run"].as_str()).collect()
    }
    for file in WORKFLOWS.into_iter().chain(["action.yml"]) {
        assert!(scripts(&yaml(file)).iter().all(|script| !script.contains("${{")), "{file}");
    }
}

#[test]
fn the_action_builds_coldstart_only_where_there_is_none() {
    let folder = runner().with("GITHUB_PATH", "/dev/null");
    let install = in_project("action/install.sh");
    folder.write("outputs", "").sh(&format!("'{install}' key")).exits(0);
    assert_eq!(folder.read("outputs"), "");
    folder.sh(&format!("PATH=/usr/bin:/bin '{install}' key")).exits(0);
    assert_eq!(folder.read("outputs").len(), "key=\n".len() + 40);
}

#[test]
fn the_nightly_history_grows_beside_a_protected_main() {
    let folder = runner();
    folder
        .write_script("origin/hooks/update", "[ $1 != refs/heads/main ]")
        .write_script("bin/mvn", "true");
    let job = &yaml("examples/ci/nightly.yml")["jobs"]["history"];
    for night in ["first", "second"] {
        folder.sh(&format!("git clone -q --depth 1 file://$PWD/origin {night}")).exits(0);
        folder.write(&format!("{night}/coldstart.toml"), "command = 'true'\nruns = 1");
        for script in job["steps"].as_vec().unwrap().iter().filter_map(|step| step["run"].as_str())
        {
            let mut step = folder.shell(script);
            finish(step.envs(pairs(&job["env"])).current_dir(folder.path(night)).spawn().unwrap())
                .exits(0);
        }
    }
    let history =
        folder.sh("git -C origin show coldstart-history:history.json").exits(0).valid("baseline");
    assert_eq!(list(&history["trendHistory"]).len(), 2);
    assert!(folder.read("summary").contains("Latest: steady") && folder.has("second/trend.html"));
}

#[test]
fn the_gitlab_job_writes_the_artifacts_that_it_names() {
    let job = &yaml("examples/ci/gitlab-ci.yml")["start-up"];
    let folder = runner().with("CI_DEFAULT_BRANCH", "main");
    folder.write_script("bin/mvn", "cp source.sh built.sh");
    for script in job["script"].as_vec().unwrap() {
        folder.sh(&format!("cd 'repo/my service'; {}", script.as_str().unwrap())).exits(0);
    }
    let kept = |name: &Yaml| format!("repo/my service/{}", name.as_str().unwrap());
    assert!(folder.has(&kept(&job["artifacts"]["paths"][0])));
    assert_eq!(cases(&folder.read(&kept(&job["artifacts"]["reports"]["junit"]))).len(), 1);
}

/// With the action as a local one, so that its inputs are checked too.
#[test]
#[ignore = "needs a fetched tool"]
fn the_workflows_pass_actionlint() {
    let (folder, Some(actionlint)) = (Folder::new(), tool("actionlint", ACTIONLINT)) else {
        return;
    };
    folder.write("coldstart/action.yml", text_of("action.yml")).sh("git init -q").exits(0);
    for (number, file) in WORKFLOWS.into_iter().enumerate() {
        folder.write(
            &format!(".github/workflows/{number}.yml"),
            text_of(file).replace("OWNER/coldstart@main", "./coldstart"),
        );
    }
    finish(folder.program(&actionlint).spawn().unwrap()).exits(0);
}
