//! `new-cycle`, `condition-changed` and `boundary-violation`.

use serde_json::{Value, json};

use crate::support::java::plain;
use crate::support::report::find;
use crate::support::{BASELINE, Folder, Ran, assert_contains, in_project};

const ALL: &str = "--fail-on=new-cycle,condition-changed,boundary-violation";
const MODULES: &str =
    "[modules]\nshop = 'com.example.small.shop'\nbilling = 'com.example.small.billing'";

#[track_caller]
fn assert_fails(ran: &Ran, gate: &str, texts: &[&str]) {
    let checked = ran.changes("check");
    let gate = find(&checked["gates"], "name", gate);
    assert_eq!((ran.code, &gate["passed"]), (1, &false.into()), "{gate}");
    assert_contains(gate["message"].as_str().unwrap(), texts);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_each_gate_trips_on_its_change_and_never_without_one() {
    let (folder, jar) = (Folder::quick(), plain());
    folder.write("coldstart.toml", MODULES);
    let on = |verb: &[&str], flags: &[&str]| {
        let java = [
            "--format=json",
            "--runs=1",
            "--",
            "java",
            "-Dsmall.bean=0",
            "-Dspring.main.allow-circular-references=true",
        ];
        folder.coldstart(&[verb, &java, flags, &["-jar", &jar]].concat())
    };
    // It injects billing's interface, whose implementation is internal.
    on(&["baseline"], &["-Dsmall.shop=polite"]).exits(0);
    let changes = ["-Dsmall.shop=prying", "-Dsmall.cycle=closed", "-Dspring.jmx.enabled=true"];
    let changed = on(&["check", ALL, "--save=changed.json"], &changes);
    assert_fails(&changed, "new-cycle", &["a new cycle of egg, hen"]);
    assert_fails(
        &changed,
        "condition-changed",
        &["JmxAutoConfiguration was notMatched, and is matched", "spring.jmx.enabled"],
    );
    assert_fails(
        &changed,
        "boundary-violation",
        &["audit (shop) needs ledger in com.example.small.billing.internal"],
    );
    assert!(!changed.stdout.contains("checkout (shop)"));
    let comment = folder.coldstart(&["check", ALL, "--format=markdown", "changed.json"]).exits(1);
    comment.prints(&[
        "A new cycle: egg, hen",
        "audit → ledger",
        "| Conditions | before | after |",
        "new beans",
    ]);

    folder.coldstart(&["baseline", "changed.json"]).exits(0);
    assert!(
        folder.read(BASELINE).lines().all(|line| line.len() < 1000)
            && folder.baseline()["reference"]["cycles"] == json!([["egg", "hen"]])
    );
    for _ in 0..3 {
        let unchanged = on(&["check", ALL], &changes)
            .exits(0)
            .prints(&["1 were in the baseline already"])
            .changes("check");
        let none = json!({"newEdges": [], "removedEdges": [], "newCycles": [], "removedCycles": [], "conditions": []});
        assert_eq!(unchanged["wiring"], none);
    }
}

/// A start with these event lines for its facts.
fn wired(facts: &[&str]) -> String {
    let start = [
        "process 0",
        "fact mainClass com.shop.Main",
        "fact spring.runAt 0",
        "begin 1 a",
        "end 1",
        "ready",
        "fact wiring written",
    ];
    start
        .iter()
        .chain(facts)
        .chain(&["done"])
        .zip(0..)
        .map(|(event, at)| format!("@coldstart/1 {at} 7 1 {event}\n"))
        .collect()
}

fn check(gate: &str, config: &str, before: &[&str], after: &[&str]) -> Ran {
    let folder = Folder::quick();
    folder
        .write("before", wired(before))
        .write("after", wired(after))
        .write("coldstart.toml", config);
    folder.coldstart(&["baseline", "before"]).exits(0);
    folder.json(&format!("check --fail-on={gate} after"))
}

#[test]
fn a_cycle_that_shrank_passes_and_one_that_grew_fails() {
    let two = ["bean a", "bean b", "bean c", "edge a b", "edge b a"];
    let three = [&two[..], &["edge b c", "edge c a"]].concat();
    check("new-cycle", "", &three, &two).exits(0);
    assert_fails(&check("new-cycle", "", &two, &three), "new-cycle", &["a, b, c"]);
    check("new-cycle", "", &two, &[&two[..], &["edge b c", "edge c a kind=lazy"]].concat())
        .exits(0);
    let generated =
        |number: u32| [format!("bean q#{number}"), format!("edge q#{number} q#{number}")];
    check(
        "new-cycle",
        "",
        &generated(1).each_ref().map(String::as_str),
        &generated(2).each_ref().map(String::as_str),
    )
    .exits(0);
}

#[test]
fn which_conditions_count() {
    let before = [
        "condition org.a.WebAutoConfiguration matched",
        "condition org.a.WebAutoConfiguration$Inner#m notMatched",
    ];
    let passes = |after: &[&str]| check("condition-changed", "", &before, after).code == 0;
    assert!(
        passes(&before.map(|line| line.replace("org.a", "org.b.c")).each_ref().map(String::as_str)),
        "only moved"
    );
    assert!(
        !passes(&["condition org.b.WebAutoConfiguration notMatched"]),
        "moved, and switched off"
    );
    assert!(!passes(&["condition org.a.WebAutoConfiguration$Inner#m matched"]));
    assert!(!passes(&[before[0], "condition org.a.MailAutoConfiguration matched"]));
    assert!(
        !passes(&[before[0], "condition org.b.WebAutoConfiguration matched"]),
        "a namesake is not a move"
    );
    assert!(passes(&[
        "condition org.a.MailAutoConfiguration notMatched",
        "condition com.shop.Feature matched"
    ]));
}

#[test]
fn the_longest_prefix_picks_the_module() {
    let config =
        "[modules]\nshop = 'com.shop'\n[modules.tax]\npackage = 'com.shop.tax'\napi = ['.', 'spi']";
    let beans = [
        "bean cart type=com.shop.taxi.Cart",
        "bean rates type=com.shop.tax.Rates",
        "bean rule type=com.shop.tax.spi.v1.Rule",
        "bean table type=com.shop.tax.db.Table",
    ];
    let with =
        |edges: &[&str]| check("boundary-violation", config, &beans, &[&beans, edges].concat());
    with(&["edge cart rates", "edge cart rule", "edge rates table"]).exits(0);
    assert_fails(&with(&["edge cart table"]), "boundary-violation", &["cart (shop) needs table"]);
    assert_fails(&with(&["edge table cart"]), "boundary-violation", &["table (tax) needs cart"]);
}

#[test]
fn a_gate_that_cannot_see_is_exit_2() {
    let beans = ["bean a type=com.shop.a.A"];
    for (gate, config, message) in [
        ("new-cycles", "", "new-cycle"),
        ("condition-changed", "", "the baseline has no report of conditions"),
        ("boundary-violation", "", "at least two modules"),
        (
            "boundary-violation",
            "[modules]\na = 'com.shop.a'\nb = 'com.shpo.b'",
            "no bean is in com.shpo.b",
        ),
    ] {
        check(gate, config, &beans, &beans).exits(2).says(&[message]);
    }
    let folder = Folder::quick();
    folder.write("after", wired(&beans)).write(
        BASELINE,
        std::fs::read(in_project("tests/fixtures/formats/1/coldstart-baseline.json")).unwrap(),
    );
    folder.json("check after").exits(0);
    folder
        .json("check after --fail-on=new-cycle")
        .exits(2)
        .says(&["the baseline has no bean graph"]);
    for (config, message) in [
        ("modules = 3", "is a table"),
        ("[modules.a]\npakage = 'x'", "`pakage`"),
        ("[modules.a]\npackage = 'x.y'\napi = 'z.api'", "not in its package"),
    ] {
        folder.write("coldstart.toml", config).json("check after").exits(2).says(&[message]);
    }
}

#[test]
fn wiredoctors_baseline_serves_all_three() {
    let folder = Folder::quick();
    let theirs: Value = json!({
        "totalStartupMs": 1,
        "dependencies": {"cycles": [["&a", "b"]], "graph": {}},
        "conditions": {"org.a.WebAutoConfiguration": {"outcome": "matched"}},
        "boundaryViolations": [{"sourceBean": "a", "targetBean": "b", "targetPackage": "com.shop.b"}, {"sourceBean": "b", "targetBean": "a"}],
    });
    folder
        .write("theirs.json", theirs.to_string())
        .write("coldstart.toml", "[modules]\na = 'com.shop.a'\nb = 'com.shop.b'");
    let same = [
        "bean a type=com.shop.a.A",
        "bean b type=com.shop.b.B",
        "edge a b",
        "edge b a",
        "condition org.a.WebAutoConfiguration matched",
    ];
    let check = |facts: &[&str]| {
        folder.write("run", wired(facts)).json(&format!("check {ALL} --baseline=theirs.json run"))
    };
    check(&same).exits(0);
    let worse = check(
        &[
            &same[..],
            &[
                "bean c type=com.shop.b.C",
                "edge a c",
                "edge c a",
                "condition org.a.WebAutoConfiguration excluded",
            ],
        ]
        .concat(),
    );
    for gate in ["new-cycle", "condition-changed", "boundary-violation"] {
        assert_fails(&worse, gate, &[]);
    }
}
