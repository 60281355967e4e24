//! The JSON of `tune`.

use std::io::{self, Write};
use std::iter::chain;

use schemars::JsonSchema;
use serde::Serialize;

use super::wording::{label, percent};
use crate::analysis::profile::own_culprits::OwnCulprit;
use crate::analysis::stats::verdict::{Finding, Verdict};
use crate::experiment::tune::{BestCommand, Dropped, FirstRequest, Rung, Trial, Tuning};
use crate::model::{Environment, Nanos, Warning};
use crate::render::reportable::SCHEMA_VERSION;
use crate::runtime::tuner::{ArchiveUse, Difference, Rejection};
use crate::text::json;
use crate::text::phrases::{count, some_of};

/// What `coldstart tune` prints when the command as given became ready.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Tune")]
pub struct TuneJson<'a> {
    schema_version: u32,
    /// Always `tune`.
    kind: &'static str,
    /// The median of the command as given.
    total_ns: Nanos,
    starts: u32,
    environment: &'a Environment,
    best: BestJson<'a>,
    trials: Vec<TrialJson<'a>>,
    notes: &'a [String],
    /// The application's own, in the best command's median run.
    culprits: &'a [OwnCulprit],
    warnings: &'a [Warning],
}

/// The time with a remedy over the time without it.
#[derive(Serialize, JsonSchema)]
struct Figures {
    ratio: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    pairs: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TrialJson<'a> {
    remedy: &'a str,
    /// One of the verdicts of `compare`, or `skipped`, `failed`, or `unused` for an archive.
    verdict: String,
    #[serde(flatten)]
    figures: Figures,
    price: &'static str,
    changes_behaviour: bool,
    remark: Option<String>,
    archive: Option<ArchiveUse>,
    /// The remedies that both sides of its pairs had. With none, it is against the command as given.
    on_top_of: &'a [String],
    /// Whether it was given up before a verdict. The remark says why.
    dropped: bool,
    first_request: Option<FirstRequest>,
    #[serde(flatten)]
    difference: &'a Difference,
    /// Lines for Maven and Gradle that make the same code.
    build: &'a [String],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RungJson<'a> {
    remedy: &'a str,
    price: &'static str,
    /// With it and all before it: the time of the command as given, by its ratio.
    total_ns: Nanos,
    /// Against the command as given.
    #[serde(flatten)]
    figures: Figures,
    /// Against the rung before.
    adds: Figures,
    /// Against the command as given.
    first_request: Option<FirstRequest>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BestJson<'a> {
    /// With secrets masked. Without a remedy it is the command as given, and its ratio is 1.
    command: &'a [String],
    remedies: &'a [String],
    verdict: Option<Verdict>,
    #[serde(flatten)]
    figures: Figures,
    /// False where the figures are from the pairs that chose the remedy.
    measured_afresh: bool,
    /// Each remedy on top of those before it. Empty unless they were measured afresh.
    ladder: Vec<RungJson<'a>>,
    archive: Option<ArchiveUse>,
    #[serde(flatten)]
    forms: &'a BestCommand,
    /// Lines for Maven and Gradle that make its generated code.
    build: &'a [String],
}

fn figures(finding: Option<&Finding>) -> Figures {
    let (low, high) = finding.and_then(|finding| finding.interval).unzip();
    let pairs = finding.map_or(0, |it| it.pairs.len());
    Figures { ratio: finding.map(|it| it.ratio), low, high, pairs }
}

fn trial(trial: &Trial) -> TrialJson<'_> {
    TrialJson {
        remedy: &trial.remedy.name,
        verdict: trial.verdict(),
        figures: figures(trial.result.as_ref().ok()),
        price: trial.remedy.price,
        changes_behaviour: trial.remedy.changes_behaviour,
        remark: remark(trial),
        archive: trial.archive,
        on_top_of: &trial.on_top_of,
        dropped: trial.dropped.is_some(),
        first_request: trial.first_request,
        difference: &trial.difference,
        build: &trial.build,
    }
}

fn rung<'a>(rung: &'a Rung, tuning: &Tuning) -> RungJson<'a> {
    RungJson {
        remedy: &rung.remedy.name,
        price: rung.remedy.price,
        total_ns: tuning.time_with(&rung.whole),
        figures: figures(Some(&rung.whole)),
        adds: figures(Some(&rung.step)),
        first_request: rung.first_request,
    }
}

pub fn write(tuning: &Tuning, out: &mut dyn Write) -> io::Result<()> {
    let best = &tuning.best;
    let of_best = figures(best.finding.as_ref());
    let document = TuneJson {
        schema_version: SCHEMA_VERSION,
        kind: "tune",
        total_ns: tuning.given,
        starts: tuning.starts,
        environment: &tuning.environment,
        best: BestJson {
            command: &best.command.command,
            remedies: &best.remedies,
            verdict: best.finding.as_ref().map(|finding| finding.verdict),
            figures: Figures { ratio: of_best.ratio.or(Some(1.0)), ..of_best },
            measured_afresh: !best.ladder.is_empty(),
            ladder: best.ladder.iter().map(|it| rung(it, tuning)).collect(),
            archive: best.archive,
            forms: &best.command,
            build: &best.build,
        },
        trials: tuning.trials.iter().map(trial).collect(),
        notes: &tuning.notes,
        culprits: &tuning.culprits,
        warnings: &tuning.warnings,
    };
    json::write(&document, 2, out)
}

const UNUSED: &str = "the JVM carried on without the archive. One fits only the JVM, the jars and \
                      the flags that it was made with, and -javaagent switches an AOT cache off.";

/// The table shows the same.
pub fn remark(trial: &Trial) -> Option<String> {
    let proven = |archive: ArchiveUse| {
        let (share, classes) = (percent(archive.share()), archive.classes_loaded);
        format!("used: {share} of {classes} classes came from the archive")
    };
    let pairs = match &trial.result {
        Err(Rejection::Skipped(why)) => return Some(format!("skipped: {why}")),
        Err(Rejection::Failed(why)) => return Some(format!("failed: {why}")),
        Err(Rejection::Unused) => return Some(UNUSED.to_owned()),
        Ok(finding) => count(finding.pairs.len(), "pair"),
    };
    let dropped = trial.dropped.as_ref().map(|why| match why {
        Dropped::Behind(other) => format!("dropped after {pairs}, behind {other}"),
        Dropped::SameWork => format!("dropped after {pairs}: it does about the same work"),
        Dropped::CannotWin => format!("dropped after {pairs}: too little gain to prove"),
    });
    let left_out =
        |why| format!("left out, since {why}: `--allow {}` takes it in", trial.remedy.name);
    let used = trial.archive.filter(|_| trial.on_top_of.is_empty()).map(proven);
    let standing = dropped.or(trial.held_back.as_ref().map(left_out)).or(used);
    chain(standing, loss(&trial.difference)).reduce(|one, other| format!("{one}; {other}"))
}

fn loss(Difference { lost_beans, lost_endpoints, .. }: &Difference) -> Option<String> {
    let named = [(lost_beans, "bean"), (lost_endpoints, "endpoint")].into_iter();
    let named = named.filter(|(all, _)| !all.is_empty()).map(|(all, noun)| {
        // A bean that is named after its class is mostly a configuration, which says less.
        let mut labels = Vec::from_iter(all.iter().map(|it| label(it)));
        labels.sort_by_key(|it| it.contains('.'));
        format!("{} ({})", count(all.len(), noun), some_of(&labels, ", "))
    });
    named.reduce(|one, other| format!("{one} and {other}")).map(|it| format!("it loses {it}"))
}
