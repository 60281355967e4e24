//! Starts the merge base and the user's checkout in turns. Each is built in a folder of its own and in the same
//! way, so that they differ in nothing but the change.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::checkouts::{
    CHECKOUT_VARIABLE, Paths, Ran, Setup, Store, check_out, copy_working_tree, places_used,
};
use super::pairs;
use super::scheduler::{EarlyStop, Scheduler};
use super::series::Series;
use super::side::Side;
use super::warming::Warming;
use crate::analysis::regression::first_start;
use crate::launch::{self, Start, scratch_error};
use crate::model::launch::ContainerRun;
use crate::model::{Code, Commit, MergeBase, Recording, Run, Warning, secrets};
use crate::runtime::locks::{self, Upgrade};
use crate::runtime::toolchain;

pub const SIDES: [&str; 2] = ["the base", "the checkout"];
pub const BASE: usize = 0;
pub const MOST_PAIRS: u32 = 20;

/// For the order within the pairs.
const SEED: u64 = 1;

pub struct Pairing<'a> {
    /// Its runs are the fewest pairs.
    pub series: Series,
    pub most_pairs: u32,
    pub reason_to_go_on: &'a dyn Fn([&Recording; 2]) -> Option<String>,
}

pub struct Measured {
    pub recordings: [Recording; 2],
    pub base: MergeBase,
}

/// A side is known by its place in [`SIDES`].
pub enum Failure {
    Stop(EarlyStop),
    NotReady(usize, Box<Recording>),
    /// It ran this file, which is the user's or the other side's.
    RanAnothers(usize, String),
    /// Both would be one program, which was installed elsewhere.
    RanNothingOfItsOwn,
    /// Both would run this image, which nothing shows to have been built from them.
    OneImage(String),
    Unmeasured(Upgrade),
}

impl From<EarlyStop> for Failure {
    fn from(stop: EarlyStop) -> Self {
        Self::Stop(stop)
    }
}

struct Checkouts<'a> {
    setup: &'a Setup,
    trees: [PathBuf; 2],
    paths: Paths,
    sides: [Side; 2],
    warming: Warming,
    /// The checkout's first start, if it does not count.
    warm_up: Option<Run>,
}

/// `with` is the name that `base` was found by. A build is kept in `cache`.
pub fn run(
    scheduler: &mut Scheduler,
    setup: &Setup,
    (with, base): (String, Commit),
    cache: Option<&Path>,
    pairing: &Pairing,
) -> Result<Measured, Failure> {
    let key = key_of(setup, &base);
    let (mut store, trees, reused_build) = take_folders(scheduler, cache.zip(key))?;
    let (top, [of_base, own]) = (&setup.repository.top, &trees);
    let mut paths = Paths::new(top, trees.clone());
    if reused_build {
        scheduler.note(&format!("Using the build of {} in {}.", base.short(), of_base.display()));
        paths.note_build(of_base, SystemTime::now());
    } else {
        let checked_out = check_out(top, &base.hash, of_base);
        setup
            .build_in(of_base, checked_out, scheduler, &mut paths)
            .map_err(|it| it.of(SIDES[0]))?;
        store.set_kept(of_base, key.is_some());
    }
    let mut uncommitted_files = 0;
    let copied = copy_working_tree(top, own).map(|files| uncommitted_files = files);
    setup.build_in(own, copied, scheduler, &mut paths).map_err(|it| it.of(SIDES[1]))?;

    let head = launch::commit(Some(top));
    let is_changed = uncommitted_files > 0 || head.as_ref() != Some(&base.hash);
    let side =
        |name| Side { prepare: setup.prepare.clone(), ..Side::new(name, setup.launch.clone()) };
    let (sides, warming) = (SIDES.map(side), Warming::default());
    let mut both = Checkouts { setup, trees: trees.clone(), paths, sides, warming, warm_up: None };
    let measured = both.measure(scheduler, pairing, is_changed);
    // A build that was of no use may have been the cause, and must not be so again.
    if let Err(failure) = &measured
        && !matches!(failure, Failure::Stop(EarlyStop::Interrupted) | Failure::NotReady(1, _))
    {
        store.set_kept(of_base, false);
    }
    let [mut before, mut after] = measured?;
    (before.head.commit, after.head.commit) = (Some(base.hash.clone()), head);
    let first = first_start::warning(&after, both.warm_up.as_ref());
    let same = (!is_changed).then(|| {
        let message = format!(
            "the checkout is its own merge base with {with}, so both sides are one program. To check \
             the last commit, give --against HEAD^."
        );
        Warning::new(Code::NoChange, message)
    });
    after.head.warnings.extend([both.warming.warning, first, same].into_iter().flatten());
    let base = MergeBase { with, commit: base, uncommitted_files, reused_build };
    Ok(Measured { recordings: [before, after], base })
}

/// None where there is nothing to keep, or where the build takes files of the user's, which change unseen. An engine
/// keeps the layers of an image by itself.
fn key_of(setup: &Setup, base: &Commit) -> Option<u64> {
    let build = setup.build.as_ref().filter(|it| !it.contains(CHECKOUT_VARIABLE))?;
    if ContainerRun::of(&setup.launch).is_some() {
        return None;
    }
    let (mut hasher, tools) = (DefaultHasher::new(), toolchain::describe(build, &setup.launch));
    (&base.hash, build, &setup.folder, &setup.launch.settings.variables, tools).hash(&mut hasher);
    Some(hasher.finish())
}

/// One for each side, and whether the base's is built. Both are on one disk.
fn take_folders(
    scheduler: &Scheduler,
    kept: Option<(&Path, u64)>,
) -> Result<(Store, [PathBuf; 2], bool), EarlyStop> {
    let take = |within: &Path, key| {
        let mut store = Store::open(within)?;
        let ((of_base, is_built), (own, _)) = (store.take(key)?, store.take(None)?);
        Ok::<_, std::io::Error>((store, [of_base, own], is_built))
    };
    if let Some((cache, key)) = kept {
        match take(cache, Some(key)) {
            Ok(taken) => return Ok(taken),
            Err(error) => scheduler.note(&format!(
                "The base's build cannot be kept in {}: {error}. --build-cache names another folder.",
                cache.display()
            )),
        }
    }
    scheduler.checked("the checkouts", take(scheduler.folder(), None).map_err(scratch_error))
}

impl Checkouts<'_> {
    fn measure(
        &mut self,
        scheduler: &mut Scheduler,
        Pairing { series, most_pairs, reason_to_go_on }: &Pairing,
        is_changed: bool,
    ) -> Result<[Recording; 2], Failure> {
        let starts = self.first_pair(scheduler, series.warmups)?;
        if is_changed {
            self.require_the_change(&starts)?;
        }
        pairs::keep(scheduler, &mut self.sides, starts.into_iter().enumerate());
        let is_settled = |scheduler: &Scheduler, sides: &[Side], _| {
            let both = sides[0].recording.as_ref().zip(sides[1].recording.as_ref());
            let Some(both) = both.filter(|it| it.1.runs().len() >= series.runs as usize) else {
                return false;
            };
            let reason = reason_to_go_on(both.into());
            reason
                .inspect(|it| scheduler.note(&format!("Starting both again, since {it}.")))
                .is_none()
        };
        pairs::alternate(scheduler, &mut self.sides, most_pairs - 1, SEED, is_settled)?;
        let [base, own] = [0, 1].map(|at| match self.sides[at].failure.take() {
            Some(failure) => Err(Failure::NotReady(at, failure.into())),
            None => Ok(self.sides[at].recording.take().expect("it has had its first start")),
        });
        Ok([base?, own?])
    }

    /// Starts both until a pair counts. The base goes first, so that a fault of both is not put down to the change.
    fn first_pair(
        &mut self,
        scheduler: &mut Scheduler,
        warmups: u32,
    ) -> Result<[Start; 2], Failure> {
        let mut made = 0;
        loop {
            let Some(base) = self.reviewed_start(scheduler, BASE)? else { continue };
            let Some(own) = self.reviewed_start(scheduler, 1)? else { continue };
            if !self.warming.is_warm_up(scheduler, &[&base.run, &own.run]) && made >= warmups {
                return Ok([base, own]);
            }
            self.warm_up.get_or_insert(own.run);
            made += 1;
        }
    }

    /// None if it ran another's code, and both will now be led to their own.
    fn reviewed_start(
        &mut self,
        scheduler: &mut Scheduler,
        at: usize,
    ) -> Result<Option<Start>, Failure> {
        let (side, tree) = (&mut self.sides[at], &self.trees[at]);
        side.launch = self.warming.launch(&self.setup.launch_in(tree, &self.paths));
        let start = scheduler.start(side, &format!("starting: {}", side.name))?;
        let started = start.ok_or_else(|| side.failure.take().expect("it is not ready"));
        // Another's code may also be why it failed.
        let run = started.as_ref().map_or_else(Recording::reported, |it| &it.run);
        let ran = self.paths.review(tree, &side.launch, &run.code);
        // The user's code is the checkout's own, but never the base's.
        let borrowed = std::mem::take(&mut self.paths.borrowed).pop_first().filter(|_| at == BASE);
        match (ran, borrowed) {
            (Ran::Redirected(variable), _) => {
                scheduler.note(&format!(
                    "It loaded another checkout's code, so each side's own now goes first on {variable}."
                ));
                Ok(None)
            }
            (Ran::Another(file), _) | (_, Some(file)) => {
                Err(Failure::RanAnothers(at, secrets::masked(&file.to_string_lossy())))
            }
            _ => started.map(Some).map_err(|it| Failure::NotReady(at, it.into())),
        }
    }

    /// Fails where the starts would be alike whatever the change is.
    fn require_the_change(&self, starts: &[Start; 2]) -> Result<(), Failure> {
        let used = [0, 1]
            .map(|at| places_used(&self.trees[at], &self.sides[at].launch, &starts[at].run.code));
        let images = self.trees.each_ref().map(|tree| self.paths.images.get(tree));
        let is_built = |name: &str| {
            let untagged = name.trim_start_matches("localhost/").trim_end_matches(":latest");
            self.setup.build.as_ref().is_some_and(|build| build.contains(untagged))
        };
        match ContainerRun::of(&self.setup.launch).map(|it| it.image) {
            _ if !used[BASE].is_empty() => {}
            Some(name) if images[0] != images[1] || is_built(name) => {}
            Some(name) => return Err(Failure::OneImage(name.to_owned())),
            None => return Err(Failure::RanNothingOfItsOwn),
        }
        // Another service's lock file says nothing of this one.
        let places = used.iter().flatten().chain([&self.setup.folder]);
        let folders = BTreeSet::from_iter(places.flat_map(|it| it.ancestors()));
        let runtime = starts[1].head.environment.runtime;
        let locked = self.trees.each_ref().map(|tree| locks::read(runtime, tree, &folders));
        let loaded = starts.each_ref().map(|it| &it.run.libraries[..]);
        locks::unmeasured(&locked, loaded).map_or(Ok(()), |it| Err(Failure::Unmeasured(it)))
    }
}
