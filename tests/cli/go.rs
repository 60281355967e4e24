//! Go's inits, with no change to the program.

use serde_json::json;

use crate::support::report::find;
use crate::support::runtimes::{assert_planted, project, runtime};
use crate::support::{Folder, finish};

const MAIN: &str = r#"package main

import _ "example.com/shop/prices"

func main() { println("init is over") }
"#;

const PRICES: &str = r#"package prices

import (
	"syscall"
	"time"
	// MORE
)

var Table []byte

func init() {
	Table = make([]byte, 3_000_000)
	time.Sleep(400 * time.Millisecond)
	switch fault, _ := syscall.Getenv("FAULT"); fault {
	case "panic":
		panic("no prices")
	case "hang":
		time.Sleep(time.Hour)
	}
}
"#;

const MANIFEST: &str = "module example.com/shop\ngo 1.21\nrequire example.org/tax.v2 v0.3.0\nreplace example.org/tax.v2 => ./_tax\n";

fn build(folder: &Folder, go: &str) {
    finish(
        folder
            .program(go)
            .args(["build", "-o", "service"])
            .env("CGO_ENABLED", "0")
            .spawn()
            .unwrap(),
    )
    .exits(0);
}

fn service() -> Option<(Folder, String)> {
    let (go, tax) = (
        runtime("go", "1.26")?,
        "package tax\nvar Rates map[int]int\nfunc init() { Rates = map[int]int{}; for n := 0; n < 9e6; n++ { Rates[n%7]++ } }\n",
    );
    let folder = project(&[
        ("go.mod", MANIFEST),
        ("main.go", MAIN),
        ("prices/prices.go", PRICES),
        ("_tax/go.mod", "module example.org/tax.v2\n"),
        ("_tax/tax.go", tax),
    ]);
    build(&folder, &go);
    Some((folder, go))
}

#[test]
#[ignore = "needs Go and a planted wait"]
fn an_init_is_named_first_with_its_bytes_and_its_line_stays_out_of_the_output() {
    let Some((folder, _)) = service() else { return };
    folder.write_script("start.sh", "exec \"$(dirname \"$0\")/service\"");
    for command in ["./service", "./start.sh"] {
        let ran = folder
            .run(&["--show-output", "--ready-log=^init"], &[command])
            .exits(0)
            .says(&["init is over"]);
        assert!(!ran.stderr.contains("ms clock"), "{}", ran.stderr);
        let report = ran.report();
        assert_planted(&report, "example.com/shop/prices", 400);
        let bytes =
            report.step("example.com/shop/prices")["work"]["allocatedBytes"].as_i64().unwrap();
        assert!((3_000_000..3_200_000).contains(&bytes), "{bytes}");
        assert_eq!(
            (&report["runtime"], &find(&report["libraries"], "name", "application")["loaded"]),
            (&json!("go"), &json!(1))
        );
    }
    assert_eq!(folder.run(&["--attach=none"], &["./service"]).report()["runtime"], "other");
    let tuned = folder
        .coldstart(&["tune", "--format=json", "--runs=1", "--", "./service"])
        .exits(0)
        .valid("tune");
    assert!(find(&tuned["trials"], "remedy", "rare-gc")["ratio"].is_f64());
}

#[test]
#[ignore = "needs Go and a planted wait"]
fn an_init_that_panics_or_hangs_is_open_with_its_stack() {
    let Some((folder, _)) = service() else { return };
    let failed = folder.run(&[], &["env", "FAULT=panic", "./service"]).exits(3).report();
    assert_eq!(
        (&failed["failure"]["exception"], failed.chain()),
        (&json!(["panic: no prices"]), vec!["example.com/shop/prices"])
    );
    assert_eq!(failed["failure"]["stack"][0], "example.com/shop/prices.init.0(prices.go:16)");
    let hung = folder.run(&["--timeout=3s"], &["env", "FAULT=hang", "./service"]).exits(3).report();
    assert_eq!(
        (hung.chain(), &hung["failure"]["cause"]),
        (vec!["example.com/shop/prices"], &json!("sleeping"))
    );
}

#[test]
#[ignore = "needs Go and a planted wait"]
fn a_new_module_fails_the_gate_and_is_named_with_the_package_that_brought_it() {
    let Some((folder, go)) = service() else { return };
    folder.write_baseline(&[], &["./service"]);
    folder.check_work(&[], &["./service"]).exits(0);
    build(
        folder.write("prices/prices.go", PRICES.replace("// MORE", "_ \"example.org/tax.v2\"")),
        &go,
    );
    let finding = "example.org/tax.v2 is new, and loads 1 package in";
    folder.check_work(&[], &["./service"]).exits(1).prints(&[
        finding,
        "imported by example.com/shop/prices",
        "The libraries differ",
    ]);
}
