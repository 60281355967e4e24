//! The samples of one process, as they come in.

use foldhash::HashMap;

use super::calls;
use super::lane::ThreadOf;
use super::line::{Fields, StackDelta};
use crate::model::sampling::{DEEPEST_STACK, Glimpse, Sample};
use crate::model::{Cause, Nanos, PeerCall, Sampling};

/// It may stand before the frames of another thread.
const CPU: &str = "cpu=";

/// Until the end, the `thread` of each sample is an index into the log's lanes.
#[derive(Debug, Default)]
pub struct Samples {
    sampling: Sampling,
    frames: HashMap<u32, u32>,
    /// By lane: the calls of its last sample, outermost first.
    stacks: HashMap<usize, Vec<u32>>,
}

impl Samples {
    pub fn frame(&mut self, id: u32, text: &str) {
        self.frames.insert(id, self.sampling.calls.add_frame(text.to_owned()));
    }

    /// None for one that builds on a line which is missing, as it may be from a log.
    pub fn sample(&mut self, lane: usize, at: Nanos, delta: StackDelta) -> Option<()> {
        let stack = self.stacks.entry(lane).or_default();
        if delta.kept > stack.len() {
            stack.clear();
            return None;
        }
        stack.truncate(delta.kept);
        for id in delta.frames.split_ascii_whitespace() {
            let frame =
                self.frames.get(&id.parse().ok()?).filter(|_| stack.len() < DEEPEST_STACK)?;
            stack.push(self.sampling.calls.add_call(stack.last().copied(), *frame));
        }
        self.sampling.samples.push(Sample {
            at,
            length: None,
            thread: Some(lane),
            call: stack.last().copied(),
            cpu: delta.cpu,
            known: delta.is_blocked.then_some(Cause::Waiting),
            holder: delta.holder.map(String::from),
        });
        Some(())
    }

    pub fn glimpse(&mut self, at: Nanos, thread: String, frames: &str) -> Option<()> {
        let (mut words, mut call) = (frames.split_ascii_whitespace().peekable(), None);
        let cpu = words.next_if(|it| it.starts_with(CPU));
        let cpu = cpu.and_then(|it| it[CPU.len()..].parse().ok()).map(Nanos);
        for id in words.take(DEEPEST_STACK) {
            call = Some(self.sampling.calls.add_call(call, *self.frames.get(&id.parse().ok()?)?));
        }
        self.sampling.beside.push(Glimpse { at, thread, call: call?, cpu, ..Glimpse::default() });
        Some(())
    }

    /// Its frames are numbered with those of the samples.
    pub fn call(&self, at: Nanos, mut fields: Fields) -> Option<PeerCall> {
        let call = calls::call(at, &mut fields)?;
        let ids = fields.0.split_ascii_whitespace().rev().take(DEEPEST_STACK);
        let frame = |id: &str| self.sampling.calls.frame(*self.frames.get(&id.parse().ok()?)?);
        Some(PeerCall { stack: ids.map(|id| frame(id).cloned()).collect::<Option<_>>()?, ..call })
    }

    pub fn finish(mut self, thread_of: ThreadOf) -> Sampling {
        self.sampling.samples.retain_mut(|sample| {
            sample.thread.and_then(thread_of).map(|new| sample.thread = new).is_some()
        });
        self.sampling
    }
}
