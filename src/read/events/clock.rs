//! Holds the times of a writer that has a clock of its own against when its lines arrive.

use crate::model::{Code, Nanos, Warning};

/// A line is read some time after it is written, and the first one's delay is in all that follow.
const SLACK: Nanos = Nanos::from_millis(250);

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
