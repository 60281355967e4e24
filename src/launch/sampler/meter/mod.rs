//! Takes the totals of a start over all its processes, and the pace of the machine beside it.

mod counts;
mod pace;
mod upkeep;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::launch::os;
use crate::model::{Nanos, Totals, Usage};
use pace::Paces;
use upkeep::Upkeep;

/// A program's own peak may rise by this factor as it shuts down.
const GROWTH_AT_EXIT: f64 = 1.2;

/// The sampler tells it what runs, and the launcher reads it at the end of the start.
#[derive(Clone)]
pub struct Meter(Arc<Mutex<State>>);

struct State {
    /// What the whole machine had used before the launch.
    machine: Option<Nanos>,
    /// A process, and its thread that computes.
    running: Option<(u32, u32)>,
    paces: Paces,
    upkeep: Upkeep,
}

/// The totals at an instant, and what is needed to correct them.
pub struct Metered {
    totals: Totals,
    upkeep: Nanos,
}

impl Meter {
    /// Just before the launch.
    pub fn new() -> Self {
        let (paces, upkeep) = (Paces::before_launch(), Upkeep::default());
        Self(Arc::new(Mutex::new(State {
            machine: counts::of_machine(),
            running: None,
            paces,
            upkeep,
        })))
    }

    /// What the pace of one start can be held against that of another by.
    pub fn workload() -> Option<String> {
        Some(pace::name())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The pace is taken for as long as anyone else holds the meter, and something runs.
    pub(super) fn begin(&self, spawned: Nanos) {
        let meter = Arc::downgrade(&self.0);
        let keep_pace = move || {
            loop {
                let pause = pace::pause_at(os::now() - spawned);
                std::thread::sleep(pause.to_duration());
                let Some(meter) = meter.upgrade().map(Self) else { return };
                let running = meter.state().running;
                if let Some(time) = running.and_then(|(pid, thread)| pace::beside(pid, thread)) {
                    meter.state().paces.add(time, pause);
                }
            }
        };
        // Without it, the pace is that from before the launch.
        let _ = std::thread::Builder::new().name("pace".into()).spawn(keep_pace);
    }

    pub(super) fn follow(&self, running: Option<(u32, u32)>) {
        self.state().running = running;
    }

    /// A process forgets its threads as they end, and its peak as it ends itself.
    pub(super) fn look_at(&self, pid: u32) {
        self.state().upkeep.look_at(pid);
    }

    /// Of these processes, and of all that they have waited for.
    pub fn read(&self, pids: &[u32]) -> Metered {
        let mut state = self.state();
        pids.iter().for_each(|pid| state.upkeep.look_at(*pid));
        let (all, upkeep) = (counts::of_processes(pids), state.upkeep.cpu());
        let machine = counts::of_machine().zip(state.machine).map(|(now, then)| now - then);
        let cpu = all.program_cpu_ns.map(Nanos);
        let totals = Totals {
            program_cpu_ns: cpu.map(|cpu| cpu.since(upkeep).0),
            pace_ns: state.paces.mean().map(|it| it.0),
            others_cpu_ns: machine.zip(cpu).map(|(machine, cpu)| machine.since(cpu).0),
            peak_memory_bytes: all.peak_memory_bytes.max(state.upkeep.peak_bytes),
            ..all
        };
        Metered { totals, upkeep }
    }
}

impl Metered {
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// For a start that was the program's whole life, of which the system tells exactly.
    pub fn add_lifetime(&mut self, lifetime: Usage) {
        let Some(cpu) = lifetime.cpu.map(|cpu| cpu.since(self.upkeep).0) else { return };
        let totals = &mut self.totals;
        // More than that was used by what it has left running.
        if totals.program_cpu_ns <= Some(cpu) {
            (totals.program_cpu_ns, totals.cpu_grain_ns) = (Some(cpu), None);
        }
        match lifetime.peak_memory_bytes.map(|bytes| bytes as i64) {
            None => totals.memory_below_bytes = upkeep::peak_of(std::process::id()),
            peak => totals.peak_memory_bytes = totals.peak_memory_bytes.max(peak),
        }
    }

    /// A command may have ended between two looks, and only the peak of the program's whole life has its memory.
    /// That is a bound and no measure, since it may as well have come after the start.
    pub fn allow_for_ended_commands(&mut self, lifetime: Usage, living: Usage) {
        let has_waited_for_one = self.totals.cpu_grain_ns > Some(0);
        let peak = lifetime.peak_memory_bytes.map(|bytes| bytes as i64);
        let of_living = living.peak_memory_bytes.map(|it| (it as f64 * GROWTH_AT_EXIT) as i64);
        self.totals.memory_below_bytes = (peak.or_else(|| upkeep::peak_of(std::process::id())))
            .filter(|peak| has_waited_for_one && of_living.is_some_and(|it| *peak > it));
    }
}
