//! Several starts of one command, as one recording.

use crate::launch::{LaunchError, Launcher, Program, Result, Start, interrupt};
use crate::model::launch::Launch;
use crate::model::{Code, Recording, Warning};

#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub runs: u32,
    pub warmups: u32,
    /// Leave the last run's program running.
    pub keep_running: bool,
}

pub struct Recorded {
    pub recording: Recording,
    pub running: Option<Program>,
    /// Why the series ended early, where that was not the program's doing.
    pub cut_short_by: Option<LaunchError>,
}

/// A start that is not ready ends the series and is recorded, even a warm-up. After Ctrl-C or
/// a fault, the recording has the runs that were finished, or else the start that was cut short.
pub fn record(launcher: &mut Launcher, launch: &Launch, series: Series) -> Result<Recorded> {
    let warmups =
        (1..=series.warmups).map(|n| (format!("warm-up {n} of {}", series.warmups), None));
    let runs = (1..=series.runs).map(|n| (format!("run {n} of {}", series.runs), Some(n)));
    let mut recording: Option<Recording> = None;
    let (mut running, mut fault) = (None, None);
    for (label, number) in warmups.chain(runs) {
        let keep_running = series.keep_running && number == Some(series.runs);
        let Start { head, run, running: kept, .. } =
            match launcher.start(launch, &label, keep_running) {
                Ok(start) => start,
                Err(error) => {
                    fault = Some(error);
                    break;
                }
            };
        running = kept;
        let is_ready = run.is_ready();
        if is_ready && (series.runs > 1 || series.warmups > 0) {
            launcher.note(&format!("{label}: {}", run.total));
        }
        fault = interrupt::is_requested().then_some(LaunchError::Interrupted);
        match &mut recording {
            _ if is_ready && number.is_none() => {}
            Some(_) if !is_ready && fault.is_some() => {}
            Some(recording) => {
                // A first start may have had caches to fill.
                if is_ready {
                    recording.head.environment.counted_under = head.environment.counted_under;
                }
                recording.push(run);
            }
            None => recording = Some(Recording::new(head, run)),
        }
        if let Some(recording) = recording.as_mut().filter(|recording| recording.says_ready()) {
            recording.require_ready_line("another run");
        }
        if fault.is_some() || recording.as_ref().is_some_and(|it| !it.reported().is_ready()) {
            break;
        }
    }
    let Some(mut recording) = recording else {
        return Err(fault.unwrap_or(LaunchError::Interrupted));
    };

    recording.head.commit = crate::launch::commit(launch.settings.cwd.as_deref());
    if fault.is_some() {
        let finished = recording.runs().iter().filter(|run| run.is_ready()).count();
        let message = format!("interrupted after {finished} of {} runs", series.runs);
        recording.head.warnings.push(Warning::new(Code::Interrupted, message));
    }
    Ok(Recorded { recording, running, cut_short_by: fault })
}
