//! What a run's threads were seen doing.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Frame, Nanos};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    ClassLoading,
    Compiling,
    JarVerification,
    Computing,
    Sleeping,
    Waiting,
    Network,
    Disk,
}

impl Cause {
    /// Whether the thread wants no processor.
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Sleeping | Self::Waiting | Self::Network)
    }
}

/// A thread's stack at an instant, or through a stretch of time.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    #[serde(rename = "atNs")]
    pub at: Nanos,
    /// For an event that was timed, and not sampled.
    #[serde(rename = "totalNs")]
    pub length: Option<Nanos>,
    /// An index into the run's threads. Absent for the start-up thread.
    pub thread: Option<usize>,
    /// Its innermost call, as an index into `calls`.
    #[serialize_always]
    pub call: Option<u32>,
    /// The thread's CPU time so far.
    #[serde(rename = "cpuNs")]
    pub cpu: Option<Nanos>,
    /// What the JVM said of it, which its frames may not show.
    pub known: Option<Cause>,
    /// The thread that held the lock which it waited for.
    pub holder: Option<String>,
}

/// Another thread, seen at a sample of the start-up thread that waited, or at the first after that.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Glimpse {
    #[serde(rename = "atNs")]
    pub at: Nanos,
    /// Its name.
    pub thread: String,
    /// Its innermost call, as an index into `calls`.
    pub call: u32,
    /// Its CPU time so far.
    #[serde(rename = "cpuNs")]
    pub cpu: Option<Nanos>,
    /// What its runtime said of it, which its frames may not show.
    pub known: Option<Cause>,
}

/// Stacks, which share the calls that they have in common.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Calls {
    /// Each as `a.Class.method(File.java:12)`, or without the brackets.
    frames: Vec<Frame>,
    /// The caller, which comes earlier, and an index into `frames`.
    calls: Vec<(Option<u32>, u32)>,
    #[serde(skip)]
    known: HashMap<(Option<u32>, u32), u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sampling {
    #[serde(rename = "intervalNs")]
    pub interval: Nanos,
    /// Taken unasked, too seldom to slow the start. Only the names of methods and libraries are drawn from it by default.
    #[serde(rename = "light", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_light: bool,
    /// Nothing was seen before this.
    #[serde(rename = "fromNs")]
    pub from: Nanos,
    /// Nor after this, where the process ended before the run did.
    #[serde(rename = "untilNs", default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Nanos>,
    /// The sum of the collector's pauses.
    #[serde(rename = "gcNs")]
    pub gc: Option<Nanos>,
    /// The size of the heap at the end, and the most that it may have.
    #[serde(rename = "heapBytes", default, skip_serializing_if = "Option::is_none")]
    pub heap: Option<(u64, u64)>,
    /// The share of the control group's periods in which its quota ran out.
    pub throttled: Option<f64>,
    #[serde(flatten)]
    pub calls: Calls,
    /// In time order, as is the next.
    pub samples: Vec<Sample>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub beside: Vec<Glimpse>,
}

/// The JVM cuts a stack off at 1,024 frames, and JFR at 2,048.
pub const DEEPEST_STACK: usize = 2048;

impl Calls {
    pub fn add_frame(&mut self, frame: String) -> u32 {
        self.frames.push(frame.into());
        self.frames.len() as u32 - 1
    }

    pub fn frame(&self, index: u32) -> Option<&Frame> {
        self.frames.get(index as usize)
    }

    pub fn add_call(&mut self, caller: Option<u32>, frame: u32) -> u32 {
        *self.known.entry((caller, frame)).or_insert_with(|| {
            self.calls.push((caller, frame));
            self.calls.len() as u32 - 1
        })
    }

    /// From the innermost frame outwards.
    pub fn stack(&self, call: Option<u32>) -> Vec<&Frame> {
        let calls = std::iter::successors(call, |call| self.calls[*call as usize].0);
        let frame = |call: u32| &self.frames[self.calls[call as usize].1 as usize];
        calls.take(DEEPEST_STACK).map(frame).collect()
    }
}

impl Sampling {
    /// Keeps what lies in the run, in order. `zero` is the run's start on the samples' clock.
    pub fn clipped(mut self, zero: Nanos, total: Nanos) -> Self {
        self.from = (self.from - zero).clamp(Nanos::ZERO, total);
        self.until = self.until.map(|until| (until - zero).clamp(Nanos::ZERO, total));
        self.samples.retain_mut(|sample| {
            let (start, end) =
                (sample.at - zero, sample.at - zero + sample.length.unwrap_or_default());
            sample.at = start.max(Nanos::ZERO);
            sample.length = sample.length.map(|_| end.min(total) - sample.at);
            start < total && end >= sample.at
        });

        self.samples.sort_by_key(|sample| sample.at);
        self.beside.retain_mut(|glimpse| {
            glimpse.at = glimpse.at - zero;
            (Nanos::ZERO..total).contains(&glimpse.at)
        });
        self.beside.sort_by_key(|glimpse| glimpse.at);
        self
    }

    /// Its rate as the environment has it. None for one that was taken unasked.
    pub fn asked_for(&self) -> Option<String> {
        (!self.is_light).then(|| format!("every {}", self.interval))
    }

    /// The start-up thread's, if it was seen no more than a moment before `end`.
    pub fn stack_at(&self, end: Nanos) -> Option<Vec<Frame>> {
        const MOMENT: Nanos = Nanos::from_millis(200);
        let last = self.samples.iter().rfind(|sample| sample.thread.is_none());
        let last = last.filter(|sample| end - sample.at <= self.interval + MOMENT)?;
        Some(self.calls.stack(last.call).into_iter().cloned().collect())
    }

    /// Whether each index leads somewhere, and no stack is a ring.
    pub fn is_sound(&self, threads: usize) -> bool {
        let Calls { frames, calls, .. } = &self.calls;
        let is_below =
            |index: Option<u32>, end: usize| index.is_none_or(|index| (index as usize) < end);
        let has_thread = |thread: Option<usize>| thread.is_none_or(|thread| thread < threads);
        calls.iter().enumerate().all(|(at, (caller, frame))| {
            is_below(*caller, at) && is_below(Some(*frame), frames.len())
        }) && self.samples.iter().all(|it| is_below(it.call, calls.len()) && has_thread(it.thread))
            && self.beside.iter().all(|it| is_below(Some(it.call), calls.len()))
    }
}
