//! When a thread or a connection was active, and which of that was only a timer's doing.

use crate::model::Nanos;

/// A program that does nothing for this long has finished its start. Two seconds are a common pause within one.
pub const QUIET: Nanos = Nanos::from_millis(2500);
/// Less than this is the ticking of any idle runtime, or a hiccup of the machine.
pub const NOTABLE: Nanos = Nanos::from_millis(25);
/// A timer whose ticks are only sometimes notable is known by the smaller ones too.
const NEGLIGIBLE: Nanos = Nanos::from_millis(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spell {
    pub start: Nanos,
    pub end: Nanos,
    /// Its CPU time, or the time that it waited.
    pub size: Nanos,
}

#[derive(Default)]
pub struct Spells {
    /// Each with the rest before it.
    all: Vec<(Nanos, Spell)>,
    rests_since: Option<Nanos>,
    is_open: bool,
}

impl Spells {
    /// What happened since the last look. Activity in looks that follow one another is one spell.
    pub fn see(&mut self, now: Nanos, part: Option<Spell>) {
        let rests_since = *self.rests_since.get_or_insert(now);
        match (part, self.all.last_mut().filter(|_| self.is_open)) {
            (Some(part), Some((_, open))) => {
                (open.end, open.size) = (part.end, open.size + part.size)
            }
            (Some(part), None) => self.all.push((part.start - rests_since, part)),
            (None, Some((_, open))) if open.size < NEGLIGIBLE => _ = self.all.pop(),
            (None, Some((_, open))) => self.rests_since = Some(open.end),
            (None, None) => {}
        }
        self.is_open = part.is_some();
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn forget_until(&mut self, at: Nanos) {
        let closed = self.all.len() - usize::from(self.is_open);
        self.all.drain(..self.all[..closed].partition_point(|(_, it)| it.end <= at));
    }

    /// The notable ones that are not a timer's, and whether a timer has notable ones too. A timer's are alike,
    /// come after a longer rest, and keep coming. In a loop that sleeps, the rest is enough.
    pub fn notable(&self, now: Nanos, loop_began: Option<Nanos>) -> (Vec<Spell>, bool) {
        let follows_rest = |(rest, spell): &(Nanos, Spell)| *rest >= spell.size + spell.size;
        let mut sizes =
            Vec::from_iter(self.all.iter().filter(|it| follows_rest(it)).map(|it| it.1.size));
        sizes.sort();
        let usual = sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        let is_tick = |it: &&(Nanos, Spell)| follows_rest(it) && it.1.size.0 <= usual.0 * 4;
        let is_turn =
            |it: &(Nanos, Spell)| follows_rest(it) && loop_began.is_some_and(|at| it.1.start >= at);
        let ticks = Vec::from_iter(self.all.iter().filter(is_tick));
        let has_timer = matches!(ticks[..], [_, .., (_, last)] if now - last.end < QUIET);
        let notable = self.all.iter().filter(|(_, it)| it.size >= NOTABLE);
        let (timers, own): (Vec<&_>, Vec<_>) =
            notable.partition(|it| is_turn(it) || (has_timer && is_tick(it)));
        (own.into_iter().map(|it| it.1).collect(), !timers.is_empty())
    }
}

/// From that instant on, the end of the last spell before the first long quiet.
pub fn last_activity(since: Nanos, mut spells: Vec<Spell>) -> Nanos {
    spells.sort_by_key(|it| it.start);
    spells.iter().fold(since, |end, it| if it.start - end < QUIET { end.max(it.end) } else { end })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    /// Of spells as their starts and lengths.
    fn judged(spells: &[(i64, i64)], now: i64) -> (Nanos, bool) {
        let mut all = Spells::default();
        all.see(ms(0), None);
        for &(start, length) in spells {
            let end = ms(start + length);
            all.see(end, Some(Spell { start: ms(start), end, size: ms(length) }));
            all.see(end, None);
        }
        let (own, has_timer) = all.notable(ms(now), None);
        (last_activity(ms(0), own), has_timer)
    }

    #[test]
    fn work_counts_after_a_pause_and_not_after_a_long_quiet() {
        assert_eq!(judged(&[(0, 300), (2300, 100), (4000, 5)], 5000), (ms(2400), false));
        assert_eq!(judged(&[(0, 300), (8000, 100)], 9000), (ms(300), false));
    }

    #[test]
    fn a_timers_ticks_do_not_count_for_as_long_as_they_keep_coming() {
        let ticks = [(0, 300), (1300, 30), (2300, 20), (3300, 40)];
        assert_eq!(judged(&ticks, 4000), (ms(300), true));
        assert_eq!(judged(&ticks, 6000), (ms(3340), false));
    }

    #[test]
    fn larger_work_among_the_ticks_counts() {
        let ticks = [(500, 5), (1000, 5), (1500, 200), (2200, 5), (2700, 5)];
        assert_eq!(judged(&ticks, 3000), (ms(1700), false));
    }
}
