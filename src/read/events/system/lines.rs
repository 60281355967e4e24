//! Takes in the sampler's lines.

// They are on the thread `probe:system`, with the id of the process that they are about. There is one for each change,
// up to 32 MiB.
//
// - `born PARENT`: the first line of a process.
// - `exec NAME WORD...`, `fork NAME WORD...`: it runs this command, or is a copy of its parent with this title.
// - `running`: from now on it runs, or waits for a processor.
// - `waits KIND OTHER [ON]`: from now on it waits. `KIND` is a kind of wait, or `child`, `signal`, `event`, `timer`,
//   `polling` or `hidden`. `OTHER` is the process that it waits for, or 0.
// - `turn NANOS`: the wait that it has just begun is one sleep after another, each of about this length.
// - `awaited KIND ON FROM`, `awaits KIND ON FROM`: since `FROM` a connection or a thread was at work for it. It woke
//   when that was over, or that is not over yet.
// - `used CPU USER KERNEL QUEUED`: sums so far: its CPU time, the same in ticks outside and inside the kernel, and its
//   wait for a processor.
// - `gone CODE`: it has ended, with this exit code or -1.
// - `opened COUNT`: so many TCP connections were opened on the whole machine since the spawn.
// - `done`: the sampling ends.

use std::ops::Range;

use foldhash::HashMap;

use super::super::line::Fields;
use crate::model::system::{Blocked, Life, WaitKind};
use crate::model::{Nanos, secrets};

#[derive(Default)]
pub struct Sampled {
    /// Each comes after its parent.
    pub(super) all: Vec<Seen>,
    /// The latest with each id.
    pub(super) by_pid: HashMap<u32, usize>,
    /// When the sampling ended.
    pub(super) until: Option<Nanos>,
    pub(super) connections_opened: Option<u64>,
}

/// One process. Times are on the stream's clock.
#[derive(Default)]
pub(super) struct Seen {
    pub pid: u32,
    pub parent: Option<usize>,
    pub born: Nanos,
    pub gone: Option<Nanos>,
    /// One for each program that it ran, in order, as are the next two.
    pub lives: Vec<Life>,
    pub spells: Vec<Spell>,
    /// By their ends.
    pub errands: Vec<Errand>,
    /// Its CPU time, the ticks of that outside and inside the kernel, and its wait for a processor, before its last program.
    had_used: [Nanos; 4],
}

/// It lasts until the next.
#[derive(Default)]
pub(super) struct Spell {
    pub start: Nanos,
    /// None while it runs.
    pub blocked: Option<Blocked>,
    pub on: Option<String>,
    /// The child, or the process at the other end of the pipe.
    pub other: Option<usize>,
    /// Of one sleep after another: how long each was.
    pub turn: Option<Nanos>,
}

/// A connection or a thread that it waited for, in a call that does not say so.
pub(super) struct Errand {
    pub time: Range<Nanos>,
    pub kind: WaitKind,
    pub on: String,
    pub is_over: bool,
}

impl Seen {
    pub fn lives_at(&self, at: Nanos) -> bool {
        self.born <= at && self.gone.is_none_or(|gone| at < gone)
    }

    /// An index into its spells.
    pub fn spell_at(&self, at: Nanos) -> Option<usize> {
        self.spells.partition_point(|it| it.start <= at).checked_sub(1)
    }

    /// An index into its lives.
    pub fn life_at(&self, at: Nanos) -> usize {
        self.lives.partition_point(|it| it.start <= at).saturating_sub(1)
    }

    fn run(&mut self, at: Nanos, is_fork: bool, mut fields: Fields) -> Option<()> {
        let name = secrets::masked(&fields.word()?);
        let words = std::iter::from_fn(|| (!fields.0.is_empty()).then(|| fields.word()));
        let command = secrets::mask_words(&Vec::from_iter(words.flatten()));
        let start = self.lives.last().map_or(self.born, |last| last.start.max(at));
        self.lives.last_mut().into_iter().for_each(|last| last.end = Some(start));
        self.lives.push(Life { name, command, is_fork, start, ..Life::default() });
        Some(())
    }

    fn used(&mut self, mut fields: Fields) -> Option<()> {
        let sums = [fields.time()?, fields.time()?, fields.time()?, fields.time()?];
        let [cpu, user, kernel, queued] = [0, 1, 2, 3].map(|at| sums[at].since(self.had_used[at]));
        let (life, ticks) = (self.lives.last_mut()?, user + kernel);
        (life.cpu, life.queued, self.had_used) = (cpu, queued, sums);
        life.kernel =
            (ticks > Nanos::ZERO).then(|| Nanos((cpu.0 as f64 * kernel.share_of(ticks)) as i64));
        Some(())
    }
}

impl Sampled {
    /// None for a line that cannot be read, or is of a process that was not born.
    pub fn take(&mut self, at: Nanos, pid: u32, mut fields: Fields) -> Option<()> {
        let (verb, by_pid) = (fields.word()?, &mut self.by_pid);
        if verb == "born" {
            let parent = by_pid.get(&fields.number()?).copied();
            by_pid.insert(pid, self.all.len());
            self.all.push(Seen { pid, parent, born: at, ..Seen::default() });
            return Some(());
        }
        if verb == "opened" {
            self.connections_opened = Some(fields.number()?);
            return Some(());
        }
        if verb == "done" {
            self.until = Some(at);
            return Some(());
        }
        let seen = &mut self.all[*by_pid.get(&pid)?];
        let start = seen.spells.last().map_or(at, |last| last.start.max(at));
        match &*verb {
            "exec" | "fork" => seen.run(at, verb == "fork", fields)?,
            "running" => seen.spells.push(Spell { start, ..Spell::default() }),
            "waits" => {
                let blocked = Some(fields.number().unwrap_or(Blocked::Event));
                let other = by_pid.get(&fields.number()?).copied();
                let on = fields.word().map(|it| secrets::masked(&it));
                seen.spells.push(Spell { start, blocked, on, other, turn: None });
            }
            "turn" => seen.spells.last_mut()?.turn = Some(fields.time()?),
            "awaited" | "awaits" => {
                let (kind, on) = (fields.number()?, secrets::masked(&fields.word()?));
                let (time, is_over) = (Nanos(fields.number()?)..at, verb == "awaited");
                let place = seen.errands.partition_point(|it| it.time.end <= at);
                seen.errands.insert(place, Errand { time, kind, on, is_over });
            }
            "used" => seen.used(fields)?,
            "gone" => {
                let last = seen.lives.last_mut()?;
                last.exit_code = fields.number().filter(|code| *code >= 0);
                last.end = Some(at.max(last.start));
                seen.gone = last.end;
            }
            _ => {}
        }
        Some(())
    }
}
