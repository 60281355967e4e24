//! Planted cases for coldstart's tests, chosen by the first argument. `Scenarios.java` in
//! `examples/desktop` has the same ones for the Java library.

use std::thread;
use std::time::Duration;

use coldstart_marks::{in_span, layer, mark, ready, span, timeline};
use tracing_subscriber::prelude::*;

fn pause(millis: u64) {
    thread::sleep(Duration::from_millis(millis));
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        println!("{} {}: {}", record.level(), record.target(), record.args());
    }

    fn flush(&self) {}
}

fn main() {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "late" => {
            pause(300);
            mark("first");
        }
        "flood" => (0..1_000_000).for_each(|number| mark(format_args!("mark {number}"))),
        "spans" => {
            let _outer = span("outer");
            in_span("two\nlines", || pause(200));
            let worker = thread::Builder::new().name("worker".to_owned());
            worker.spawn(|| in_span("beside", || pause(100))).unwrap().join().unwrap();
        }
        "logger" => {
            log::set_logger(&Logger).unwrap();
            log::set_max_level(log::LevelFilter::Trace);
            mark("logged");
        }
        "tracing" => {
            tracing_subscriber::registry().with(layer()).init();
            let _outer = tracing::info_span!("outer").entered();
            tracing::debug_span!("inner").in_scope(|| pause(100));
        }
        other => panic!("there is no scenario `{other}`"),
    }
    ready("up");
    ready("second window");
    println!("{}", timeline());
}
