//! What a mark costs a Rust program when nobody listens.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use coldstart_marks::mark;

use crate::measure::{median, rounds};

/// A process has only 256 marks, so each round is a new one, with this argument.
pub const CHILD: &str = "--mark-in-a-new-process";

fn nanos_each(times: u32, work: impl Fn()) -> f64 {
    let began = Instant::now();
    (0..times).for_each(|_| work());
    began.elapsed().as_nanos() as f64 / f64::from(times)
}

pub fn child() {
    let fixed = || mark("window created");
    let clock = nanos_each(10_000, || _ = black_box(Instant::now()));
    let [first, kept, dropped] = [1, 255, 1_000_000].map(|times| nanos_each(times, fixed));
    println!("{first} {kept} {dropped} {clock}");
}

pub fn run() {
    let round = |_| -> Vec<f64> {
        let output = Command::new(std::env::current_exe().unwrap()).arg(CHILD).output().unwrap();
        String::from_utf8(output.stdout)
            .unwrap()
            .split_whitespace()
            .map(|n| n.parse().unwrap())
            .collect()
    };
    let rounds: Vec<_> = (0..rounds(101)).map(round).collect();
    let [first, kept, dropped, clock] =
        [0, 1, 2, 3].map(|n| median(rounds.iter().map(|round| round[n])));
    println!("the first call: {:.0} µs", first / 1e3);
    println!("a mark: {kept:.0} ns, {:.1} times a read of the clock ({clock:.0} ns)", kept / clock);
    println!("a mark past the cap: {dropped:.1} ns");
}
