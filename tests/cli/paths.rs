//! A culprit as a short path: its caller, the last line of the program's own, and the call that took the time.

use serde_json::{Value, json};

use crate::support::report::{find, list, ms, texts};
use crate::support::runtimes::{project, runtime};
use crate::support::sampled::{Bean, start};
use crate::support::{Folder, MS, assert_contains};

const PARSE: &str = "org.json.JsonParser.parse(JsonParser.java:9)";
const LOAD: &str = "com.shop.Prices.load(Prices.java:41)";
const SPRING: &str = "org.springframework.boot.Runners.call(Runners.java:1)";
const MAIN: &str = "com.shop.Main.main(Main.java:4)";

/// The rows below the one step, which is in each stack for so long.
fn rows(stacks: &[(i64, &[&str])]) -> Vec<String> {
    let folder = Folder::new();
    folder.show(start(&[("step", stacks)], &["why.light true"])).exits(0).report();
    let text = folder.coldstart(&["show", "input"]).stdout;
    let rows = text.lines().skip_while(|it| !it.starts_with("  step")).skip(1);
    rows.take_while(|it| it.starts_with("    ")).map(|it| it.trim().to_owned()).collect()
}

fn names(path: &Value) -> Vec<&str> {
    texts(path, "name")
}

#[test]
fn two_callers_of_one_helper_are_two_rows_in_every_format() {
    let runner: &[&str] =
        &[PARSE, LOAD, "com.shop.CatalogRunner.run(CatalogRunner.java:12)", SPRING, MAIN];
    let broker: &[&str] = &[PARSE, LOAD, "com.shop.Broker.start(Broker.java:7)", SPRING, MAIN];
    let folder = Folder::new();
    let report = folder.show(start(&[("step", &[(600, runner), (400, broker)])], &[])).report();
    let culprit = &report["culprits"][0];
    assert_eq!(
        culprit["path"],
        json!([
            {"name": "com.shop.CatalogRunner.run", "file": "CatalogRunner.java", "line": 12, "library": "application"},
            {"name": "com.shop.Prices.load", "file": "Prices.java", "line": 41, "library": "application"},
            {"name": "org.json.JsonParser.parse", "file": "JsonParser.java", "line": 9, "library": "org.json"},
        ])
    );
    let parts = list(&culprit["code"]).iter().map(|it| (names(&it["path"])[0], ms(&it["selfNs"])));
    assert_eq!(
        Vec::from_iter(parts),
        [("com.shop.CatalogRunner.run", 600), ("com.shop.Broker.start", 400)]
    );
    assert_eq!(ms(&find(&report["code"], "name", "com.shop.Prices.load")["selfNs"]), 1000);
    for format in ["--format=text", "--format=markdown", "--format=html"] {
        folder.coldstart(&["show", format, "input"]).prints(&[
            "CatalogRunner.run → Prices.load (Prices.java:41) → JsonParser.parse",
            "Broker.start → Prices.load (Prices.java:41) → JsonParser.parse",
        ]);
    }
}

#[test]
fn a_path_passes_over_proxies_and_templates() {
    let stack: &[&str] = &[
        PARSE,
        LOAD,
        "org.springframework.aop.Interceptor.invoke(Interceptor.java:1)",
        "com.shop.Prices$$SpringCGLIB$$0.load",
        "com.shop.Config.lambda$seed$0(Config.java:20)",
        "com.shop.Config$$Lambda/0x7f.run",
        SPRING,
        MAIN,
    ];
    assert_eq!(
        rows(&[(300, stack)]),
        ["300 ms  Config.seed → Prices.load (Prices.java:41) → JsonParser.parse  computing"]
    );
}

#[test]
fn a_base_class_does_not_hide_which_class_it_is() {
    let base = "com.shop.Task.run(Task.java:5)";
    let one: &[&str] = &[LOAD, "com.shop.Tax.work(Tax.java:3)", base, SPRING];
    let other: &[&str] = &[LOAD, "com.shop.Stock.work(Stock.java:8)", base, SPRING];
    assert_eq!(
        rows(&[(300, one), (200, other)]),
        [
            "300 ms  Task.run → Tax.work (Tax.java:3) → Prices.load (Prices.java:41)  computing",
            "200 ms  Task.run → Stock.work (Stock.java:8) → Prices.load (Prices.java:41)  computing",
        ]
    );
}

#[test]
fn one_sample_makes_a_row_only_where_another_line_has_shown_its_call_to_be_slow() {
    let line = |number: u32| format!("com.shop.Main.main(Main.java:{number})");
    let [first, second, third] = [3, 4, 5].map(line);
    let other = "org.json.Json.version(Json.java:1)";
    assert_eq!(
        rows(&[(80, &[PARSE, &first]), (10, &[other, &second]), (10, &[PARSE, &third])]),
        [
            "80.0 ms  Main.main (Main.java:3) → JsonParser.parse  computing",
            "10.0 ms  Main.main (Main.java:5) → JsonParser.parse  computing",
        ]
    );
}

#[test]
fn a_line_gets_no_time_of_a_step_that_lay_between_its_samples() {
    let mut lines = start(&[], &[]).replace("@coldstart/1 0 7 1 ready\n", "");
    let mut events = vec![(0, "begin 0 outer".to_owned())];
    events.extend(
        [LOAD, "com.shop.Tax.load(Tax.java:2)"]
            .iter()
            .zip(0..)
            .map(|(it, id)| (0, format!("frame {id} {it}"))),
    );
    let sample = |at: i64, id: u32| (at, format!("sample - -1 - 0 {id}"));
    events.extend((5..100).step_by(10).map(|at| sample(at, 0)));
    events.extend([
        sample(105, 1),
        (110, "begin 1 pause".into()),
        (150, "end 1".into()),
        sample(155, 1),
    ]);
    events.extend([(160, "end 0".into()), (160, "ready".into())]);
    events.iter().for_each(|(at, it)| lines += &format!("@coldstart/1 {} 7 1 {it}\n", at * MS));
    let report = Folder::new().show(lines).exits(0).report();
    let parts = list(&report["culprits"][0]["code"]).iter().map(|it| ms(&it["selfNs"]));
    assert_eq!(Vec::from_iter(parts), [100, 20]);
}

#[test]
fn own_code_that_ranks_below_a_frameworks_steps_is_said_at_the_top() {
    let library: &[(i64, &[&str])] = &[(900, &[PARSE])];
    let own: &[(i64, &[&str])] = &[(300, &[PARSE, LOAD])];
    let said = |beans: &[Bean]| {
        let folder = Folder::new();
        folder.show(start(beans, &["why.light true"])).exits(0);
        let text = folder.coldstart(&["show", "input"]).stdout;
        text.lines().find(|it| it.starts_with("Your own")).map(str::to_owned)
    };
    assert_eq!(
        said(&[("a", library), ("b", library), ("c", library), ("prices", own)]).unwrap(),
        "Your own code takes 300 ms (10%): `Prices.load (Prices.java:41) → JsonParser.parse`. \
         The largest culprit is a, with 900 ms (30%)."
    );
    assert_eq!(said(&[("a", library), ("b", library)]), None);
}

#[test]
fn past_ten_paths_of_a_culprit_the_rest_are_one_row() {
    let frames = Vec::from_iter((0..12).map(|at| format!("com.shop.Job{at}.run(Job.java:1)")));
    let stacks = Vec::from_iter(frames.iter().map(|it| [&**it, SPRING]));
    let rows = rows(&Vec::from_iter(stacks.iter().map(|it| (100, &it[..]))));
    assert_eq!(rows[10..], ["200 ms  2 other paths"]);
}

#[test]
fn a_static_initializer_on_the_way_is_named() {
    let [tables, bean] = ["com.shop.Geo.<clinit>(Geo.java:4)", "com.shop.Ship.<init>(Ship.java:3)"];
    assert_eq!(
        rows(&[(300, &[LOAD, tables, bean, SPRING])]),
        [
            "300 ms  Ship.<init> → Geo.<clinit> (Geo.java:4) → Prices.load (Prices.java:41)  computing"
        ]
    );
}

#[test]
fn what_is_spread_over_many_methods_goes_to_their_caller_with_no_line() {
    let frames = Vec::from_iter((0..30).map(|at| {
        [
            format!("com.shop.Rule{at}.apply(Rule.java:1)"),
            format!("com.shop.Rules.run(Rules.java:{at})"),
        ]
    }));
    let stacks = Vec::from_iter(frames.iter().map(|[rule, run]| [&**rule, run, SPRING]));
    let stacks = Vec::from_iter(stacks.iter().map(|it| (10, &it[..])));
    assert_eq!(rows(&stacks), ["300 ms  Rules.run  computing"]);
}

#[test]
fn a_wait_far_inside_a_library_is_named_though_it_is_not_most_of_the_line() {
    let server = "org.web.Server.start(Server.java:1)";
    let looks_up: &[&str] = &[
        "java.net.Inet6AddressImpl.lookupAllHostAddr",
        "java.net.InetAddress.getLocalHost(InetAddress.java:1)",
        "org.web.net.Names.own(Names.java:1)",
        server,
        LOAD,
    ];
    assert_eq!(
        rows(&[(400, looks_up), (600, &[PARSE, server, LOAD])]),
        [
            "1.00 s  Prices.load (Prices.java:41) → Server.start  40% in InetAddress.getLocalHost · computing"
        ]
    );
}

#[test]
fn a_bean_that_is_slow_in_its_own_class_has_the_line_on_its_row() {
    let lines = start(&[("prices", &[(300, &[PARSE, LOAD])])], &["why.light true"]);
    let folder = Folder::new();
    let report =
        folder.show(lines + "@coldstart/1 0 7 1 bean prices type=com.shop.Prices\n").report();
    assert_eq!(report["culprits"][0]["path"][0]["line"], 41);
    let text = folder.coldstart(&["show", "input"]).stdout;
    let row = text.lines().find(|it| it.starts_with("  prices")).unwrap();
    assert_contains(row, &["Prices.load (Prices.java:41) → JsonParser.parse"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn python_each_line_of_a_top_level_is_a_row_and_a_call_in_the_standard_library_is_named() {
    let handler = "import cloud, functools, http.server, socket, time
s3 = cloud.client(0.6)
queue = cloud.client(0.45)
table = cloud.client(0.3)
# A slow name server, which like the real one has no frame.
socket.gethostbyaddr = functools.partial(next, zip(['host'], [[]], map(time.sleep, [0.8])))
http.server.HTTPServer(('127.0.0.1', 0), None)
";
    let cloud = "import time\ndef client(delay): time.sleep(delay)";
    for python in ["3.9", "3.15"].into_iter().filter_map(|it| runtime("python", it)) {
        let folder = project(&[("handler.py", handler), ("site-packages/cloud.py", cloud)]);
        let command = ["env", "PYTHONPATH=site-packages", &python, "-c", "import handler"];
        let report = folder.run(&["--ready-exit"], &command).exits(0).report();
        let parts = list(&find(&report["culprits"], "label", "handler")["code"]);
        let mut lines = Vec::from_iter(parts.iter().map(|it| it["path"][0]["line"].as_i64()));
        lines.sort();
        assert_eq!(lines, [2, 3, 4, 7].map(Some), "{parts:?}");
        folder
            .coldstart(&["show"])
            .prints(&["handler.py:3 → cloud.client", "mostly socket.getfqdn"]);
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn node_two_callers_of_one_helper_are_two_rows() {
    let app = "const { compile } = require('checker');
function build(millis) { compile(millis); }
function routes() { build(400); }
function jobs() { build(250); }
routes();
jobs();";
    let checker = "exports.compile = function compile(millis) { for (const end = Date.now() + millis; Date.now() < end; ); };";
    for node in ["20", "24"].into_iter().filter_map(|it| runtime("node", it)) {
        let folder = project(&[("app.js", app), ("node_modules/checker/index.js", checker)]);
        folder.run(&["--why", "--ready-exit"], &[&node, "app.js"]).exits(0);
        folder.coldstart(&["show"]).prints(&[
            "routes (app.js:3) → build (app.js:2) → checker.compile",
            "jobs (app.js:4) → build (app.js:2) → checker.compile",
        ]);
    }
}
