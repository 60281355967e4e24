//! Reads what the probes for Python and Node write: a file `RUNTIME-PID` for each process.
//!
//! The format is private to one version of coldstart. Fields are separated by tabs, and `T` is a time.
//!
//! | line | meaning |
//! | --- | --- |
//! | `process T PID START` | the header; a second one is that of a program which replaced the first |
//! | `fork PARENT` | after a header: it goes on from that process |
//! | `fact KEY VALUE` | |
//! | `begin T THREAD NAME IMPORTER`, `end T THREAD FILE` | a module; its file is `!` if it threw, `-` if it has none |
//! | `read T THREAD URL`, `turn T` | an ES module is compiled until the next of these or of the two above |
//! | `pause T THREAD END` | garbage collection |
//! | `profiler T END` | the time that it took to start one |
//! | `usage T CPU QUEUED CPU_OF_ALL` | counters, each -1 if it is not known |
//! | `sample T CPU FRAME...`, `thrown FRAME...` | stacks; a frame is `LINE FUNCTION FILE` |
//! | `exception TEXT`, `printed LINE...` | what nothing caught, and its stack as text |
//! | `done T`, `finished T` | the program's code has ended, and the probe's |

use std::fs::File;
use std::io::Read;
use std::path::Path;

use foldhash::HashMap;

use crate::model::{Code, Nanos, Warning};
use crate::runtime::trace::{Load, MAIN, Part, Place, Reading, Sample, Trace};

/// It names the folder of the traces.
pub const TRACES_VARIABLE: &str = "COLDSTART_TRACES";
/// A probe that finds this file in that folder writes what it owes, and stops.
pub const FINISH: &str = "finish";

const LARGEST_TRACE: u64 = 64 << 20;

pub fn read_all(folder: &Path, runtime: &str) -> Vec<Trace> {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name();
        let pid = name.to_str()?.strip_prefix(runtime)?.strip_prefix('-')?.parse::<u32>().ok()?;
        let mut bytes = Vec::new();
        File::open(entry.path()).ok()?.take(LARGEST_TRACE).read_to_end(&mut bytes).ok()?;
        Some((pid, String::from_utf8_lossy(&bytes).into_owned()))
    });
    let texts: HashMap<u32, String> = files.collect();
    let mut traces =
        Vec::from_iter(texts.keys().map(|pid| parse(&texts, *pid, Nanos::MAX).finish()));
    traces.retain(|trace| trace.pid != 0);
    traces.sort_by_key(|trace| trace.attached);
    traces
}

#[derive(Default)]
struct Parser {
    trace: Trace,
    /// By thread: indexes into the loads.
    open: HashMap<u64, Vec<usize>>,
    compiling: Option<usize>,
}

/// What a process had written before `until`.
fn parse(texts: &HashMap<u32, String>, pid: u32, until: Nanos) -> Parser {
    let (text, mut parser) = (texts.get(&pid).map_or("", String::as_str), Parser::default());
    for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
        let fields = Vec::from_iter(line.split('\t'));
        match fields[..] {
            ["fork", parent] => {
                let parent = parse(texts, parent.parse().unwrap_or(0), parser.trace.attached);
                parser = parent.forked(pid);
            }
            [_, at, ..] if time(at).is_some_and(|at| at >= until) => break,
            _ => _ = parser.take(&fields),
        }
    }
    if text.len() as u64 >= LARGEST_TRACE {
        let message = "the program loaded more than a trace keeps, so its last steps are missing";
        parser.trace.warnings.push(Warning::new(Code::Capped, message));
    }
    parser
}

fn time(field: &str) -> Option<Nanos> {
    field.parse().ok().filter(|nanos| *nanos >= 0).map(Nanos)
}

fn places(fields: &[&str]) -> Vec<Place> {
    let places = fields.iter().filter_map(|field| {
        let (line, rest) = field.split_once(' ')?;
        let (function, file) = rest.split_once(' ')?;
        Some(Place::in_file(file, function, line))
    });
    places.collect()
}

/// The file of a `file:` URL, and anything else as it is.
pub fn file_of(url: &str) -> String {
    let path = url.strip_prefix("file://").and_then(|path| path.split(['?', '#']).next());
    path.map_or(url.into(), |it| percent_encoding::percent_decode_str(it).decode_utf8_lossy())
        .into_owned()
}

impl Parser {
    fn forked(mut self, pid: u32) -> Self {
        self.trace.pid = pid;
        self.trace.carried = self.trace.readings.last().copied().unwrap_or_default();
        self
    }

    fn finish(mut self) -> Trace {
        self.trace.loads.sort_by_key(|load| load.start);
        self.trace
    }

    /// None for a line that makes no sense.
    fn take(&mut self, fields: &[&str]) -> Option<()> {
        if let ["begin" | "end" | "read" | "turn", at, "0", ..] | ["done", at] = fields
            && let Some(compiling) = self.compiling.take()
        {
            self.trace.loads[compiling].end = time(at);
        }
        let trace = &mut self.trace;
        match *fields {
            ["process", at, pid, start] => {
                let (pid, attached, start) = (pid.parse().ok()?, time(at)?, time(start)?);
                *self = Self::default();
                self.trace = Trace { pid, origin: pid, attached, start, ..Trace::default() };
            }
            ["fact", key, value] => trace.facts.add(key, value.to_owned()),
            ["begin", at, thread, name, importer] => {
                let (start, thread, name) = (time(at)?, thread.parse().ok()?, name.to_owned());
                let importer = (!importer.is_empty()).then(|| importer.to_owned());
                self.open.entry(thread).or_default().push(trace.loads.len());
                trace.loads.push(Load { name, importer, thread, start, ..Load::default() });
            }
            ["end", at, thread, file] => {
                let load = &mut trace.loads[self.open.get_mut(&thread.parse().ok()?)?.pop()?];
                (load.end, load.has_failed) = (time(at), file == "!");
                load.file = (file.len() > 1).then(|| file.to_owned());
            }
            ["read", at, thread, url] => {
                let (start, thread, name) = (time(at)?, thread.parse().ok()?, file_of(url));
                let end = (thread != MAIN).then_some(start);
                self.compiling = (thread == MAIN).then_some(trace.loads.len()).or(self.compiling);
                trace.loads.push(Load {
                    name,
                    part: Part::Compiling,
                    thread,
                    start,
                    end,
                    ..Load::default()
                });
            }
            ["pause", at, thread, end] => {
                trace.pauses.push((thread.parse().ok()?, time(at)?..time(end)?))
            }
            ["usage", at, cpu, queued, of_all] => {
                let (at, cpu, cpu_of_all) = (time(at)?, time(cpu)?, time(of_all)?);
                trace.readings.push(
                    Reading { at, cpu, queued: time(queued), cpu_of_all }.on_top_of(trace.carried),
                );
            }
            ["sample", at, cpu, ref frames @ ..] => {
                trace.samples.push(Sample {
                    at: time(at)?,
                    cpu: time(cpu),
                    known: None,
                    stack: places(frames),
                });
            }
            ["profiler", at, end] => trace.profiler_start = Some(time(at)?..time(end)?),
            ["exception", text] => trace.exception.push(text.to_owned()),
            ["thrown", ref frames @ ..] => trace.stack = places(frames),
            ["printed", ref lines @ ..] => {
                trace.printed = lines.iter().map(|it| it.to_string()).collect()
            }
            ["done", at] => trace.done = time(at),
            ["finished", at] => trace.finished = time(at),
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(pid: u32, files: &[(u32, &str)]) -> Trace {
        let texts =
            files.iter().map(|(pid, text)| (*pid, text.replace(' ', "\t").replace(',', "\n")));
        parse(&texts.collect(), pid, Nanos::MAX).finish()
    }

    fn loads(trace: &Trace) -> Vec<(&str, i64, Option<i64>)> {
        trace.loads.iter().map(|it| (&*it.name, it.start.0, it.end.map(|end| end.0))).collect()
    }

    #[test]
    fn a_fork_has_its_parents_past_and_not_its_future() {
        let parent =
            "process 10 1 0,begin 20 0 a m,usage 25 9 1 9,end 50 0 a.py,begin 60 0 later m,";
        let child =
            "process 30 2 30,fork 1,end 40 0 a.py,usage 41 2 1 2,begin 45 0 b m,end 47 0 cut";
        let trace = of(2, &[(1, parent), (2, child)]);
        assert_eq!(loads(&trace), [("a", 20, Some(40)), ("b", 45, None)]);
        assert_eq!((trace.pid, trace.origin, trace.start), (2, 1, Nanos(0)));
        assert_eq!((trace.readings[1].cpu, trace.readings[1].queued), (Nanos(11), Some(Nanos(2))));
    }

    #[test]
    fn a_program_that_replaces_itself_begins_anew() {
        let trace = of(1, &[(1, "process 10 1 0,begin 20 0 a m,process 90 1 80,begin 95 0 b m,")]);
        assert_eq!((loads(&trace), trace.start), (vec![("b", 95, None)], Nanos(80)));
    }

    #[test]
    fn an_es_module_is_compiled_until_the_next_event_of_its_thread() {
        let text = "process 1 1 0,read 2 0 file:///a%20b.js?x,read 3 1 file:///h.js,read 5 0 file:///c.js,turn 9 0 ,";
        let expected = [("/a b.js", 2, Some(5)), ("/h.js", 3, Some(3)), ("/c.js", 5, Some(9))];
        assert_eq!(loads(&of(1, &[(1, text)])), expected);
    }
}
