//! All that `compare` says of two recordings that were made alternately.

use super::diff::{Diff, NoSharedClock};
use super::explanation::{Explanation, Kind, name_some};
use super::summarize::summarize;
use super::work::finding::WorkLimits;
use crate::analysis::report;
use crate::analysis::stats::verdict::{Design, Finding, Verdict};
use crate::model::{Code, Recording, Warning};

pub struct Comparison {
    pub design: Design,
    pub finding: Finding,
    /// With secrets masked.
    pub commands: [Vec<String>; 2],
    pub diff: Diff,
}

impl Comparison {
    pub fn of(
        sides: [&Recording; 2],
        finding: Finding,
        design: Design,
        limits: WorkLimits,
    ) -> Result<Self, NoSharedClock> {
        let [a, b] = sides.map(summarize);
        let mut diff = Diff::between(a, b, limits)?;
        if matches!(finding.verdict, Verdict::Slower | Verdict::Faster) {
            diff.explanation.message = on_one_machine(&diff);
        } else {
            let message = "The total time did not clearly change, so no step is blamed. The differences below may be noise.";
            let ratio = diff.explanation.median_ratio;
            diff.explanation = Explanation::without_evidence(Kind::None, message, ratio);
        }
        // The interval speaks for the number of runs and for their noise.
        diff.warnings.clear();
        let [of_a, of_b] = sides.map(report::warnings);
        for (side, own, others) in [("A", &of_a, &of_b), ("B", &of_b, &of_a)] {
            for warning in own.iter().filter(|warning| !warning.is(Code::Noisy)) {
                let message = match (others.contains(warning), side) {
                    (true, "A") => warning.message.clone(),
                    (true, _) => continue,
                    (false, _) => format!("{side}: {}", warning.message),
                };
                diff.warnings.push(Warning { code: warning.code.clone(), message });
            }
        }
        let commands = sides.map(|side| side.head.command.clone().unwrap_or_default());
        Ok(Self { design, finding, commands, diff })
    }
}

/// For sides that ran alternately, where the machine is no suspect.
fn on_one_machine(diff: &Diff) -> String {
    let explanation = &diff.explanation;
    let find = |label: &String| diff.time.steps.iter().find(|change| change.label == *label);
    let named = name_some(explanation.suspects.iter().filter_map(find));
    let typical = explanation.median_ratio.unwrap_or(1.0);
    match explanation.kind {
        Kind::Localized | Kind::Mixed => explanation.message.clone(),
        Kind::Uniform => format!(
            "Nearly all steps changed alike: the typical one took {typical:.2} times as long. \
             Suspect the runtime, its flags or the packaging, and no one step."
        ),
        Kind::None => {
            "The two medians are close, although most pairs of starts differ in the same direction."
                .to_owned()
        }
        Kind::Unknown if named.is_empty() || diff.after.steps.len() < 2 => {
            "There are too few steps to say where the change is.".to_owned()
        }
        Kind::Unknown => format!("Most moved: {named}."),
    }
}
