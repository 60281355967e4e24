//! The page is measured in a browser, by `page/tests/bench.js`.

use std::process::Command;

use crate::measure::{COLDSTART, in_project};

pub fn run() {
    let status = Command::new("node")
        .arg(in_project("page/tests/bench.js"))
        .env("BINARY", COLDSTART)
        .status();
    assert!(status.unwrap().success());
}
