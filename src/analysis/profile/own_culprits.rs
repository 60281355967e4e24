//! The application's own share of a start, which no flag takes away.

use schemars::JsonSchema;
use serde::Serialize;

use super::Profile;
use super::ranking::{self, Row};
use crate::model::{Nanos, Recording};
use crate::runtime::terms::Owner;
use crate::runtime::tuner::Tuner;

const MOST: usize = 5;

/// Less than this share of the start is not worth a change of code.
const WORTH_IT: f64 = 0.01;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnCulprit {
    pub label: String,
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    /// Whether the start could go on without waiting for it.
    pub could_be_background: bool,
    pub advice: String,
    /// What the advice answers.
    #[serde(skip)]
    pub question: &'static str,
}

/// The largest first.
pub fn own_culprits(recording: &Recording, tuner: &dyn Tuner) -> Vec<OwnCulprit> {
    let profile = Profile::of(recording);

    let rows = ranking::rows(&profile);
    let is_own = |row: &&Row| {
        profile.owner(row.item()) == Owner::Application
            && row.self_time.share_of(profile.run.total) >= WORTH_IT
    };
    let top = ranking::top(rows.iter().filter(is_own), MOST, |row| row.self_time);
    let culprit = |row: &Row| {
        let step = row.step().map(|step| &profile.run.steps[step]);
        let (could_be_background, advice) = tuner.background_advice(profile.run, step)?;
        let label = row.label(&profile).to_owned();
        Some(OwnCulprit {
            label,
            self_time: row.self_time,
            could_be_background,
            advice,
            question: tuner.question(),
        })
    };
    top.iter().filter_map(culprit).collect()
}
