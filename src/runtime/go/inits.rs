//! Takes the lines of `inittrace` out of a program's output.

use foldhash::HashSet;

use crate::model::{Extent, Nanos};
use crate::runtime::probe::line;
use crate::runtime::trace::Load;

/// The most that are kept: a script may run a Go program in a loop.
const MOST_PROCESSES: usize = 100;

#[derive(Default)]
pub struct Inits {
    pub processes: Vec<Process>,
}

/// The times of its loads are from its runtime's start.
#[derive(Default)]
pub struct Process {
    /// That start, at the latest.
    zero: Nanos,
    pub packages: HashSet<String>,
    loads: Vec<Load>,
}

/// Of `init net/http @12 ms, 0.31 ms clock, 9000 bytes, 70 allocs`.
fn parse(line: &str) -> Option<Load> {
    let millis = |text: &str| text.parse::<f64>().ok().map(|it| Nanos((it * 1e6) as i64));
    let ["init", package, start, "ms,", took, "ms", "clock,", bytes, "bytes,", _, "allocs"] =
        Vec::from_iter(line.split(' '))[..]
    else {
        return None;
    };
    let start = millis(start.strip_prefix('@')?)?;
    // The linker escapes the dots in a path's last part.
    let name = percent_encoding::percent_decode_str(package).decode_utf8_lossy().into_owned();
    let (end, bytes) = (Some(start + millis(took)?), Some(bytes.parse().ok()?));
    Some(Load { name, start, end, bytes, ..Load::default() })
}

impl Inits {
    pub fn overhear(&mut self, line: &str, is_whole: bool, at: Nanos) -> bool {
        if !is_whole {
            return line.starts_with("init ");
        }
        let Some(mut load) = line.starts_with("init ").then(|| parse(line)).flatten() else {
            return false;
        };
        if self.processes.last().is_none_or(|it| it.packages.contains(&load.name)) {
            self.processes.truncate(MOST_PROCESSES - 1);
            self.processes.push(Process { zero: at, ..Process::default() });
        }
        let process = self.processes.last_mut().expect("there is one");
        // Go cuts a time to two digits, or to whole milliseconds, so each is at most what it was.
        let (took, earliest) =
            (load.end.unwrap_or_default() - load.start, process.loads.last().and_then(|it| it.end));
        load.start = load.start.max(earliest.unwrap_or_default());
        let end = load.start + took.max(Nanos(1));
        process.zero = process.zero.min(at - end);
        process.packages.insert(load.name.clone());
        process.loads.push(Load { end: Some(end), ..load });
        true
    }
}

impl Process {
    /// Its header and its inits, as event lines.
    pub fn lines(&self, pid: u32, extent: &Extent) -> String {
        // The lines may have been read late, but an exit comes after all of them.
        let length = self.loads.last().and_then(|it| it.end).unwrap_or_default();
        let latest =
            if extent.has_exited && !extent.is_inexact { extent.end - length } else { Nanos::MAX };
        let zero = self.zero.min(latest).max(extent.zero);
        let inits = self.loads.iter().map(|Load { name, start, end, bytes, .. }| {
            line(zero + *start, pid, "load", &[name])
                + &line(zero + end.unwrap_or(*start), pid, "loaded", &[&"", &bytes.unwrap_or(0)])
        });
        line(zero, pid, "process", &[&zero.0]) + &String::from_iter(inits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn cut_times_follow_one_another_and_a_repeated_package_is_another_process() {
        let mut inits = Inits::default();
        for (init, at) in [("a @10 ms, 0.5", 118), ("b%2ev3 @10 ms, 20", 133), ("a @0 ms, 1", 500)]
        {
            let line = format!("init {init} ms clock, 64 bytes, 1 allocs");
            assert!(inits.overhear(&line, true, ms(at)));
        }
        assert!(!inits.overhear("init done", true, ms(600)));
        let [first, _] = &inits.processes[..] else { panic!() };
        let Load { name, start, bytes, .. } = &first.loads[1];
        assert_eq!((name.as_str(), *start, *bytes), ("b.v3", Nanos(10_500_000), Some(64)));
        assert_eq!(first.zero, Nanos(102_500_000));
    }
}
