//! Why a step is slow: from samples of stacks to causes.

pub mod code;

use schemars::JsonSchema;
use serde::Serialize;

use super::profile::awaited::Awaited;
use super::profile::samples::FEWEST_SAMPLES;
use super::profile::{Item, Profile};
use super::stats::sums::summed;
use crate::model::{Cause, Frame, Nanos};
use crate::runtime::terms::Nearest;

const MOST_FRAMES: usize = 5;

/// An own frame that has this share of a cause is named before any library's.
const OWN_FRAME_COUNTS: f64 = 0.25;

/// Of some steps and gaps together. The shares are of their self time.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Why<'a> {
    pub samples: usize,
    /// Of its own thread.
    pub cpu_ns: Option<Nanos>,
    /// By any thread, in its self time.
    pub classes_loaded: Option<i64>,
    /// The largest first. Empty with fewer than five samples. Time that was not sampled has none.
    pub causes: Vec<CauseShare<'a>>,
    /// For each sample the nearest frame of the application's own code, or else of a library's.
    pub frames: Vec<FrameShare<'a>>,
    pub awaited: Option<Awaited<'a>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CauseShare<'a> {
    pub kind: Cause,
    pub share: f64,
    /// The frame that has the most of this cause.
    pub frame: Option<FrameShare<'a>>,
    /// The thread that held the lock for the longest.
    pub holder: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct FrameShare<'a> {
    #[serde(rename = "name")]
    pub frame: &'a Frame,
    pub share: f64,
}

impl<'a> Why<'a> {
    /// None for a run that was not sampled.
    pub fn of(profile: &Profile<'a>, items: &[Item]) -> Option<Self> {
        profile.run.sampling.as_ref()?;
        let weighted = Vec::from_iter(items.iter().flat_map(|item| profile.samples.of_item(*item)));
        let self_time: Nanos = items.iter().map(|item| profile.self_time(*item)).sum();
        let work = profile.work_by_item.of_items(items);
        let (cpu_ns, classes_loaded) = (work.cpu_ns.map(Nanos), work.loaded);
        let mut why = Self { samples: weighted.len(), cpu_ns, classes_loaded, ..Self::default() };

        // An event that was timed is no guess, however few there are.
        let timed: Nanos = weighted.iter().filter(|it| it.is_timed()).map(|it| it.time).sum();
        if why.samples < FEWEST_SAMPLES && timed.share_of(self_time) < 0.5 {
            return Some(why);
        }
        let nearest =
            weighted.iter().map(|it| profile.runtime.nearest(&it.stack(), &profile.catalog));
        let placed: Vec<_> = weighted.iter().copied().zip(nearest).collect();
        let frames_of = |cause: Option<Cause>| {
            let of_cause =
                placed.iter().filter(|(it, _)| cause.is_none_or(|cause| cause == it.cause));
            summed(of_cause.filter_map(|(it, frame)| Some(((*frame)?, it.time))))
        };
        let share = |(frame, time): &(Nearest<'a>, Nanos)| FrameShare {
            frame: frame.frame,
            share: time.share_of(self_time),
        };
        why.awaited = profile.waits.behind(&weighted);
        why.frames = frames_of(None).iter().take(MOST_FRAMES).map(share).collect();
        for (kind, time) in summed(weighted.iter().map(|it| (it.cause, it.time))) {
            let frames = frames_of(Some(kind));
            let mut own = frames.iter().filter(|(frame, _)| frame.is_own);
            let own = own.find(|(_, part)| part.share_of(time) >= OWN_FRAME_COUNTS);
            let held = weighted.iter().filter(|it| it.cause == kind);
            let holders =
                summed(held.filter_map(|it| Some((it.sample.holder.as_deref()?, it.time))));
            why.causes.push(CauseShare {
                kind,
                share: time.share_of(self_time),
                frame: own.or(frames.first()).map(share),
                holder: holders.first().map(|(name, _)| *name),
            });
        }
        Some(why)
    }

    /// The main cause, if its share is two standard errors past a half. Between two close causes, the
    /// lead changes by chance.
    pub fn clear_cause(&self) -> Option<Cause> {
        let margin = 1.0 / (self.samples.max(FEWEST_SAMPLES) as f64).sqrt();
        self.causes.first().filter(|main| main.share > 0.5 + margin).map(|main| main.kind)
    }
}
