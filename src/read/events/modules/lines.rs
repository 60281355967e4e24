//! Gathers the lines of the threads `probe:...` into a trace for each process.

// The probes for Python and Node write these on `probe:main` and `probe:NUMBER`, and `run` adds Go's inits and what it
// sees from outside. They are not the program's own word, so they have no say in which of its lines count or on which
// clock.
//
// - `process START`: the header. A second one is that of a program which replaced the first, or of a later start.
// - `clock WALL END`: after a header: between this line's time and `END` the wall clock read `WALL`, in nanoseconds
//   since 1970.
// - `fork PARENT`: after a header: it goes on from that process, with its modules and its facts.
// - `load NAME [IMPORTER [early]]`: a module begins to load; `IMPORTER` is a file. `early` marks one that the runtime's
//   own start asks for.
// - `loaded [FILE [BYTES]]`, `threw`: the thread's innermost one ends.
// - `compile URL`, `turn`: an ES module is compiled, until the next of these or of the three above.
// - `compiled END`: V8 compiles the innermost module that is loading.
// - `pause END`, `profiler END`, `profiled END`: a garbage collection, the start of V8's profiler, and the time in
//   which that ran.
// - `collected SINCE LENGTH...`: garbage collections that fell between `SINCE` and this line.
// - `ask KIND STATE CALLBACK WITHIN ID...`: at these frames the program set a timer, made a request or wrote to a
//   socket. `KIND` is Node's word for it. `STATE` is `-`, or has `pending` and `unref` between commas. It was made in
//   that callback, and `WITHIN` is the ask whose callback or tick was running, or `-`.
// - `callback IDLE ASK SIGN`: after waiting so long, the event loop answers that ask, or `-`. `SIGN` is `listens`,
//   `prints` or `-`. Asks and callbacks are each numbered from 0, and the first callback is the main script.
// - `usage CPU QUEUED ALL`: sums so far: the start-up thread's CPU time and its wait for a processor, and the CPU time
//   of all threads. Each may be -1.
// - `frame`, `sample`: as in `../line.rs`, with a frame as `function(FILE:LINE)` or `function(FILE:LINE:COLUMN)`, and
//   with none kept. `STATE` may also be `collecting`, `compiling` or `linking`.
// - `beside NAME ID...`, `call KIND WHERE PEER ID...`: as in `../line.rs`.
// - `strand NUMBER [STATE AWAITS NAME ID...]`: a thread or a task stands at these frames from now on, or with only its
//   number has ended. The start-up thread is 0. `STATE` is `task`, `blocked` or `-`. `AWAITS` has the numbers that it
//   waits for between commas, `?` if that is not known, or `-`.
// - `failed TEXT`, `stack TEXT`: an exception that nothing caught, a line for each cause, and a stack as the runtime
//   prints it.
// - `alive CPU QUEUED ALL`, `listen`: it lived as the start ended, and it held a TCP port.
// - `count N`: so many of its lines came before this one.
// - `exit [STATUS]`, `done`: the program's code has ended, with its status where the probe knows it, and the probe has
//   written all.
// - `fact KEY VALUE`: `runtime`, `version`, `parent`, `name`, `folder`, `why.intervalNs`, `why.light`, `hearsCalls`;
//   `bornAt` and `parentBornAt`, the instants at which the processes began; `preloaded`, the modules that came before
//   the probe; `code`, each program, script or jar of its command line; `bundle`, each file that seems to be one;
//   `owes`, if `done` is to be awaited; `launcher`, once it has handed over to another command; and a runtime's own.

use foldhash::HashMap;

use super::event_loop;
use crate::model::Nanos;
use crate::model::sampling::DEEPEST_STACK;
use crate::read::events::calls;
use crate::read::events::clock::Arrival;
use crate::read::events::line::Fields;
use crate::runtime::trace::{
    Awaits, Fork, Glimpse, Load, MAIN, Part, Place, Reading, Sample, Stand, State, Strand, Trace,
    file_of,
};

/// The exception by which a Python is stopped from outside.
const INTERRUPT: &str = "KeyboardInterrupt";

#[derive(Default)]
pub struct Traces {
    /// In the order of their headers.
    pub all: Vec<Trace>,
    by_pid: HashMap<u32, Writer>,
}

/// What the next lines of a process build on.
#[derive(Default)]
struct Writer {
    trace: usize,
    lines: u64,
    /// From its probe's clock to ours.
    offset: Nanos,
    /// By thread: indexes into the loads.
    open: HashMap<u64, Vec<usize>>,
    compiling: Option<usize>,
    frames: HashMap<u32, Place>,
}

impl Traces {
    /// None for a line that cannot be read. One without an `arrival` is taken to be on the reader's clock.
    pub fn take(
        &mut self,
        at: Nanos,
        pid: u32,
        thread: u64,
        mut fields: Fields,
        arrival: Option<Arrival>,
    ) -> Option<()> {
        let verb = fields.word()?;
        // Node's thread for hooks may be up before the probe is in its main thread.
        if thread != MAIN && !self.by_pid.contains_key(&pid) {
            return Some(());
        }
        // A second header is that of a program which replaced the first, or of a later start.
        if verb == "process" || !self.by_pid.contains_key(&pid) {
            let start = if verb == "process" { fields.time()?.min(at) } else { at };
            self.by_pid.insert(pid, Writer { trace: self.all.len(), ..Writer::default() });
            let seen = Trace { attached: at, last_event: at, ..Trace::default() };
            self.all.push(Trace { pid, origin: pid, start, ..seen });
        }
        let writer = self.by_pid.get_mut(&pid)?;
        writer.lines += 1;
        if let Some(arrival) = arrival.filter(|_| verb == "clock") {
            let (wall, trace) = (fields.time(), &mut self.all[writer.trace]);
            writer.offset = arrival.offset(at..fields.time()?, wall);
            for time in [&mut trace.start, &mut trace.attached, &mut trace.last_event] {
                *time += writer.offset;
            }
        }
        let at = at + arrival.map_or(Nanos::ZERO, |_| writer.offset);
        if verb == "fork" {
            return self.fork(pid, fields.number()?, at);
        }
        writer.take(&mut self.all[writer.trace], at, thread, &verb, fields)
    }

    fn fork(&mut self, pid: u32, parent: u32, at: Nanos) -> Option<()> {
        let own = self.by_pid.get(&pid)?.trace;
        let back = own.checked_sub(self.by_pid.get(&parent)?.trace).filter(|it| *it > 0)?;
        let Trace { origin, start, attached, ref facts, .. } = self.all[own - back];
        let (mut facts, fork) = (facts.clone(), Some(Fork { back, at, ends: Vec::new() }));
        facts.set("parent", parent.to_string());
        self.all[own] =
            Trace { pid, origin, fork, start, attached, last_event: at, facts, ..Trace::default() };
        Some(())
    }
}

impl Writer {
    fn take(
        &mut self,
        trace: &mut Trace,
        at: Nanos,
        thread: u64,
        verb: &str,
        mut fields: Fields,
    ) -> Option<()> {
        trace.last_event = trace.last_event.max(at);
        if thread == MAIN
            && matches!(verb, "load" | "loaded" | "threw" | "compile" | "turn" | "exit")
            && let Some(compiling) = self.compiling.take()
        {
            trace.loads[compiling].end = Some(at);
        }
        let begun = Load { thread, start: at, ..Load::default() };
        match verb {
            "fact" => trace.facts.add(&fields.word()?, fields.rest()),
            "load" => {
                let (name, importer) = (fields.word()?, fields.word());
                let is_early = fields.0 == "early";
                self.open.entry(thread).or_default().push(trace.loads.len());
                trace.loads.push(Load { name, importer, is_early, ..begun });
            }
            "loaded" | "threw" => {
                let load = match (self.open.get_mut(&thread).and_then(Vec::pop), &mut trace.fork) {
                    (Some(open), _) => &mut trace.loads[open],
                    (None, Some(fork)) => fork.ends.push_mut(begun),
                    (None, None) => return None,
                };
                (load.end, load.has_failed) = (Some(at), verb == "threw");
                (load.file, load.bytes) = (fields.word(), fields.number());
            }
            "compile" => {
                let (name, end) = (file_of(&fields.word()?), (thread != MAIN).then_some(at));
                self.compiling = (thread == MAIN).then_some(trace.loads.len()).or(self.compiling);
                trace.loads.push(Load { name, part: Part::Compiling, end, ..begun });
            }
            "compiled" => {
                let name = trace.loads[*self.open.get(&thread)?.last()?].name.clone();
                let end = Some(fields.time()? + self.offset);
                trace.loads.push(Load { name, part: Part::Compiling, end, ..begun });
            }
            "pause" => trace.pauses.push((thread, at..fields.time()? + self.offset)),
            "collected" => {
                let since = fields.time()? + self.offset;
                trace.collected.push((since..at, std::iter::from_fn(|| fields.time()).collect()));
            }
            "ask" => event_loop::ask(&mut trace.event_loop, at, fields, &self.frames)?,
            "callback" => event_loop::callback(&mut trace.event_loop, at, fields)?,
            "profiled" => trace.profiled.push(at..fields.time()? + self.offset),
            "profiler" => trace.profiler_start = Some(at..fields.time()? + self.offset),
            "usage" => trace.readings.extend(reading(at, fields)),
            "frame" => _ = self.frames.insert(fields.number()?, place(&fields.rest())?),
            "sample" => {
                let (state, cpu) = (fields.word()?.parse().unwrap_or_default(), fields.time());
                // There is no holder of a lock, and no frame is kept from the last sample.
                let stack = self.stack(fields.0.split(' ').skip(2))?;
                trace.samples.push(Sample { at, cpu, state, stack, holder: None });
            }
            "beside" => {
                let (thread, stack) = (fields.word()?, self.stack(fields.0.split_whitespace())?);
                trace.beside.push(Glimpse { at, thread, state: State::default(), stack });
            }
            "call" => {
                let call = calls::call(at, &mut fields)?;
                trace.calls.push((call, self.stack(fields.0.split_whitespace())?));
            }
            "strand" => {
                let id = fields.number()?;
                let stand = if fields.0.is_empty() { None } else { Some(self.stand(fields)?) };
                trace.strands.push(Strand { at, id, stand });
            }
            "failed" => {
                trace.exception.push(fields.rest().replace(['\n', '\t'], " "));
                trace.failed = (trace.exception[0] != INTERRUPT).then_some(at);
            }
            "stack" if trace.printed.is_empty() => {
                trace.printed = fields.rest().lines().map(str::to_owned).collect();
            }
            "listen" => _ = trace.listen.get_or_insert(at),
            "alive" => (trace.is_alive, trace.last_reading) = (true, reading(at, fields)),
            "count" => trace.has_gap |= self.lines <= fields.number()?,
            "exit" => {
                (trace.exit, trace.failed) =
                    (Some(at), trace.failed.or(is_error(fields).then_some(at)))
            }
            "done" => trace.done = Some(at),
            _ => {}
        }
        Some(())
    }

    /// Of the ids of frames, the outermost first.
    fn stack<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Option<Vec<Place>> {
        let places = ids.take(DEEPEST_STACK).map(|id| self.frames.get(&id.parse().ok()?).cloned());
        let mut stack = places.collect::<Option<Vec<_>>>()?;
        stack.reverse();
        Some(stack)
    }

    fn stand(&self, mut fields: Fields) -> Option<Stand> {
        let (state, awaits, name) = (fields.word()?, fields.word()?, fields.word()?);
        let is_task = state == "task";
        Some(Stand {
            thread: (!is_task).then_some(name),
            state: if is_task { State::Blocked } else { state.parse().unwrap_or_default() },
            awaits: match &*awaits {
                "?" => Awaits::Anyone,
                ids => Awaits::These(ids.split(',').flat_map(str::parse).collect()),
            },
            stack: self.stack(fields.0.split_whitespace())?,
        })
    }
}

/// Whether a line tells how its process failed.
pub fn is_of_failure(mut fields: Fields) -> bool {
    fields.word().is_some_and(|verb| {
        matches!(&*verb, "failed" | "stack") || (verb == "exit" && is_error(fields))
    })
}

/// By custom, a status from 128 on says that a signal stopped it.
fn is_error(mut status: Fields) -> bool {
    status.number::<i32>().is_some_and(|it| it != 0 && it < 128)
}

fn reading(at: Nanos, mut fields: Fields) -> Option<Reading> {
    Some(Reading { at, cpu: fields.time()?, queued: fields.time(), cpu_of_all: fields.time()? })
}

/// Of `main(/srv/app.py:3)`, or of `main(/srv/app.js:3:9)`.
fn place(frame: &str) -> Option<Place> {
    let (function, location) = frame.strip_suffix(')')?.split_once('(')?;
    let (rest, _) = location.rsplit_once(':')?;
    let before_line = rest.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
    let file = before_line.map_or(rest, |(file, _)| file);
    Some(Place::in_file(file, function, &location[file.len() + 1..]))
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::made_up::ms;

    /// Of lines as milliseconds, pid and the rest, between commas.
    pub fn traces(lines: &str) -> Vec<Trace> {
        let mut traces = Traces::default();
        for line in lines.split(',') {
            let mut fields = Fields(line.trim());
            let (at, pid) = (ms(fields.number().unwrap()), fields.number().unwrap());
            traces.take(at, pid, MAIN, fields, None).expect(line);
        }
        traces.all
    }

    pub fn loads(trace: &Trace) -> Vec<(&str, Nanos, Option<Nanos>)> {
        trace.loads.iter().map(|it| (&*it.name, it.start, it.end)).collect()
    }

    #[test]
    fn an_es_module_is_compiled_until_the_next_event_of_its_thread() {
        let all = traces(
            "1 1 process 0, 2 1 compile file:///a%20b.js?x, 3 1 usage 1 1 1, 5 1 compile c, 9 1 turn",
        );
        assert_eq!(loads(&all[0]), [("/a b.js", ms(2), Some(ms(5))), ("c", ms(5), Some(ms(9)))]);
    }
}
