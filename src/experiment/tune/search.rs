//! Chooses a packaging, measures each other remedy on top of that, and then the winners together.

use super::dropping::FEWEST_PAIRS;
use super::folder::{SCRIPT, TuneError};
use super::measurer::{Measurer, Method};
use super::stage::{self, Winner};
use super::{Best, Folder, Trial, Tuning, best_command, ladder};
use crate::analysis::profile::own_culprits::own_culprits;
use crate::analysis::report;
use crate::analysis::stats::verdict::Count;
use crate::analysis::wiring::targets;
use crate::experiment::scheduler::{EarlyStop, Scheduler};
use crate::experiment::side::Side;
use crate::model::launch::{Attach, Launch};
use crate::model::{Code, Recording};
use crate::runtime;
use crate::runtime::tuner::{Remedy, WITHOUT};

/// Of the time that is left when each begins: for the packagings, and for the other remedies.
const SHARES: [f64; 2] = [0.4, 0.7];

/// `first` is a start of the command as given. Also gives that command back, and why the search ended early.
pub fn run(
    mut remedies: Vec<Remedy>,
    method: Method,
    scheduler: Scheduler,
    given: Side,
    first: Recording,
    folder: &Folder,
) -> Result<(Tuning, Side, Option<EarlyStop>), TuneError> {
    let runtime = runtime::of(first.head.environment.runtime);
    let tuner = runtime.tuner(&given.launch, &first, &folder.path, &method.aids);
    let tuner = tuner.ok_or_else(|| TuneError::NoRemedies(why_unseen(&given.launch, &first)))?;
    let its = runtime.remedies();
    remedies.retain(|it| {
        it.is_users() || it.name.starts_with(WITHOUT) || its.iter().any(|own| own.name == it.name)
    });
    let remedies = targets::aim(remedies, &first);
    let mut measurer =
        Measurer { method, tuner, scheduler, given, first, stop: None, warm: Vec::new() };
    announce(&measurer, &remedies);
    folder.clear_but(&[], &*measurer.tuner)?;

    // On top of an archive a start is short, and a flag gains what it will gain in the end.
    let repackages = |it: &Remedy| measurer.tuner.fit(it).is_ok_and(|fit| fit.repackages);
    let (packagings, others) = remedies.iter().cloned().partition(repackages);
    let (mut trials, best) = stage::run(&mut measurer, None, packagings, SHARES[0]);
    let best = best.into_iter().next();
    let base = best.as_ref().map(|it| &it.combination);
    let (more, winners) = stage::run(&mut measurer, base, others, SHARES[1]);
    trials.extend(more);
    trials.sort_by_key(|trial| remedies.iter().position(|it| it.name == trial.remedy.name));
    confirm(measurer, trials, best, winners, folder)
}

fn why_unseen(launch: &Launch, first: &Recording) -> String {
    const OTHER: &str =
        "For any other program, `coldstart compare` measures one command against another.";
    match first.reported().warnings.iter().find(|it| it.is(Code::NoProbe)) {
        _ if launch.settings.attach == Attach::None => "Leave out --attach none.".to_owned(),
        kept_out => kept_out.map_or(OTHER.to_owned(), |it| it.message.clone()),
    }
}

/// Says which remedies fit, and how many starts they take.
fn announce(measurer: &Measurer, remedies: &[Remedy]) {
    let Measurer { method: Method { design, warmups, .. }, tuner, given, scheduler, .. } = measurer;
    let fitting = remedies.iter().filter_map(|it| Some((&*it.name, tuner.fit(it).ok()?)));
    let (names, fits): (Vec<_>, Vec<_>) = fitting.unzip();
    // An archive takes a training run, and a start that checks it in place of one warm-up.
    let to_make = |has_archive: bool| if has_archive { 1 + *warmups.max(&1) } else { *warmups };
    let making: u32 =
        fits.iter().filter(|it| it.repackages).map(|it| to_make(it.has_archive)).sum();
    let (sides, soonest) = (names.len() as u32 + 1, design.soonest());
    let (fewest, most) = match design.count {
        Count::Exactly(count) => (count * sides, count * (sides + 2)),
        // Most remedies are dropped long before a verdict.
        Count::AtMost(_) => (soonest.min(FEWEST_PAIRS as u32) * sides, soonest * (sides + 2)),
    };
    let again = to_make(fits.iter().any(|it| it.has_archive));
    let (fewest, most) = (making + fewest, making + again + most);
    if !names.is_empty() {
        let names = names.join(", ");
        let time = scheduler.estimate([fewest, most].map(|it| given.cost * it));
        scheduler.note(&format!("Trying {names}: some {fewest} to {most} more starts, in {time}."));
    }
}

/// Measures the winners together, and leaves the best command in the folder.
fn confirm(
    mut measurer: Measurer,
    mut trials: Vec<Trial>,
    base: Option<Winner>,
    winners: Vec<Winner>,
    folder: &Folder,
) -> Result<(Tuning, Side, Option<EarlyStop>), TuneError> {
    let already_tried = 1 + usize::from(base.is_some());
    let mut winners = Vec::from_iter(base.into_iter().chain(winners));
    let remedies = winners.iter().filter_map(|it| it.combination.remedies.last().cloned());
    let ladder = ladder::climb(&mut measurer, remedies.collect(), already_tried);
    // The best packaging may have left its stage before it had a verdict.
    if let Some(rung) = ladder.rungs.first()
        && let Some(trial) = trials.iter_mut().find(|it| it.remedy.name == rung.remedy.name)
        && trial.on_top_of.is_empty()
        && trial.result.as_ref().is_ok_and(|it| it.interval.is_none())
    {
        trial.result = Ok(rung.whole.clone());
    }
    // The first winner is the one whose pairs were with the command as given.
    let unconfirmed = (ladder.is_out_of_time && !winners.is_empty()).then(|| winners.remove(0));
    let (finding, best) = match unconfirmed {
        Some(winner) => (Some(winner.finding), Some((winner.combination, winner.recording))),
        None => (ladder.rungs.last().map(|it| it.whole.clone()), ladder.top),
    };
    let given = measurer.given.recording.clone().unwrap_or_else(|| measurer.first.clone());
    let (best, recording) = best.unwrap_or_else(|| {
        let as_given = measurer.prepare(Vec::new(), false).ok();
        (as_given.expect("the command as given needs no start"), given.clone())
    });

    let Measurer { tuner, scheduler, first, stop, given: side, .. } = measurer;
    folder.clear_but(&best.candidate.files, &*tuner)?;
    let is_whole = side.failure.is_none() && matches!(stop, None | Some(EarlyStop::OutOfTime));
    let place = if is_whole { &folder.top } else { &folder.path };
    let gains = !best.remedies.is_empty();
    let command = best_command::write(&side.launch, &best.candidate, gains.then_some(place))?;
    if is_whole && gains {
        folder.remove_earlier_result(&*tuner)?;
    } else if folder.has_earlier_result() {
        let script = folder.top.join(SCRIPT);
        let why = if is_whole { "found no gain" } else { "did not end" };
        scheduler.note(&format!("The search {why}, so {} stays as it was.", script.display()));
    }
    let measured = trials.iter().filter(|it| it.result.is_ok() && it.dropped.is_none());
    let notes = tuner.notes(&Vec::from_iter(measured.map(|it| &it.remedy)));
    let mut warnings = report::warnings(&given);
    warnings.retain(|warning| !warning.is(Code::Noisy));
    let tuning = Tuning {
        environment: first.head.environment,
        given: given.reported().total,
        trials,
        culprits: own_culprits(&recording, &*tuner),
        best: Best {
            remedies: best.remedies.iter().map(|it| it.name.clone()).collect(),
            finding,
            ladder: ladder.rungs,
            archive: best.candidate.archive,
            command,
            build: best.candidate.build,
        },
        notes: [ladder.notes, notes].concat(),
        starts: scheduler.starts,
        warnings,
    };
    Ok((tuning, side, stop))
}
