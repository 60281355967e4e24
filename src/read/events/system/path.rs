//! Finds the critical path: at each instant, the process that ready was waiting for.
//!
//! A sample seldom says which child a parent waits for, and a child may be in the background. What
//! tells is what happened next: the parent went on when that child ended.

use std::ops::Range;

use super::lines::{Sampled, Seen, Spell};
use crate::model::Nanos;
use crate::model::system::{Blocked, HANDOVER, INTERVAL, WaitKind};

/// Of a parent's living children, so many of the youngest are considered.
const MOST_CHILDREN: usize = 256;
const MOST_ERRANDS: usize = 32;
const DEEPEST: usize = 64;
/// Children end together if no more than this part of the younger one's life lies between their ends.
const TOGETHER: i64 = 8;

/// A stretch of the path, on the stream's clock.
pub struct Stretch<'a> {
    pub time: Range<Nanos>,
    /// An index into the sampled processes.
    pub process: usize,
    pub blocked: Option<Blocked>,
    pub on: Option<&'a str>,
    pub turn: Option<Nanos>,
}

pub struct Finder<'a> {
    all: &'a [Seen],
    end: Nanos,
    has_hung: bool,
    /// By process: the instants at which it had a child, ran another program or ended.
    progress: Vec<Vec<Nanos>>,
    /// By process: its children that live at the instant in question, the oldest first.
    living: Vec<Vec<usize>>,
}

impl<'a> Finder<'a> {
    pub fn new(Sampled { all, .. }: &'a Sampled, end: Nanos, has_hung: bool) -> Self {
        let own = |it: &Seen| it.lives.iter().map(|it| it.start).chain(it.gone).collect();
        let mut progress: Vec<Vec<_>> = all.iter().map(own).collect();
        all.iter().filter_map(|it| Some((it.parent?, it.born))).for_each(|(parent, born)| {
            progress[parent].push(born);
        });
        for instants in &mut progress {
            instants.retain(|at| *at < end);
            instants.sort();
        }
        Self { all, end, has_hung, progress, living: vec![Vec::new(); all.len()] }
    }

    /// `subject` is the process that became ready, as far as that is known. Until it is born, the
    /// start waits for its nearest ancestor.
    pub fn path(mut self, zero: Nanos, subject: usize) -> Vec<Stretch<'a>> {
        let all = self.all;
        let line = Vec::from_iter(std::iter::successors(Some(subject), |it| all[*it].parent));
        let mut unborn = Vec::from_iter((0..all.len()).filter(|it| !all[*it].lives.is_empty()));
        unborn.sort_by_key(|it| all[*it].born);
        let (mut unborn, mut born) = (unborn.into_iter().peekable(), Vec::new());
        let (mut eldest, mut path) = (0, Vec::<Stretch>::new());
        for pair in self.changes(zero).windows(2) {
            let now = pair[0];
            while let Some(child) = unborn.next_if(|it| all[*it].born <= now) {
                born.push(child);
                all[child].parent.into_iter().for_each(|parent| self.living[parent].push(child));
            }
            while born.get(eldest).is_some_and(|it| !all[*it].lives_at(now)) {
                eldest += 1;
            }
            let is_there = |it: &&usize| all[**it].lives_at(now) && !all[**it].lives.is_empty();
            let root = line.iter().take(DEEPEST).find(is_there).or(born.get(eldest));
            match root {
                Some(root) => path.push(self.stretch(*root, now..pair[1])),
                // The last process was seen to be gone a moment before its exit was.
                None => path.last_mut().into_iter().for_each(|last| last.time.end = pair[1]),
            }
        }
        path
    }

    fn changes(&self, zero: Nanos) -> Vec<Nanos> {
        let of_one = |it: &'a Seen| {
            let errands = it.errands.iter().flat_map(|it| [it.time.start, it.time.end]);
            let lives = it.lives.iter().map(|it| it.start).chain(it.gone);
            it.spells.iter().map(|it| it.start).chain(errands).chain(lives)
        };
        let inner = self.all.iter().flat_map(of_one).filter(|at| (zero..self.end).contains(at));
        let mut all = Vec::from_iter(inner.chain([zero, self.end.max(zero)]));
        all.sort();
        all.dedup();
        all
    }

    fn stretch(&mut self, root: usize, time: Range<Nanos>) -> Stretch<'a> {
        let (now, mut chain) = (time.start, vec![root]);
        let mut process = root;
        while let Some(next) = self.awaited(process, now)
            && !chain.contains(&next)
            && chain.len() < DEEPEST
        {
            chain.push(next);
            process = next;
        }
        let seen = &self.all[process];
        let spell = seen.spell_at(now).map(|at| &seen.spells[at]);
        let (blocked, on) =
            (spell.and_then(|it| it.blocked), spell.and_then(|it| it.on.as_deref()));
        // Of several, the wait lasted until the last was over.
        let errands = &seen.errands[seen.errands.partition_point(|it| it.time.end <= now)..];
        let errand = (errands[..errands.len().min(MOST_ERRANDS)].iter())
            .filter(|_| matches!(blocked, Some(Blocked::Event | Blocked::Timer)))
            .rfind(|it| {
                it.time.start <= now
                    && (self.has_hung || it.is_over && it.time.end <= self.end + HANDOVER)
            });
        match errand {
            Some(it) => Stretch {
                time,
                process,
                blocked: Some(Blocked::On(it.kind)),
                on: Some(&it.on),
                turn: None,
            },
            None => Stretch { time, process, blocked, on, turn: spell.and_then(|it| it.turn) },
        }
    }

    /// The process that this one is waiting for.
    fn awaited(&mut self, process: usize, now: Nanos) -> Option<usize> {
        let (all, spell) = (self.all, self.all[process].spell_at(now)?);
        let Spell { blocked, other, .. } = all[process].spells[spell];
        let is_there = |it: &usize| all[*it].lives_at(now) && !all[*it].lives.is_empty();
        let blocked = blocked?;
        if let Some(other) = other.filter(is_there).filter(|it| *it != process) {
            return Some(other);
        }
        self.living[process].retain(is_there);
        let children = self.living[process].iter().rev().take(MOST_CHILDREN).rev().copied();
        let end_of = |child: &usize| all[*child].gone.unwrap_or(Nanos::MAX).min(self.end);
        match blocked {
            Blocked::Child | Blocked::Signal => {
                let goes_on = self.goes_on(process, spell, now);
                // A script may say that it is ready when a command has ended, while others live on.
                let is_last_word = |it: &usize| {
                    !self.has_hung && (self.end - HANDOVER..self.end).contains(&end_of(it))
                };
                let mut awaited = children.filter(|it| end_of(it) <= goes_on);
                let last = awaited.clone().max_by_key(|it| (is_last_word(it), end_of(it)))?;
                // A script may end a job in the background just after the command that it waited for.
                let ends_with_it = |it: &usize| {
                    let slack = Nanos((end_of(it) - all[*it].born).0 / TOGETHER).min(HANDOVER);
                    (end_of(&last) - slack..=end_of(&last)).contains(&end_of(it))
                };
                awaited.rfind(ends_with_it)
            }
            Blocked::On(kind) if kind != WaitKind::Pipe => None,
            _ => children.filter(|it| self.wakes_for(process, spell, *it, now)).max_by_key(end_of),
        }
    }

    fn end_of_spell(&self, process: usize, spell: usize) -> Nanos {
        let seen = &self.all[process];
        seen.spells
            .get(spell + 1)
            .map(|it| it.start)
            .or(seen.gone)
            .unwrap_or(Nanos::MAX)
            .min(self.end)
    }

    fn next_progress(&self, process: usize, after: Nanos) -> Nanos {
        let instants = &self.progress[process];
        instants.get(instants.partition_point(|at| *at <= after)).copied().unwrap_or(self.end)
    }

    /// When a parent that waits for its children does something else. A shell wakes for a moment
    /// whenever a job in the background ends, which is not that.
    fn goes_on(&self, process: usize, spell: usize, now: Nanos) -> Nanos {
        let wakes = self.end_of_spell(process, spell);
        let has_next = spell + 1 < self.all[process].spells.len();
        let stays_awake = has_next && self.end_of_spell(process, spell + 1) - wakes > HANDOVER;
        self.next_progress(process, now).min(if stays_awake { wakes } else { self.end })
    }

    /// For a parent whose wait does not say that it is for a child.
    fn wakes_for(&self, process: usize, spell: usize, child: usize, now: Nanos) -> bool {
        let (parent, seen) = (&self.all[process], &self.all[child]);
        let wakes = self.end_of_spell(process, spell);
        let is_woken_at = |at: Nanos| {
            let earliest = at - INTERVAL;
            let next = parent.spells.partition_point(|it| it.start < earliest);
            let changes = parent.spells.get(next).map_or(self.end, |it| it.start);
            changes.min(self.next_progress(process, earliest)).min(self.end) - at <= HANDOVER
        };
        if let Some(gone) = seen.gone.filter(|gone| *gone <= self.end) {
            // If it was busy meanwhile, this wait was for something else.
            let last = parent.spell_at(gone - INTERVAL).unwrap_or(0).max(spell);
            let mut meanwhile = (spell..=last).take(MOST_CHILDREN);
            let is_busy = |at: usize| {
                let length = self.end_of_spell(process, at) - parent.spells[at].start;
                parent.spells[at].blocked.is_none() && length > HANDOVER
            };
            return is_woken_at(gone) && !meanwhile.any(is_busy);
        }
        // A child that lives on may have had a task to do, or be the one to say that the start is ready.
        let working = seen.spell_at(now).filter(|at| seen.spells[*at].blocked.is_none());
        let ends_work = |at: usize| (self.end_of_spell(child, at) - wakes).0.abs() <= HANDOVER.0;
        let is_new = (parent.spells[spell].start - seen.born).0.abs() <= HANDOVER.0;
        let is_long = wakes - parent.spells[spell].start > HANDOVER;
        is_long
            && (working.is_some_and(ends_work) || (self.has_hung && wakes == self.end && is_new))
    }
}
