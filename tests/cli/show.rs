//! What a report says.

use std::process::Stdio;

use crate::support::dump::{around, bean, dump, event, tagged, worked};
use crate::support::report::{find, list, ms, texts};
use crate::support::server::serve;
use crate::support::{Folder, assert_contains, finish};

fn show(content: &str, flags: &[&str]) -> String {
    let folder = Folder::new();
    folder.write("input", content).coldstart(&[&["show", "input"], flags].concat()).exits(0).stdout
}

/// The first three columns of the table with that title.
fn table(text: &str, title: &str) -> Vec<String> {
    let rows = text.lines().skip_while(|line| !line.starts_with(title)).skip(1);
    let rows = rows.take_while(|line| !line.is_empty());
    rows.map(|row| row.split_whitespace().take(5).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_worked_example_gives_its_tables() {
    let text = show(&worked(), &[]);
    let by_total = [
        "spring.context.refresh 5.83 s 114 ms",
        "&entityManagerFactory 1.80 s 1.41 s",
        "spring.context.beans.post-process 1.34 s 18.1 ms",
        "spring.context.beandef-registry.post-process 1.09 s 22.5 ms",
        "spring.context.config-classes.parse 1.07 s 1.01 s",
        "reportTemplateRegistry 514 ms 10.4 ms",
        "tariffCacheWarmer 504 ms 504 ms",
        "orderController 479 ms 8.62 ms",
    ];
    let by_self = [
        "&entityManagerFactory 1.41 s 1.80 s",
        "spring.context.config-classes.parse 1.01 s 1.07 s",
        "tariffCacheWarmer 504 ms 504 ms",
        "spring.boot.application.environment-prepared 403 ms 403 ms",
        "keystoreLoader 327 ms 327 ms",
        "dataSourceScriptDatabaseInitializer 268 ms 313 ms",
        "orderRepository 205 ms 471 ms",
    ];
    assert_eq!(table(&text, "Enclosing steps"), by_total);
    assert_eq!(table(&text, "Culprits")[..7], by_self);
    insta::assert_snapshot!(text);
}

#[test]
fn markdown_is_the_same_report_with_its_warnings() {
    insta::assert_snapshot!(show(&worked(), &["--format=markdown", "--top=2"]));
}

#[test]
fn the_tree_is_pruned_and_a_filter_keeps_what_encloses_its_matches() {
    let tree = |flags: &[&str]| -> Vec<String> {
        let text = show(&worked(), &[&["--tree"], flags].concat());
        let rows = text.lines().skip_while(|line| !line.starts_with("Tree")).skip(1);
        rows.map(|row| row.split_whitespace().nth(6).unwrap().to_owned()).collect()
    };
    assert_eq!(tree(&["--min=1.5s"]), ["spring.context.refresh", "&entityManagerFactory"]);
    let tariff = ["spring.context.refresh", "reportTemplateRegistry", "tariffCacheWarmer"];
    assert_eq!(tree(&["--filter=TARIFF"]), tariff);
    assert_eq!(table(&show(&worked(), &["--filter=tariff"]), "Culprits").len(), 1);
    assert_contains(&show(&worked(), &["--filter=nothing"]), &["matches \"nothing\""]);
}

#[test]
fn many_small_steps_of_one_bean_are_one_culprit() {
    let mut events: Vec<_> = (1..=50).map(|n| bean(n, 0, "prototype", n * 10, 10)).collect();
    events.push(bean(51, 0, "single", 600, 100));
    let report = Folder::new().show(around(710, events)).report();
    assert_eq!(texts(&report["culprits"], "label")[..2], ["prototype", "spring.context.refresh"]);
    assert_eq!(
        (ms(&report["culprits"][0]["selfNs"]), &report["culprits"][0]["count"]),
        (500, &50.into())
    );
}

#[test]
fn a_child_that_outlives_its_parent_makes_no_time_negative() {
    let events = vec![bean(1, 0, "parent", 0, 20), bean(2, 1, "child", 10, 80)];
    let report = Folder::new().show(around(100, events)).report();
    let self_times = ["parent", "child"].map(|label| ms(&report.step(label)["selfNs"]));
    assert_eq!(self_times, [10, 80]);
}

#[test]
fn owners_are_the_application_and_each_library() {
    let typed = |id, class: &str, time| {
        tagged(bean(id, 1, &format!("b{id}"), id * 100, time), "beanType", class)
    };
    let starting = event(0, None, "spring.boot.application.starting", 0, 0);
    let events = vec![
        tagged(starting, "mainApplicationClass", "com.acme.shop.Main"),
        typed(2, "class com.acme.shop.cart.Cart", 90),
        typed(3, "class com.acme.shopping.Other", 80),
        typed(4, "interface org.apache.kafka.clients.Admin", 70),
        event(1, None, "spring.context.refresh", 200, 300),
    ];
    let report = Folder::new().show(dump(events)).report();
    for (owner, time) in [("application", 90), ("com.acme", 80), ("org.apache.kafka", 70)] {
        assert_eq!(ms(&find(&report["owners"], "name", owner)["selfNs"]), time);
    }
}

#[test]
fn hostile_names_stay_text_in_every_format() {
    let name = "a\u{1b}[2J\u{9b}\u{202e}\n|<img src=x>`@team";
    let content = around(100, vec![bean(1, 0, name, 0, 90)]);
    for format in ["text", "json", "markdown"] {
        let output = show(&content, &["--tree", "--format", format]);
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{output}");
    }
    assert_contains(&show(&content, &[]), &[r"a\u{1b}[2J\u{9b}\u{202e}\n|<img"]);
    assert_contains(&show(&content, &["--format=md"]), &[r"\|&lt;img src=x&gt;\`@&zwj;team"]);
    assert_eq!(Folder::new().show(&content).report()["culprits"][0]["label"], name);
}

#[test]
fn secrets_in_tags_are_masked() {
    let step = tagged(bean(1, 0, "pool", 0, 5), "message", "no jdbc:mysql://u:hunter2@db/x");
    let ran = Folder::new().show(around(10, vec![tagged(step, "db.password", "hunter2")]));
    assert!(!ran.prints(&["u:******@db"]).stdout.contains("hunter2"));
}

#[test]
#[ignore = "needs many seconds"]
fn steps_nest_to_any_depth() {
    let depth = 50_000;
    let events = (1..=depth).map(|n| bean(n, n - 1, &format!("b{n}"), n, 2 * (depth - n) + 1));
    let text = show(&around(2 * depth, events.collect()), &["--tree", "--min=0"]);
    assert_contains(&text, &["Ready in 100 s", "b50000"]);
}

#[test]
fn a_failed_dump_names_its_exception_and_still_exits_with_zero() {
    let failed = event(2, None, "spring.boot.application.failed", 50, 1);
    let failed = tagged(tagged(failed, "exception", "class a.Boom"), "message", "no disk");
    let thrower = tagged(bean(1, 0, "store", 10, 30), "exception", "class a.Boom");
    let events = vec![thrower, event(0, None, "spring.context.refresh", 0, 45), failed];
    let report = Folder::new().show(dump(events)).exits(0).report();
    assert_eq!(report["failure"]["exception"][0], "a.Boom: no disk");
    assert_eq!(report.chain(), ["spring.context.refresh", "store"]);
}

#[test]
fn standard_input_and_a_url_give_the_same_report() {
    let folder = Folder::new()
        .with("http_proxy", "http://127.0.0.1:1")
        .with("ALL_PROXY", "http://127.0.0.1:1");
    let expected = folder.show(worked()).stdout;
    let mut piped = folder.command(&["show", "--format=json", "-"]);
    let piped = piped.stdin(Stdio::from(std::fs::File::open(folder.path("input")).unwrap()));
    assert_eq!(finish(piped.spawn().unwrap()).stdout, expected);

    // Larger than the HTTP client's own limit on a body.
    let server = serve("200 OK", &(" ".repeat(11 << 20) + &worked()));
    let ran = folder.coldstart(&[
        "show",
        "--format=json",
        &server.url,
        "--header",
        "Authorization: Bearer t",
    ]);
    assert_eq!(ran.stdout, expected);
    assert_contains(
        &server.requests.recv().unwrap(),
        &["GET /actuator/startup", "authorization: Bearer t"],
    );
}

#[test]
fn draining_saves_the_answer_even_if_it_cannot_be_read() {
    let folder = Folder::new();
    let whole = around(10, vec![tagged(bean(1, 0, "pool", 0, 5), "token", "hunter2")]);
    let server = serve("200 OK", &whole);
    let drain = |url: &str, file: &str| {
        folder.coldstart(&["show", "--format=json", "--drain", "--drain-file", file, url])
    };
    assert_eq!(list(&drain(&server.url, "a.json").exits(0).report()["steps"]).len(), 3);
    assert!(server.requests.recv().unwrap().starts_with("POST "));
    assert_eq!(folder.read("a.json"), whole.replace("hunter2", "******"));

    drain(&server.url, "a.json").exits(2).says(&["a.json exists"]);
    drain(&server.url, "absent/a.json").exits(2).says(&["cannot write"]);
    assert!(server.requests.try_recv().is_err(), "nothing is drained that cannot be saved");

    drain(&serve("200 OK", &whole[..60]).url, "cut.json").exits(2).says(&["cut short"]);
    assert_eq!(folder.read("cut.json"), whole[..60]);
}

#[test]
fn the_extension_of_the_output_chooses_the_format() {
    let folder = Folder::new();
    folder.write("in.json", worked());
    for (file, start) in [("a.JSON", "{"), ("a.md", "**Ready"), ("a.txt", "Ready")] {
        assert_eq!(folder.coldstart(&["show", "in.json", "-o", file]).exits(0).stdout, "");
        assert!(folder.read(file).starts_with(start), "{file}");
    }
    folder.coldstart(&["show", "a.JSON"]).exits(2).says(&["a report, not a recording"]);
    folder.coldstart(&["show", "in.json", "-o", "a.pdf"]).exits(2).says(&[".pdf", "--format"]);
    folder.coldstart(&["show", "in.json", "-o", "./in.json"]).exits(2).says(&["would replace"]);
    assert_eq!(folder.read("in.json"), worked());
}
