//! One process of the start, from look to look.

use std::fmt::Display;

use procfs_core::FromRead;
use procfs_core::process::Stat;

use super::call::{self, Call};
use super::errands::{Errands, Lead};
use super::kept::Kept;
use super::state::{State, Surroundings};
use super::{descriptors, threads};
use crate::launch::os::access::User;
use crate::launch::os::{self, proc};
use crate::model::system::{Blocked, HANDOVER, INTERVAL, WaitKind};
use crate::model::{Nanos, secrets};
use crate::runtime;
use crate::runtime::probe::system_line;
use crate::runtime::terms::Threads;
use crate::text::phrases::optional;

/// `PF_FORKNOEXEC` of linux/sched.h.
const ONLY_FORKED: u32 = 0x40;
/// The kernel keeps so many bytes of a program's name.
const NAME_LENGTH: usize = 15;
/// A command that `xargs` runs has thousands.
const MOST_WORDS: usize = 64;
const MOST_ALIKE: usize = 32;
/// A process that runs another program mostly does so soon after it was born or woke. So its `stat`, which
/// costs as much as it has threads, is read whenever that time has grown by this share.
const AGEING: i64 = 16;
const STALEST: Nanos = Nanos::from_millis(12);
/// The bounds of the same for its threads and its memory.
const METERED: [Nanos; 2] = [Nanos::from_millis(20), Nanos::from_millis(100)];
/// To list the locks, the kernel holds up all who take one, so that is done only for a long wait.
const LONG_FOR_A_LOCK: Nanos = Nanos::from_millis(50);

/// One look at all the processes.
pub struct Look<'a> {
    pub now: Nanos,
    /// Halfway from the last look, which is the best guess of when a change came.
    pub at: Nanos,
    /// Whether there are few enough to ask even those that have not run, which may be waiting for a processor.
    pub is_thorough: bool,
    /// A word that names this folder is a probe's, and not the command's.
    pub folder: &'a str,
    pub around: &'a mut Surroundings,
    pub lines: &'a mut String,
}

/// The state that it is in. That is told when it ends, so a wait of any length is one line.
struct Spell {
    state: State,
    since: Nanos,
    /// The call as it was last seen.
    text: Option<String>,
    call: Call,
    wakes: i64,
    /// When the call began, and the time in earlier ones that ran to their time-outs.
    called: Nanos,
    timed_out: Nanos,
    holder: Option<Option<String>>,
}

pub struct Member {
    parent: u32,
    pub born: Nanos,
    /// As it was last read, and when.
    pub stat: Stat,
    read_at: Nanos,
    /// What was told of it, and the `stat` that this was so for.
    command: Option<(Vec<String>, Image)>,
    user: Option<User>,
    /// Known once it has been idle.
    threads: Option<Threads>,
    lead: Lead,
    /// How long the leading thread has run, and how long it has waited for a processor.
    times: (Nanos, Nanos),
    files: Files,
    spell: Spell,
    errands: Errands,
    /// When the meter last looked at it, and its CPU time then.
    metered: (Nanos, Nanos),
}

/// The process's `stat`, and the `syscall` and the `schedstat` of its leading thread.
struct Files {
    stat: Kept,
    call: Kept,
    times: Kept,
}

impl Files {
    fn of(pid: u32, thread: u32) -> Self {
        let of_thread = |file| Kept::at(proc::path(pid, &format!("task/{thread}/{file}")));
        Self {
            stat: Kept::at(proc::path(pid, "stat")),
            call: of_thread("syscall"),
            times: of_thread("schedstat"),
        }
    }
}

/// It changes when a process runs another program.
type Image = (bool, u64, Option<String>);

pub fn stat(pid: u32) -> Option<Stat> {
    Stat::from_read(proc::short(pid, "stat")?.as_bytes()).ok()
}

/// A process whose first thread has ended is shown as a zombie while its others still run.
pub fn has_ended(stat: &Stat) -> bool {
    matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1
}

impl Spell {
    fn new(state: State, since: Nanos) -> Self {
        let (call, timed_out) = (Call::Running, Nanos::ZERO);
        let (text, wakes, holder) = (None, 0, None);
        Self { state, since, text, call, wakes, called: since, timed_out, holder }
    }

    fn end_call(&mut self, at: Nanos) {
        if let Call::Events(Some(timeout)) = self.call
            && at - self.called + INTERVAL + INTERVAL >= timeout
        {
            self.timed_out += at - self.called;
        }
        self.called = at;
    }

    fn line(&self, pid: u32, until: Nanos) -> String {
        let State::Waits(blocked, object, other) = &self.state else {
            return system_line(self.since, pid, "running", &[]);
        };
        let blocked = match *blocked {
            Blocked::On(WaitKind::Sleep) if self.wakes > 0 => Blocked::Polling,
            Blocked::Event if self.timed_out.share_of(until - self.since) > 0.5 => Blocked::Timer,
            other => other,
        };
        let holder = self.holder.iter().flatten().map(|it| format!(", held by {it}"));
        let object = format!("{object}{}", String::from_iter(holder));
        let (other, turn) = (other.unwrap_or(0), (until - self.since).0 / (self.wakes + 1));
        let waits = system_line(self.since, pid, "waits", &[&blocked, &other, &object]);
        let repeats = matches!(blocked, Blocked::Polling | Blocked::Timer) && self.wakes > 0;
        waits + &optional(repeats.then(|| system_line(self.since, pid, "turn", &[&turn])))
    }
}

impl Member {
    pub fn new(stat: Stat, parent: u32, born: Nanos, now: Nanos) -> Self {
        let pid = stat.pid as u32;
        Self {
            parent,
            born,
            stat,
            read_at: now,
            command: None,
            user: None,
            threads: None,
            lead: Lead { pid, thread: pid, quiet_since: born, ..Lead::default() },
            times: Default::default(),
            files: Files::of(pid, pid),
            spell: Spell::new(State::Running, born),
            errands: Errands::default(),
            metered: (born, Nanos::ZERO),
        }
    }

    pub fn pid(&self) -> u32 {
        self.lead.pid
    }

    /// Whether it can have had a child since the last look.
    pub fn is_astir(&self) -> bool {
        self.spell.state == State::Running || os::cpu_time(self.pid()) != Some(self.lead.cpu)
    }

    /// The thread that computes for the start, if one does.
    pub fn running(&self) -> Option<(u32, u32)> {
        let lead = (self.spell.state == State::Running).then_some(self.lead.thread);
        Some((self.pid(), lead.or(self.errands.thread())?))
    }

    /// Whether the meter's next look at it is due. A yes counts as that look.
    pub fn is_to_be_metered(&mut self, now: Nanos) -> bool {
        let pause = Nanos((now - self.born).0 / AGEING).clamp(METERED[0], METERED[1]);
        let is_due = now - self.metered.0 >= pause && self.lead.cpu != self.metered.1;
        if is_due {
            self.metered = (now, self.lead.cpu);
        }
        is_due
    }

    /// For anything but a child.
    pub fn waits(&self) -> bool {
        self.spell.state != State::Running && !self.spell.state.is(Blocked::Child)
    }

    /// Whether it lives on.
    pub fn look(&mut self, look: &mut Look) -> bool {
        let (pid, is_new) = (self.pid(), self.read_at == look.now);
        let Some(cpu) = os::cpu_time(pid) else { return false };
        // A fork that is about to run a program has nothing to tell of its own.
        if is_new && self.stat.flags & ONLY_FORKED != 0 {
            return true;
        }
        let has_run = std::mem::replace(&mut self.lead.cpu, cpu) != cpu || self.command.is_none();
        let is_running = self.spell.state == State::Running;
        let mut acting = self.user.map(User::act);
        if has_run || is_running || (look.is_thorough && !self.spell.state.is(Blocked::Child)) {
            let mut text = self.call_text();
            if text.is_none() && (self.spell.call != Call::Hidden || is_running) {
                drop(acting.take());
                self.user = User::of(pid);
                acting = self.user.map(User::act);
                text = self.call_text();
            }
            if (has_run || is_running || text != self.spell.text) && !self.update(text, look) {
                return false;
            }
        }
        let has_lasted = look.now - self.spell.since;
        if self.spell.state.is(Blocked::Event) && has_lasted > INTERVAL + INTERVAL {
            self.errands.search(&self.lead, look.now, &mut look.around.sockets);
        } else if let Call::Locking(descriptor) = self.spell.call
            && has_lasted > LONG_FOR_A_LOCK
        {
            self.spell.holder.get_or_insert_with(|| descriptors::holder_of_lock(pid, descriptor));
        }
        drop(acting);
        true
    }

    fn call_text(&mut self) -> Option<String> {
        let Lead { pid, thread, .. } = self.lead;
        self.files.call.read().or_else(|| {
            let has_ended = thread != pid && threads::state(pid, thread).is_none();
            has_ended.then(|| self.lead_with(pid)).and_then(|()| self.files.call.read())
        })
    }

    fn lead_with(&mut self, thread: u32) {
        if std::mem::replace(&mut self.lead.thread, thread) != thread {
            self.files = Files::of(self.pid(), thread);
        }
    }

    fn read_times(&mut self) {
        let times = self.files.times.read().and_then(|it| threads::times_in(&it));
        self.times = times.unwrap_or(self.times);
    }

    fn update(&mut self, mut text: Option<String>, look: &mut Look) -> bool {
        let pid = self.pid();
        let mut call = Call::of(pid, text.as_deref());
        if let Some(other) = self.other_lead(call) {
            self.lead_with(other);
            text = self.call_text();
            call = Call::of(pid, text.as_deref());
        }
        let since = if self.stat.num_threads == 1 { self.spell.since } else { self.born };
        let age = Nanos((look.now - since).0 / AGEING);
        let is_stale = look.now - self.read_at
            >= age.min(if self.stat.num_threads == 1 { STALEST } else { Nanos::MAX });
        let has_changed = self.stat.num_threads == 1 && text != self.spell.text;
        if is_stale || has_changed || matches!(call, Call::Other | Call::Hidden) {
            if self.read_at != look.now && !self.read_stat(look.now) {
                return false;
            }
            self.tell(look);
        }
        let before = self.times;
        if call != Call::Running || is_stale {
            self.read_times();
        }
        let has_woken = self.times.0 != before.0 || self.threads == Some(Threads::Alike);
        if call == Call::Running || has_woken || text != self.spell.text {
            self.errands.expire(&self.lead, look.at);
            self.lead.woke = look.at;
            let state = match call {
                Call::Resumed if self.spell.state != State::Running => self.spell.state.clone(),
                _ => State::of(pid, self.lead.thread, call, look.around),
            };
            self.enter(state, look);
            (self.spell.text, self.spell.call) = (text, call);
        }
        self.errands.follow(&self.lead, look.at, &mut look.around.sockets, look.lines);
        true
    }

    /// The thread that has the lead, if that is not the one which is in this call.
    fn other_lead(&mut self, call: Call) -> Option<u32> {
        let Lead { pid, thread, .. } = self.lead;
        let is_idle = |call| matches!(call, Call::Events(_) | Call::Joining(_) | Call::Sleep);
        if !is_idle(call) || self.command.is_none() {
            return None;
        }
        let of_runtime = || runtime::threads_of(&self.stat.comm, &proc::path(pid, "exe"));
        match (*self.threads.get_or_insert_with(of_runtime), call) {
            (Threads::Alike, _) => {
                let of = |it| (it, Call::of(pid, call::text(pid, it).as_deref()));
                let all = Vec::from_iter(threads::all(pid).take(MOST_ALIKE).map(of));
                let has_timer = || all.iter().find(|it| matches!(it.1, Call::Events(Some(_))));
                all.iter().find(|it| !is_idle(it.1)).or_else(has_timer).map(|it| it.0)
            }
            (_, Call::Joining(other)) if threads::state(pid, other).is_some() => Some(other),
            (Threads::SecondLeads, _) if thread == pid => threads::all(pid).nth(1),
            _ => None,
        }
    }

    /// Whether it is the same process, and alive.
    fn read_stat(&mut self, now: Nanos) -> bool {
        let stat = self.files.stat.read().and_then(|it| Stat::from_read(it.as_bytes()).ok());
        let same = stat.filter(|it| it.starttime == self.stat.starttime);
        let Some(stat) = same else { return false };
        (self.stat, self.read_at) = (stat, now);
        !has_ended(&self.stat)
    }

    fn enter(&mut self, state: State, look: &mut Look) {
        self.spell.end_call(look.at);
        if self.spell.state == State::Running && look.at - self.spell.since > HANDOVER {
            self.lead.quiet_since = look.at;
            self.errands.abandon();
        }
        if state == self.spell.state {
            self.spell.wakes += 1;
        } else if self.command.is_none() {
            self.spell.state = state;
        } else {
            *look.lines += &self.spell.line(self.pid(), look.at);
            self.spell = Spell::new(state, look.at);
        }
    }

    /// Of its birth, and of each program that it runs.
    pub fn tell(&mut self, look: &mut Look) {
        let (pid, stat) = (self.pid(), &self.stat);
        let is_fork = stat.flags & ONLY_FORKED != 0;
        // Where the place of its stack is hidden, only its name shows another program.
        let image = (is_fork, stat.startstack, (stat.startstack == 0).then(|| stat.comm.clone()));
        if self.command.as_ref().is_some_and(|(_, told)| *told == image) {
            return;
        }
        let mut words = proc::words(pid);
        let mut places = 0..;
        words.retain(|word| places.next() == Some(0) || !word.contains(look.folder));
        words.truncate(MOST_WORDS);
        // It has none in the middle of an `exec`.
        let Some(name) = name_in(&words, &stat.comm) else { return };
        remember_secrets_in(&words[1..], pid);
        let at = match &self.command {
            None => {
                *look.lines += &system_line(self.born, pid, "born", &[&self.parent]);
                Some(self.born)
            }
            Some((told, (was_fork, ..))) if *told == words && *was_fork == is_fork => None,
            Some(_) => {
                *look.lines += &self.used(look.at);
                self.lead_with(pid);
                self.threads = None;
                Some(look.at)
            }
        };
        let verb = if is_fork { "fork" } else { "exec" };
        let fields = std::iter::once(&name).chain(&words).map(|it| it as &dyn Display);
        look.lines.extend(at.map(|at| system_line(at, pid, verb, &Vec::from_iter(fields))));
        self.command = Some((words, image));
    }

    fn used(&self, at: Nanos) -> String {
        let [user, kernel] = [self.stat.utime, self.stat.stime].map(|it| os::time_of(it).0);
        system_line(at, self.pid(), "used", &[&self.lead.cpu.0, &user, &kernel, &self.times.1.0])
    }

    /// At its own end, or at that of the sampling.
    pub fn finish(&mut self, is_gone: bool, look: &mut Look) {
        let (pid, at) = (self.pid(), if is_gone { look.at } else { look.now });
        if self.command.is_none() {
            if self.parent != 0 {
                return;
            }
            // The command has ended before the first look. It was watched all the same, and did not wait.
            self.read_stat(look.now);
            *look.lines += &system_line(self.born, pid, "born", &[&self.parent]);
            *look.lines +=
                &system_line(self.born, pid, "exec", &[&self.stat.comm, &self.stat.comm]);
        }
        if !is_gone {
            self.read_stat(look.now);
        }
        self.read_times();
        self.spell.end_call(at);
        *look.lines += &self.spell.line(pid, at);
        self.errands.finish(&self.lead, at, is_gone, look.lines);
        *look.lines += &self.used(at);
        if is_gone {
            // To one who may not see them, the kernel gives 0 for both of these.
            let status =
                self.stat.exit_code.filter(|_| has_ended(&self.stat) && self.stat.wchan != 0);
            let code = status.filter(|it| libc::WIFEXITED(*it)).map(|it| libc::WEXITSTATUS(it));
            *look.lines += &system_line(at, pid, "gone", &[&code.unwrap_or(-1)]);
        }
    }
}

/// A script may have read a secret into a variable, and given it to a command under no name.
fn remember_secrets_in(arguments: &[String], pid: u32) {
    let variables = if arguments.is_empty() { Vec::new() } else { proc::list(pid, "environ") };
    let variables = variables.iter().filter_map(|it| it.split_once('='));
    for (name, value) in variables.filter(|(_, value)| value.len() >= secrets::SHORTEST) {
        if arguments.iter().any(|it| it.contains(value)) {
            secrets::remember(name, value);
        }
    }
}

/// The kernel names a script's process after the script, which follows its interpreter and perhaps an option.
fn name_in(words: &[String], name: &str) -> Option<String> {
    let files = words.iter().take(3).filter(|it| !it.contains(' '));
    let mut files = files.map(|it| it.rsplit('/').next().unwrap_or(it));
    let first = files.clone().next().filter(|_| !words[0].contains(' '));
    let whole = files.find(|it| *it == name || (name.len() == NAME_LENGTH && it.starts_with(name)));
    (!words.is_empty()).then(|| whole.or(first).unwrap_or(name).to_owned())
}
