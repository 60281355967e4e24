//! What a start waited for while its event loop was idle.
//!
//! Many things are pending at once, and most are not awaited. So this goes backwards from the callback that ended the
//! start: to the ask that it answered, to the callback in which that was made, and so on to the main script.

use std::ops::Range;

use foldhash::HashSet;
use itertools::Itertools;

use crate::model::Nanos;
use crate::runtime::trace::{Ask, EventLoop};

/// A port or a line of output is noticed no later than this.
const NOTICED_WITHIN: Nanos = Nanos::from_millis(250);

#[derive(Clone, Copy)]
pub enum End {
    Exit(Nanos),
    /// The program goes on, and its sign of ready was noticed then.
    Noticed(Nanos),
    /// It hangs.
    GivenUp(Nanos),
}

impl End {
    pub fn at(self) -> Nanos {
        let (Self::Exit(at) | Self::Noticed(at) | Self::GivenUp(at)) = self;
        at
    }
}

/// From an ask to its answer, or for ever, with the index of the ask.
pub type Wait = (Range<Nanos>, usize);

/// In time order. They do not overlap.
pub fn awaited(event_loop: &EventLoop, end: End) -> Vec<Wait> {
    let history = History::of(event_loop, end);
    let mut all = match end {
        End::Exit(_) => history.leading_to(history.last()),
        End::Noticed(_) => history.around_sign(),
        End::GivenUp(_) => history.unanswered().unwrap_or_default(),
    };
    all.reverse();
    all
}

/// What others ask of the program, such as a probe of its health.
fn is_incoming(ask: &Ask) -> bool {
    ask.kind == "incoming" || ask.kind.ends_with("SERVERWRAP")
}

fn is_interval(ask: &Ask) -> bool {
    ask.kind.starts_with("Interval")
}

fn is_timer(ask: &Ask) -> bool {
    ask.kind.starts_with("Timeout") || is_interval(ask)
}

/// Its lists of waits begin with the latest.
struct History<'a> {
    event_loop: &'a EventLoop,
    end: Nanos,
    /// By ask: a client's, or a timer that goes on past the end.
    is_background: Vec<bool>,
    /// By callback: one of those has set it off.
    is_aside: Vec<bool>,
}

impl<'a> History<'a> {
    fn of(event_loop: &'a EventLoop, end: End) -> Self {
        let goes_on = |ask: &&Ask| match end {
            // A timer that is set again and again may be the retry that it hangs in.
            End::GivenUp(_) if !is_interval(ask) && !ask.is_unref => false,
            _ => is_timer(ask) && (ask.is_pending || ask.at > end.at()),
        };
        let asks = &event_loop.asks;
        let places: HashSet<_> =
            asks.iter().filter(goes_on).map(|it| (&it.kind, &it.stack)).collect();
        let is_background =
            asks.iter().map(|it| is_incoming(it) || places.contains(&(&it.kind, &it.stack)));
        let is_background = is_background.collect();
        let mut history = Self { event_loop, end: end.at(), is_background, is_aside: Vec::new() };
        for callback in 0..event_loop.callbacks.len() {
            let is_aside = history.cause(callback).is_some_and(|(ask, _)| history.is_beside(ask));
            history.is_aside.push(is_aside);
        }
        history
    }

    /// The ask that it answers, and the callback in which that was made.
    fn cause(&self, callback: usize) -> Option<(usize, usize)> {
        let ask = self.event_loop.callbacks.get(callback)?.ask?;
        Some((ask, self.event_loop.asks[ask].during)).filter(|(_, during)| *during < callback)
    }

    fn is_beside(&self, ask: usize) -> bool {
        self.is_background[ask]
            || self.is_aside.get(self.event_loop.asks[ask].during) == Some(&true)
    }

    /// The callbacks that may have ended the start, the latest first.
    fn candidates(&self) -> impl Iterator<Item = usize> {
        let begun = self.event_loop.callbacks.partition_point(|it| it.idle.end <= self.end);
        (0..begun).rev().filter(|it| !self.is_aside[*it])
    }

    fn last(&self) -> Option<usize> {
        let keeps_alive = |(ask, _): (usize, usize)| !self.event_loop.asks[ask].is_unref;
        self.candidates().find(|it| self.cause(*it).is_some_and(keeps_alive))
    }

    fn leading_to(&self, callback: Option<usize>) -> Vec<Wait> {
        let EventLoop { asks, callbacks } = self.event_loop;
        let chain = std::iter::successors(callback, |it| Some(self.cause(*it)?.1));
        let answers = chain.filter_map(|it| Some((self.cause(it)?.0, callbacks[it].idle.end)));
        let awaited = answers.filter(|(ask, _)| !self.is_background[*ask]);
        awaited.map(|(ask, answered)| (asks[ask].at..answered, ask)).collect()
    }

    /// What went on between a sign and its notice may not have been awaited, so it has no say in what came before.
    fn around_sign(&self) -> Vec<Wait> {
        let callbacks = &self.event_loop.callbacks;
        let has_just_ended = |callback: &usize| {
            callbacks
                .get(callback + 1)
                .is_none_or(|next| next.idle.start + NOTICED_WITHIN >= self.end)
        };
        let sign = self.candidates().find(|it| callbacks[*it].gives_sign).filter(has_just_ended);
        let signed = sign.map_or(Nanos::ZERO, |it| callbacks[it].idle.end);
        let since = self.leading_to(self.last()).into_iter();
        let since = since.map(|(time, ask)| (time.start.max(signed)..time.end, ask));
        since.filter(|(time, _)| !time.is_empty()).chain(self.leading_to(sign)).collect()
    }

    /// A request that has had no answer, or else a timer. None where those of several places have had none.
    fn unanswered(&self) -> Option<Vec<Wait>> {
        let asks = &self.event_loop.asks;
        let pending = (0..asks.len()).filter(|it| asks[*it].is_pending && !self.is_beside(*it));
        let (timers, requests): (Vec<_>, Vec<_>) = pending.partition(|it| is_timer(&asks[*it]));
        let suspects = if requests.is_empty() { timers } else { requests };
        let begins_at = |ask: usize| {
            let mut lineage = std::iter::successors(Some(&asks[ask]), |it| Some(&asks[it.within?]));
            lineage.find(|it| !it.stack.is_empty()).map(|it| &it.stack)
        };
        let ask =
            *suspects.last().filter(|_| suspects.iter().map(|it| begins_at(*it)).all_equal())?;
        Some(
            [vec![(asks[ask].at..Nanos::MAX, ask)], self.leading_to(Some(asks[ask].during))]
                .concat(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::runtime::trace::Callback;

    /// Each is a kind, the callback in which it was asked for, and when it was answered. One with `!` gives a sign.
    fn blamed(answers: &[(&str, usize, i64)], end: End) -> Vec<(String, Nanos, Nanos)> {
        let mut all = EventLoop { callbacks: vec![Callback::default()], ..EventLoop::default() };
        for &(kind, during, at) in answers {
            let is_pending = kind == "Timeout:again";
            let (gives_sign, kind) = (kind.ends_with('!'), kind.trim_end_matches('!').to_owned());
            let idle = all.callbacks.last().unwrap().idle.end..ms(at);
            all.callbacks.push(Callback { idle, ask: Some(all.asks.len()), gives_sign });
            let at = all.callbacks[during].idle.end;
            all.asks.push(Ask { at, kind, is_pending, during, ..Ask::default() });
        }
        let named =
            |(time, ask): (Range<_>, usize)| (all.asks[ask].kind.clone(), time.start, time.end);
        awaited(&all, end).into_iter().map(named).collect()
    }

    fn waits<const N: usize>(all: [(&str, i64, i64); N]) -> [(String, Nanos, Nanos); N] {
        all.map(|(kind, from, to)| (kind.to_owned(), ms(from), ms(to)))
    }

    #[test]
    fn of_two_that_run_at_once_the_one_that_the_start_goes_on_from_is_awaited() {
        let answers = [("cache", 0, 100), ("database", 0, 300), ("query", 2, 400)];
        let expected = waits([("database", 0, 300), ("query", 300, 400)]);
        assert_eq!(blamed(&answers, End::Exit(ms(401))), expected);
    }

    #[test]
    fn neither_an_interval_nor_what_it_sets_off_nor_a_client_ends_the_start() {
        let answers = [
            ("database", 0, 300),
            ("Timeout:again", 0, 700),
            ("ping", 2, 710),
            ("incoming", 0, 720),
        ];
        assert_eq!(blamed(&answers, End::Noticed(ms(730))), waits([("database", 0, 300)]));
    }

    #[test]
    fn what_ends_between_a_sign_and_its_notice_takes_nothing_from_before_the_sign() {
        let answers = [("database!", 0, 300), ("warm-up", 0, 305)];
        let expected = waits([("database", 0, 300), ("warm-up", 300, 305)]);
        assert_eq!(blamed(&answers, End::Noticed(ms(310))), expected);
        assert_eq!(blamed(&answers, End::Exit(ms(310))), waits([("warm-up", 0, 305)]));
    }

    #[test]
    fn a_line_that_was_printed_long_before_the_end_is_no_sign() {
        let answers = [("banner!", 0, 100), ("database", 0, 900)];
        assert_eq!(blamed(&answers, End::Noticed(ms(910))), waits([("database", 0, 900)]));
    }
}
