//! Puts the times of a writer that has a clock of its own on ours, and holds them against when its lines arrive.

use std::ops::Range;

use crate::model::{Code, Nanos, Warning};

/// A line is read some time after it is written, and the first one's delay is in all that follow.
const SLACK: Nanos = Nanos::from_millis(250);

/// The wall clock has ticks of 16 ms on Windows.
const WALL_TICK: Nanos = Nanos::from_millis(20);

/// When a line of a running program was read, on our clock.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub at: Nanos,
    pub spawned: Nanos,
    /// What the wall clock is ahead of ours.
    pub epoch: Nanos,
}

impl Arrival {
    /// What to add to the times of a writer whose line this is. `wall` is what it read from the wall clock `during`
    /// that time of its own. A program's wall clock may be faked, so that counts only where it fits the arrival better.
    pub fn offset(self, during: Range<Nanos>, wall: Option<Nanos>) -> Nanos {
        let same_clock = during.start - WALL_TICK..during.end + WALL_TICK;
        let told = wall.map(|it| it - self.epoch).filter(|it| !same_clock.contains(it));
        // What is read just after the program's exit counts as arriving at the exit, though a child that
        // lives on may have written it a moment later.
        let possible = self.spawned - WALL_TICK..=self.at + SLACK;
        let written = std::iter::once(during.start).chain(told).filter(|it| possible.contains(it));
        written.min_by_key(|it| it.0.abs_diff(self.at.0)).unwrap_or(self.at) - during.start
    }
}

#[derive(Debug, Default)]
pub struct ClockCheck {
    /// The time and the arrival of its first line.
    first: Option<(Nanos, Nanos)>,
    pub fault: Option<Warning>,
}

impl ClockCheck {
    pub fn see(&mut self, time: Nanos, arrival: Nanos) {
        let (first_time, first_arrival) = *self.first.get_or_insert((time, arrival));
        let (told, passed) = (time - first_time, arrival - first_arrival);
        let advice = match self.fault {
            None if told > passed + SLACK => "Its lines waited in a buffer: write each at once",
            None if passed > SLACK && told.share_of(passed) < 0.01 => "Times are nanoseconds",
            _ => return,
        };
        let message = format!(
            "the times cannot be right: two lines that arrived {passed} apart are {told} apart on the \
             program's clock, which is {}. {advice}, on the monotonic clock.",
            name_of(time)
        );
        self.fault = Some(Warning::new(Code::WrongClock, message));
    }
}

fn name_of(time: Nanos) -> String {
    let now = Nanos::since_1970();
    let mut units = ["nanoseconds", "microseconds", "milliseconds", "seconds"].into_iter().zip(0..);
    let unit =
        units.find(|(_, place)| (0.99..1.01).contains(&(time.share_of(now) * 1e3f64.powi(*place))));
    unit.map_or("one of its own".to_owned(), |(unit, _)| format!("the wall clock in {unit}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn a_writer_is_moved_only_if_its_clock_is_another() {
        let arrival = Arrival { at: ms(1100), spawned: ms(1000), epoch: ms(50_000) };
        for (case, from, to, wall, offset) in [
            ("the same clock, and a coarse wall clock", 1050, 1050, 51_065, 0),
            ("the same, held up between its readings", 1010, 1090, 51_085, 0),
            ("the same, with a faked wall clock", 1050, 1050, 9_000_000, 0),
            ("one that counts a Mac's sleep", 1200, 1200, 51_050, -150),
            ("one that begins with the process", 3, 3, 51_050, 1047),
            ("that one, with a faked wall clock", 3, 3, 9_000_000, 1097),
        ] {
            assert_eq!(arrival.offset(ms(from)..ms(to), Some(ms(wall))), ms(offset), "{case}");
        }
    }

    #[test]
    fn a_clock_may_run_a_little_ahead_of_the_arrivals_or_far_behind_them() {
        let is_faulted = |told: i64, passed: i64| {
            let mut check = ClockCheck::default();
            check.see(ms(7000), ms(50));
            check.see(ms(7000 + told), ms(50 + passed));
            check.fault.is_some()
        };
        let sound = [(1000, 1000), (1200, 1000), (100, 1000), (0, 200)];
        assert_eq!(sound.map(|(a, b)| is_faulted(a, b)), [false; 4]);
        assert_eq!([(1000, 0), (1, 1000)].map(|(a, b)| is_faulted(a, b)), [true; 2]);
    }
}
