//! Where each measure comes from: a run's totals, and the gauges at the ends of its steps.

use std::ops::Range;

use foldhash::HashMap;

use super::phases::Slice;
use super::self_time::{self, Item, Stretch};
use crate::model::{Clock, Gauge, Nanos, Run, Work, share};

/// The share of a start that it waits for a processor, from which on its machine is starved.
pub const STARVED: f64 = 1.0 / 3.0;

/// The work in the self time of each step and gap that has readings around it.
#[derive(Default)]
pub struct WorkByItem {
    /// Both are empty for a run without gauges.
    steps: Vec<Work>,
    gaps: Vec<Work>,
    /// Of the start-up thread.
    blocked: Option<i64>,
}

impl WorkByItem {
    pub fn of(run: &Run, gaps: &[Slice]) -> Self {
        if run.gauges.is_empty() {
            return Self::default();
        }
        let gauges = by_thread(run);
        let starvation =
            (share(queued(run).unwrap_or(0), run.total.0) / STARVED - 1.0).clamp(0.0, 1.0);
        let unknown = |count| vec![Work::default(); count];
        let mut work_by_item =
            Self { steps: unknown(run.steps.len()), gaps: unknown(gaps.len()), ..Self::default() };
        for (thread, stretches) in self_time::stretches(run, gaps) {
            let gauges = gauges.get(&thread).map_or(&[][..], Vec::as_slice);
            let (mut around, mut last_gap) = (HashMap::<usize, Option<Item>>::default(), None);
            let is_read = |step: &usize| {
                gauges.binary_search_by_key(&run.steps[*step].start, |it| it.at).is_ok()
            };
            for Stretch { item, time } in stretches {
                // A span of a marks library has no readings, so its work is that of the step or gap around it.
                let item = match item {
                    Item::Gap(_) => Some(*last_gap.insert(item)),
                    Item::Step(step) if is_read(&step) => Some(item),
                    Item::Step(step) => {
                        let outer = std::iter::successors(Some(step), |it| run.steps[*it].parent());
                        let read = |it| is_read(&it).then_some(Some(Item::Step(it)));
                        let mut known =
                            outer.filter_map(|it| around.get(&it).copied().or(read(it)));
                        let found = known.next().unwrap_or(last_gap);
                        around.insert(step, found);
                        found
                    }
                };
                let Some(item) = item else { continue };
                let work = counted(gauges, &time, starvation).unwrap_or_default();
                let sum = match item {
                    Item::Step(step) => &mut work_by_item.steps[step],
                    Item::Gap(gap) => &mut work_by_item.gaps[gap],
                };
                *sum = sum.plus(work);
                if let (None, Some(blocked)) = (thread, work.blocked_ns) {
                    *work_by_item.blocked.get_or_insert(0) += blocked;
                }
            }
        }
        work_by_item
    }

    pub fn of_item(&self, item: Item) -> Work {
        let work = match item {
            Item::Step(step) => self.steps.get(step),
            Item::Gap(gap) => self.gaps.get(gap),
        };
        work.copied().unwrap_or_default()
    }

    pub fn of_items(&self, items: &[Item]) -> Work {
        items.iter().fold(Work::default(), |sum, item| sum.plus(self.of_item(*item)))
    }

    /// The counts and the CPU time are of all threads, and the waits are the start-up thread's.
    pub fn of_run(&self, run: &Run) -> Work {
        run.work.or(Work {
            allocated_bytes: None,
            loaded: run.gauges.iter().map(|it| it.classes).max().filter(|_| run.is_ready()),
            // The system counts in ticks, of which none may have passed.
            cpu_ns: run.usage.cpu.map(|cpu| cpu.0).filter(|cpu| *cpu > 0),
            queued_ns: queued(run),
            blocked_ns: self.blocked,
        })
    }
}

/// The start-up thread's wait for a processor.
pub fn queued(run: &Run) -> Option<i64> {
    let last = || run.gauges.iter().rfind(|gauge| gauge.thread.is_none())?.queued;
    run.work.queued_ns.or_else(|| Some(last()?.min(run.total).0))
}

/// The start-up thread's begin with the program's own start, at which nothing had been done.
fn by_thread(run: &Run) -> HashMap<Option<usize>, Vec<Gauge>> {
    let mut gauges = HashMap::<Option<usize>, Vec<Gauge>>::default();
    let none = Some(Nanos::ZERO);
    let first = run.gauges.iter().find(|gauge| gauge.thread.is_none());
    if let Some(first) = first.filter(|it| run.clock == Clock::Process && it.cpu != none) {
        let at = run.instants.program_zero().min(first.at);
        let (allocated, cpu) = (first.allocated.map(|_| 0), first.cpu.and(none));
        let [queued, paused, stolen, waited] = [none; 4];
        let zero = Gauge { at, allocated, cpu, queued, paused, stolen, waited, ..Gauge::default() };
        gauges.insert(None, vec![zero]);
    }
    for gauge in &run.gauges {
        gauges.entry(gauge.thread).or_default().push(*gauge);
    }
    gauges
}

/// What the counters rose by. Each end of a step has a reading; the border of two gaps lies between two.
/// `starvation` goes from 0, for a machine that is not starved, to 1.
fn counted(gauges: &[Gauge], time: &Range<Nanos>, starvation: f64) -> Option<Work> {
    let around = |at: Nanos| {
        let next = gauges.partition_point(|gauge| gauge.at < at);
        let after = gauges.get(next)?;
        let before = if after.at == at { after } else { gauges.get(next.checked_sub(1)?)? };
        Some((before, after, (at - before.at).share_of(after.at - before.at)))
    };
    let ends = [around(time.start)?, around(time.end)?];
    let rise = |counter: fn(&Gauge) -> Option<i64>| {
        let [start, end] = ends.map(|(before, after, part)| {
            let (one, other) = (counter(before)?, counter(after)?);
            Some(one.saturating_add((other.saturating_sub(one) as f64 * part) as i64))
        });
        Some(end?.saturating_sub(start?).max(0))
    };
    let length = (time.end - time.start).0;
    let (allocated_bytes, loaded) = (rise(|it| it.allocated), rise(|it| Some(it.classes)));
    let counts = Work { allocated_bytes, loaded, ..Work::default() };
    let Some(cpu) = rise(|it| Some(it.cpu?.0)).map(|cpu| cpu.min(length)) else {
        return Some(counts);
    };
    let queued = rise(|it| Some(it.queued?.0)).map(|queued| queued.min(length - cpu));
    let paused = rise(|it| Some(it.paused?.0));
    let stolen = rise(|it| Some(it.stolen?.0)).unwrap_or(0);
    // A pause or steal takes nothing from a thread that is waiting anyway.
    let waited = rise(|it| Some(it.waited?.0));
    let blocked = queued.zip(paused).map(|(queued, paused)| {
        let off = length - cpu - queued;
        // It also waits for the runtime's own threads and locks, whose holders are as starved as it is. That
        // can be left out where the program's own waits are counted apart.
        let held_up = waited.map_or(0, |_| (queued as f64 * starvation) as i64);
        (off - paused - held_up).saturating_sub(stolen).max(waited.unwrap_or(0).min(off))
    });
    Some(Work { cpu_ns: Some(cpu), queued_ns: queued, blocked_ns: blocked, ..counts })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::profile::Profile;
    use crate::made_up::{self, gauge, ms};

    fn work(bytes: i64, loaded: i64, [cpu, queued, blocked]: [i64; 3]) -> Work {
        let [cpu_ns, queued_ns, blocked_ns] = [cpu, queued, blocked].map(|it| Some(ms(it).0));
        Work { allocated_bytes: Some(bytes), loaded: Some(loaded), cpu_ns, queued_ns, blocked_ns }
    }

    #[test]
    fn a_step_has_what_its_children_leave_and_a_pause_is_not_blocked() {
        let recording = made_up::events(&[
            "100 1 begin a a",
            &gauge("100 1", 1000, 10, [60, 30, 0]),
            "200 1 begin b b",
            &gauge("200 1", 1500, 12, [160, 30, 0]),
            "600 1 end b",
            &gauge("600 1", 9500, 42, [210, 130, 100]),
            "700 1 end a",
            &gauge("700 1", 9600, 43, [310, 130, 100]),
            "700 1 ready",
            "700 1 fact work.allocatedBytes 20000",
        ]);
        let profile = Profile::of(&recording);
        let of = |item| profile.work_by_item.of_item(item);
        assert_eq!(of(Item::Gap(0)), work(1000, 10, [60, 30, 10]));
        assert_eq!(of(Item::Step(0)), work(600, 3, [200, 0, 0]));
        assert_eq!(of(Item::Step(1)), work(8000, 30, [50, 100, 150]));
        assert_eq!(profile.work(), Work { cpu_ns: None, ..work(20000, 43, [0, 130, 160]) });
    }

    #[test]
    fn steal_is_not_blocked_time_and_hides_no_sleep() {
        let blocked = |[paused, stolen, waited]: [i64; 3]| {
            let reading = gauge("400 1", 0, 0, [100, 50, paused]);
            let reading = format!("{reading} {} {}", ms(stolen).0, ms(waited).0);
            let recording =
                made_up::events(&["0 1 begin a a", "400 1 end a", &reading, "400 1 ready"]);
            Profile::of(&recording).work().blocked_ns.map(Nanos)
        };
        let cases = [[0, 0, 0], [20, 200, 0], [0, 900, 0], [120, 100, 150], [0, 0, 300]];
        assert_eq!(cases.map(blocked), [250, 30, 0, 150, 250].map(|it| Some(ms(it))));
    }

    #[test]
    fn a_starved_threads_wait_for_the_runtime_is_not_blocked_time_and_hides_no_sleep() {
        let blocked = |[cpu, queued, waited]: [i64; 3]| {
            let reading = format!("{} 0 {}", gauge("1000 1", 0, 0, [cpu, queued, 0]), ms(waited).0);
            let recording =
                made_up::events(&["0 1 begin a a", "1000 1 end a", &reading, "1000 1 ready"]);
            Profile::of(&recording).work().blocked_ns.map(Nanos)
        };
        let cases = [[500, 250, 0], [200, 500, 0], [50, 700, 0], [50, 700, 150]];
        assert_eq!(cases.map(blocked), [250, 50, 0, 150].map(|it| Some(ms(it))));
    }

    #[test]
    fn without_the_wait_for_a_processor_nothing_is_called_blocked() {
        let lines = ["0 1 begin a a", "90 1 end a", "90 1 gauge 5 7 800 -1 0", "90 1 ready"];
        let Work { allocated_bytes, blocked_ns, queued_ns, .. } =
            Profile::of(&made_up::events(&lines)).work_by_item.of_item(Item::Step(0));
        assert_eq!((allocated_bytes, queued_ns, blocked_ns), (Some(800), None, None));
    }

    #[test]
    fn a_background_step_has_its_own_work_and_its_wait_is_not_the_starts() {
        let recording = made_up::events(&[
            "10 2 begin b b",
            &gauge("10 2", 100, 5, [1, 0, 0]),
            "90 2 end b",
            &gauge("90 2", 700, 5, [11, 0, 0]),
            &gauge("100 1", 50, 5, [100, 0, 0]),
            "100 1 ready",
        ]);
        let profile = Profile::of(&recording);
        assert_eq!(profile.work_by_item.of_item(Item::Step(0)), work(600, 0, [10, 0, 70]));
        assert_eq!(profile.work().blocked_ns, Some(0));
    }

    #[test]
    fn a_new_start_up_thread_goes_on_from_the_old_ones_counts() {
        let recording = made_up::events(&[
            &gauge("100 1", 1000, 5, [60, 40, 0]),
            "100 2 lead",
            "100 2 begin a a",
            &gauge("100 2", 0, 5, [0, 0, 0]),
            "200 2 end a",
            &gauge("200 2", 300, 6, [70, 30, 0]),
            "200 2 ready",
        ]);
        let profile = Profile::of(&recording);
        assert_eq!(profile.work_by_item.of_item(Item::Step(0)), work(300, 1, [70, 30, 0]));
        assert_eq!(profile.work().queued_ns, Some(ms(70).0));
    }

    #[test]
    fn the_work_of_a_span_without_readings_is_not_shared_out_by_time() {
        let recording = made_up::events(&[
            "0 1 begin a a",
            "10 1 begin s s",
            "90 1 end s",
            "100 1 end a",
            &gauge("100 1", 900, 5, [100, 0, 0]),
            "100 1 ready",
        ]);
        let [bean, span] =
            [0, 1].map(|step| Profile::of(&recording).work_by_item.of_item(Item::Step(step)));
        assert_eq!((bean.allocated_bytes, span), (Some(900), Work::default()));
    }
}
