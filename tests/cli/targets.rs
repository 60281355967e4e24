//! Several services in one `coldstart.toml`.

use serde_json::Value;

use crate::support::report::{find, list, texts, validated};
use crate::support::{Folder, Ran, await_stderr, finish, signal};

const CONFIG: &str = r#"
command = "sh start.sh"
cwd = "services/{target}"
runs = 1
fail-on = "startup-time"

[targets.orders]
runs = 2

[targets.billing]

[targets.search]
"#;

fn repository() -> Folder {
    let folder = Folder::new();
    folder.write("coldstart.toml", CONFIG);
    for name in ["orders", "billing", "search"] {
        folder.write(&format!("services/{name}/start.sh"), "echo >> starts");
    }
    folder
}

/// Each target's own result must fit its own schema.
#[track_caller]
fn summary(ran: &Ran) -> Value {
    let summary = ran.valid("targets");
    for result in
        list(&summary["targets"]).iter().map(|it| &it["result"]).filter(|it| !it.is_null())
    {
        validated(&result.to_string(), result["kind"].as_str().unwrap());
    }
    summary
}

fn exit_codes(summary: &Value) -> Vec<i64> {
    list(&summary["targets"]).iter().map(|target| target["exitCode"].as_i64().unwrap()).collect()
}

#[test]
#[ignore = "needs a planted wait"]
fn a_bare_command_takes_all_and_one_that_fails_does_not_stop_the_rest() {
    let folder = repository();
    let written = summary(&folder.json("baseline").exits(0));
    assert_eq!(texts(&written["targets"], "name"), ["orders", "billing", "search"]);
    assert_eq!(
        (folder.read("services/orders/starts").len(), folder.read("services/search/starts").len()),
        (2, 1)
    );
    folder.coldstart(&["check"]).exits(0).prints(&["PASS: 3 targets"]);
    assert_eq!(exit_codes(&summary(&folder.json("trend").exits(0))), [0, 0, 0]);

    folder
        .write("services/orders/start.sh", "echo no database; exit 1")
        .write("services/search/start.sh", "sleep 3");
    std::fs::remove_file(folder.path("coldstart-baseline.billing.json")).unwrap();
    let ran = folder
        .json("check -o - -o all.md -o all.html -o {target}.html --status-file={target}.status")
        .exits(3);
    let checked = summary(&ran);
    assert_eq!((exit_codes(&checked), &checked["passed"]), (vec![3, 2, 1], &false.into()));
    assert!(checked["targets"][1]["error"].as_str().unwrap().starts_with("there is no baseline"));
    crate::support::assert_contains(
        &folder.read("all.md"),
        &[
            "FAIL: 3 of 3 targets",
            "NOT READY",
            "FAIL startup-time",
            "### search",
            "no database",
            "coldstart baseline --target search",
        ],
    );
    assert_eq!(folder.read("search.status"), "FAIL:startup-time\n");
    assert!(
        folder.has("orders.html") && !folder.has("billing.html") && !folder.has("orders.status")
    );
    assert!(folder.read("all.html").contains("href=\"#targets\""));

    folder.json("check --status-file={target}.status --runs=0").exits(2);
    assert!(!folder.has("search.status"));
}

#[test]
fn one_target_is_a_plain_run_with_files_of_its_own() {
    let folder = repository();
    let report = folder.json("run --target=Orders").exits(0).report();
    assert_eq!(list(&report["runs"]).len(), 2);
    assert!(folder.has("coldstart.orders.json") && !folder.has("services/billing/starts"));
    assert_eq!(folder.json("show --target=orders").exits(0).report()["totalNs"], report["totalNs"]);
    folder.json("show").exits(2).says(&["--target: orders, billing, search"]);
    folder.json("tune").exits(2).says(&["takes one target"]);
    folder.json("check --target=billing").exits(2).says(&["`coldstart baseline --target billing`"]);
    folder
        .json("run --target=order")
        .exits(2)
        .says(&["no target `order`", "orders, billing, search"]);

    let some = summary(
        &folder.with("COLDSTART_RUNS", "3").json("run --target=search,orders,search").exits(0),
    );
    assert_eq!(texts(&some["targets"], "name"), ["search", "orders"]);
    assert_eq!(list(&find(&some["targets"], "name", "orders")["result"]["runs"]).len(), 3);
}

#[test]
fn a_command_of_ones_own_is_no_target() {
    let folder = repository();
    folder.run_script(&[], "touch here").exits(0).report();
    assert!(folder.has("here") && folder.has("coldstart.json"));
}

#[test]
fn a_targets_readiness_replaces_the_shared_one() {
    let folder = Folder::new();
    folder.write("coldstart.toml", "command = 'true'\nready-log = 'never'\n[Target.a]\nReadyExit = true\n[Target.b]\nruns = 0\n");
    let ran = folder.json("run").exits(2).says(&["b: coldstart.toml, line 6: runs"]);
    assert_eq!(exit_codes(&summary(&ran)), [0, 2]);
}

#[test]
fn from_a_subdirectory_the_baseline_is_the_same() {
    let folder = repository();
    folder
        .coldstart_in("services/orders", &["baseline", "--target=orders"])
        .exits(0)
        .prints(&["../../coldstart-baseline.orders.json"]);
    folder.coldstart(&["check", "--target=orders"]).exits(0);

    let folder = Folder::new();
    folder.write("coldstart.toml", "command = 'true'\nruns = 1").coldstart(&["baseline"]).exits(0);
    folder.coldstart_in("deep/er", &["check"]).exits(0);
    folder.coldstart_in("deep", &["trend"]).exits(0);
}

#[test]
fn targets_never_share_a_file_and_the_summary_replaces_none() {
    let folder = repository();
    folder
        .json("baseline --baseline=one.json")
        .exits(2)
        .says(&["orders and billing would share one.json", "{target}"]);
    folder.json("run --keep-running").exits(2).says(&["--target"]);
    folder.coldstart(&["run", "-o", "all.csv"]).exits(2).says(&["several targets"]);
    assert!(!folder.has("services/orders/starts"));

    folder.json("baseline").exits(0);
    let before = folder.read("coldstart-baseline.billing.json");
    folder.json("check -o coldstart-baseline.billing.json").exits(2).says(&["would replace"]);
    assert_eq!(folder.read("coldstart-baseline.billing.json"), before);
}

#[test]
fn a_wrong_target_is_named_with_its_line() {
    for (config, words) in [
        ("[targets.a]\n\ncomand = 'x'", &["line 3", "`comand`", "`command`"][..]),
        (
            "baseline = 'b.json'\n[targets.a]\n[targets.b]",
            &["line 1", "a and b would share one baseline"],
        ),
        ("[targets.'../a']", &["line 1", "only letters"]),
        ("[targets.a]\n[targets.A]", &["line 2", "twice"]),
        ("[[targets]]\nname = 'a'", &["[targets.orders]"]),
        ("[check]\nruns = 1", &["line 1", "[targets.NAME]"]),
    ] {
        Folder::new().write("coldstart.toml", config).coldstart(&["check"]).exits(2).says(words);
    }
}

#[test]
fn ctrl_c_ends_them_all_and_still_gives_the_summary() {
    let folder = repository();
    folder.write("services/billing/start.sh", "echo under way; sleep 600");
    let mut child = folder.command(&["run", "--format=json", "--show-output"]).spawn().unwrap();
    await_stderr(&mut child, "under way");
    signal(child.id(), "INT");
    assert_eq!(exit_codes(&summary(&finish(child).exits(130))), [0, 130, 130]);
    assert!(!folder.has("services/search/starts"));
}

#[test]
fn compare_finds_each_target_in_the_other_checkout() {
    let folder = repository();
    folder.write("main/services/orders/start.sh", "echo >> starts");
    let compared =
        summary(&folder.json("compare --cwd-a=main --warmup=0 --target=orders,search").exits(2));
    assert_eq!(exit_codes(&compared), [0, 2]);
    assert_eq!(
        (
            folder.read("main/services/orders/starts").len(),
            folder.read("services/orders/starts").len()
        ),
        (2, 2)
    );
    folder.json("compare --target=orders").exits(2).says(&["nothing to compare"]);
    folder
        .json("compare --target=orders --cwd-a=main --cwd=/")
        .exits(2)
        .says(&["the same program"]);
}
