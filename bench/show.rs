//! `show` on a huge actuator dump, beside a Python script that only sums its self times.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use jiff::Timestamp;

use crate::earlier::Earlier;
use crate::measure::{COLDSTART, Took, in_project, median, rounds, time};

/// The build whose speed `show` is held against.
const FASTEST: &str = "c45a331";

/// Compact JSON as Spring writes it: chains of four beans, each with a name of its own and every
/// other one with a type, in the order of their ends.
pub fn write_dump(path: &Path, steps: u64) {
    let mut out = BufWriter::new(File::create(path).unwrap());
    let at = |nanos: u64| {
        Timestamp::from_nanosecond(1_790_000_000_000_000_000 + i128::from(nanos)).unwrap()
    };
    write!(out, r#"{{"springBootVersion":"3.5.16","timeline":{{"events":["#).unwrap();
    let mut event = |id: u64, start: u64, end: u64, rest: &str| {
        let comma = if id == 4 { "" } else { "," };
        let seconds = (end - start) as f64 / 1e9;
        let times = format!(
            r#""endTime":"{}","duration":"PT{seconds}S","startTime":"{}""#,
            at(end),
            at(start)
        );
        write!(out, r#"{comma}{{{times},"startupStep":{{"id":{id},{rest}}}}}"#).unwrap();
    };
    let chains = steps / 4;
    for (chain, depth) in
        (0..chains).flat_map(|chain| (0..4).rev().map(move |depth| (chain, depth)))
    {
        let id = chain * 4 + depth + 1;
        let parent = if depth == 0 { 0 } else { id - 1 };
        let class = format!(
            r#",{{"key":"beanType","value":"class com.example.p{}.Service{id}"}}"#,
            id % 50
        );
        let class = if id % 2 == 0 { class.as_str() } else { "" };
        let tags = format!(r#"[{{"key":"beanName","value":"service{id}"}}{class}]"#);
        let rest =
            format!(r#""name":"spring.beans.instantiate","parentId":{parent},"tags":{tags}"#);
        let start = chain * 100_003 + depth * 1_009;
        event(id, start, start + 90_000 - depth * 20_011 + id % 977, &rest);
    }
    let end = chains * 100_003;
    event(0, 0, end, r#""name":"spring.context.refresh","tags":[]"#);
    event(steps + 1, end, end + 1, r#""name":"spring.boot.application.ready","tags":[]"#);
    write!(out, "]}}}}").unwrap();
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let [tenth, million] = [100_000, 1_000_000].map(|steps| {
        let path = folder.path().join(format!("{steps}.json"));
        write_dump(&path, steps);
        path
    });
    let show = |dump: &Path| time(Command::new(COLDSTART).arg("show").arg(dump));
    let script = in_project("bench/self_times.py");
    let python = |dump: &Path| time(Command::new("python3").arg(&script).arg(dump));
    let turns: Vec<[Took; 3]> =
        (0..rounds(7)).map(|_| [show(&million), python(&million), show(&tenth)]).collect();

    let seconds = |side: usize| median(turns.iter().map(|turn| turn[side].seconds));
    let megabytes =
        |side: usize| median(turns.iter().map(|turn| turn[side].peak_bytes as f64 / 1e6));
    let size = million.metadata().unwrap().len() as f64 / 1e6;
    println!("a million steps: {size:.0} MB");
    println!(
        "coldstart show: {:.2} s, {:.0} MB ({:.2} of the file)",
        seconds(0),
        megabytes(0),
        megabytes(0) / size
    );
    println!("Python:         {:.2} s, {:.0} MB", seconds(1), megabytes(1));
    println!("show is {:.1} times as fast", seconds(1) / seconds(0));
    println!("ten times the steps take {:.1} times as long", seconds(0) / seconds(2));

    let earlier = Earlier::at(FASTEST);
    let seconds =
        |coldstart: &Path| time(Command::new(coldstart).arg("show").arg(&million)).seconds;
    println!("show takes {}", earlier.compare(rounds(15), seconds));
}
