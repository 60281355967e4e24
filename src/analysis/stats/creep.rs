//! Finds a slow, sustained rise in a series of times.
//!
//! It works on logarithms, since noise grows with the time. Sharp jumps are dealt with first:
//! an outlier is smoothed, and the search goes on after a step. Two families of models are then fitted by least squares, a level that
//! turns into a slope and a level that turns into another level. Creep is a slope that stands out
//! from the noise, where a step does not explain the series clearly better. If one does, the search
//! goes on in what follows the step. `docs/benchmarks.md` has the measured error rates.

use super::median::midway;

const FEWEST_ENTRIES: usize = 5;

/// The slope's significance, as a normal deviate. It pays for the search over beginnings.
const SIGNIFICANT: f64 = 3.0;

/// A smaller rise in all is not worth a report, however regular.
const SMALLEST_RISE: f64 = 0.01;

/// A jump is sharp past this many deviations of the other jumps, and past this size. The deviation
/// of a few jumps is itself unsure, so a short series asks for more.
const SHARP: f64 = 3.5;
const SHARP_OVER_ENTRIES: f64 = 30.0;
const SMALLEST_SHARP: f64 = 0.08;

/// How much likelier a step must be than a slope.
const STEP_ODDS: f64 = 1.5;

/// Only this many of the latest entries are searched, which bounds the work.
const LONGEST: usize = 365;

#[derive(Clone, Copy, Debug)]
pub struct Rise {
    /// The last entry before the rise.
    pub from: usize,
    /// The fitted time there, and its growth for each entry, in the series' own unit.
    pub level: f64,
    pub rate: f64,
}

/// The times must be above zero.
pub fn find(times: &[f64]) -> Option<Rise> {
    let mut first = times.len().saturating_sub(LONGEST);
    while times.len() - first >= FEWEST_ENTRIES {
        let logs: Vec<f64> = times[first..].iter().map(|time| time.ln()).collect();
        match examine(&logs) {
            Shape::Nothing => return None,
            Shape::Step(at) => first += at,
            Shape::Slope { from, level, slope } => {
                let entries = (logs.len() - 1 - from) as f64;
                let level = level.exp();
                let rate = level * (slope * entries).exp_m1() / entries;
                return Some(Rise { from: first + from, level, rate });
            }
        }
    }
    None
}

/// A rise of any shape, from the lowest level of the series to its end, that reaches the threshold
/// for that level. Also gives the entry since which it has.
pub fn by_steps(times: &[f64], threshold: impl Fn(f64) -> f64) -> Option<(Rise, usize)> {
    let [.., before_last, last] = *times else { return None };
    // A level is the median of a few entries, so that one lucky start is none.
    let width = (times.len() / 3).clamp(1, FEWEST_ENTRIES);
    let level = times.windows(width).map(|few| midway(few.to_vec())).fold(f64::MAX, f64::min);
    let limit = threshold(level);
    // And one unlucky start is no rise.
    if last < level + limit || before_last < level + limit / 2.0 {
        return None;
    }
    let from = times.iter().rposition(|time| *time < level + limit / 10.0)?;
    let crossing = times.iter().rposition(|time| *time < level + limit)? + 1;
    Some((Rise { from, level, rate: (last - level) / (times.len() - 1 - from) as f64 }, crossing))
}

enum Shape {
    Nothing,
    Step(usize),
    Slope { from: usize, level: f64, slope: f64 },
}

struct Fit {
    at: usize,
    level: f64,
    factor: f64,
    squares: f64,
}

/// Fits `level + factor * shape(index)`.
fn fit(values: &[f64], at: usize, shape: impl Fn(usize) -> f64) -> Fit {
    let count = values.len() as f64;
    let mean_x = (0..values.len()).map(&shape).sum::<f64>() / count;
    let mean_y = values.iter().sum::<f64>() / count;
    let centred = || values.iter().enumerate().map(|(i, y)| (shape(i) - mean_x, y - mean_y));
    let spread: f64 = centred().map(|(x, _)| x * x).sum();
    let factor =
        if spread > 0.0 { centred().map(|(x, y)| x * y).sum::<f64>() / spread } else { 0.0 };
    // No time is known to better than this, so no fit is perfect.
    let floor = count * 1e-8;
    let squares = centred().map(|(x, y)| (y - factor * x).powi(2)).sum::<f64>() + floor;
    Fit { at, level: mean_y - factor * mean_x, factor, squares }
}

fn examine(logs: &[f64]) -> Shape {
    let count = logs.len();
    let (values, jump) = without_outliers(logs);
    if let Some(at) = jump {
        return Shape::Step(at);
    }
    let slopes =
        (0..=count - FEWEST_ENTRIES).map(|at| fit(&values, at, |i| i.saturating_sub(at) as f64));
    let slopes: Vec<Fit> = slopes.collect();
    let steps: Vec<Fit> = (1..count).map(|at| fit(&values, at, |i| f64::from(i >= at))).collect();
    let (slope, step) = (best(&slopes), best(&steps));

    // Each family's likelihood is the mean over where its change may be, with the noise integrated
    // out. A rise that is older than the history counts as much as all the later beginnings.
    let freedom = (count - 2) as f64;
    let least = slope.squares.min(step.squares);
    let likelihood = |fit: &Fit| (least / fit.squares).powf(freedom / 2.0);
    let mean = |fits: &[Fit]| fits.iter().map(likelihood).sum::<f64>() / fits.len() as f64;
    if mean(&steps) > STEP_ODDS * f64::midpoint(likelihood(&slopes[0]), mean(&slopes)) {
        return Shape::Step(step.at);
    }

    // Student's t as a normal deviate, squared, by the approximation z² = (v - ½) ln(1 + t²/v).
    let flat = fit(&values, 0, |_| 0.0);
    let deviate_squared = (freedom - 0.5) * (flat.squares / slope.squares).ln();
    let rise = slope.factor * (count - 1 - slope.at) as f64;
    if deviate_squared < SIGNIFICANT.powi(2) || rise < SMALLEST_RISE {
        return Shape::Nothing;
    }
    Shape::Slope { from: slope.at, level: slope.level, slope: slope.factor }
}

fn best(fits: &[Fit]) -> &Fit {
    fits.iter().fold(&fits[0], |best, fit| if fit.squares < best.squares { fit } else { best })
}

/// An entry far from both its neighbours is put between them. Also gives the entry after the last
/// sharp jump that is left.
fn without_outliers(logs: &[f64]) -> (Vec<f64>, Option<usize>) {
    let jumps: Vec<f64> = logs.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let usual = midway(jumps.clone());
    // The factor makes the median deviation comparable to a standard deviation.
    let deviation = 1.4826 * midway(jumps.iter().map(|jump| (jump - usual).abs()).collect());
    let sharp = ((SHARP + SHARP_OVER_ENTRIES / logs.len() as f64) * deviation).max(SMALLEST_SHARP);

    let mut values = logs.to_vec();
    for index in 1..logs.len() - 1 {
        let (before, after) = (logs[index - 1], logs[index + 1]);
        let between = logs[index].clamp(before.min(after), before.max(after));
        if (logs[index] - between).abs() > sharp * 0.75 {
            values[index] = f64::midpoint(before, after);
        }
    }
    let step = values.windows(2).rposition(|pair| (pair[1] - pair[0] - usual).abs() > sharp);
    (values, step.map(|before| before + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often creep is found in seeded histories with 4% of normal noise.
    fn rate(entries: usize, shape: impl Fn(usize) -> f64) -> f64 {
        const HISTORIES: u32 = 2000;
        let mut random = fastrand::Rng::with_seed(5);
        let mut noise = || {
            let (radius, angle) = ((-2.0 * (1.0 - random.f64()).ln()).sqrt(), random.f64());
            1.0 + 0.04 * radius * (std::f64::consts::TAU * angle).cos()
        };
        let mut history = || (0..entries).map(|i| 4000.0 * shape(i) * noise()).collect::<Vec<_>>();
        let found = (0..HISTORIES).filter(|_| find(&history()).is_some()).count();
        found as f64 / f64::from(HISTORIES)
    }

    #[test]
    fn the_error_rates_of_the_docs_hold() {
        let step = |size: f64| move |i: usize| if i < 15 { 1.0 } else { size };
        for (name, found, allowed) in [
            ("flat", rate(30, |_| 1.0), 0.0..=0.02),
            ("flat, 5 entries", rate(5, |_| 1.0), 0.0..=0.02),
            ("flat, 8 entries", rate(8, |_| 1.0), 0.0..=0.02),
            ("0.5% an entry", rate(30, |i| 1.0 + 0.005 * i as f64), 0.9..=1.0),
            ("1% an entry", rate(30, |i| 1.0 + 0.01 * i as f64), 0.97..=1.0),
            ("an outlier of 50%", rate(30, |i| if i == 28 { 1.5 } else { 1.0 }), 0.0..=0.02),
            ("a step of 10%", rate(30, step(1.1)), 0.0..=0.3),
            ("a step of 20%", rate(30, step(1.2)), 0.0..=0.02),
            ("a step of 50%", rate(30, step(1.5)), 0.0..=0.02),
        ] {
            println!("{name}: {:.1}%", found * 100.0);
            assert!(allowed.contains(&found), "{name}: {found}");
        }
    }

    #[test]
    fn a_rise_has_its_beginning_and_its_rate() {
        let times: Vec<f64> =
            (0..20u32).map(|i| 4000.0 + 50.0 * f64::from(i.saturating_sub(12))).collect();
        let rise = find(&times).unwrap();
        assert_eq!((rise.from, (rise.level / 10.0).round(), rise.rate.round()), (12, 400.0, 50.0));
    }

    #[test]
    fn outliers_steps_and_short_rises_are_not_creep() {
        for count in 5..=12 {
            for place in 1..count {
                for size in [4020.0, 4400.0, 9000.0] {
                    let series = |is_high: &dyn Fn(usize) -> bool| -> Vec<f64> {
                        let time = |i| if is_high(i) { size } else { 4000.0 };
                        (0..count).map(|i| time(i) + (i % 2) as f64).collect()
                    };
                    assert!(find(&series(&|i| i == place)).is_none(), "{count} {place} {size}");
                    assert!(find(&series(&|i| i >= place)).is_none(), "{count} {place} {size}");
                }
            }
        }
        assert!(find(&[4000.0, 4200.0, 4400.0, 4600.0]).is_none());
        assert!(find(&[4000.0, 4200.0, 4400.0, 4600.0, 4800.0]).is_some());
        let undone = [4000.0, 4200.0, 4400.0, 4600.0, 4800.0, 5000.0, 3000.0, 3000.0];
        assert!(find(&undone).is_none());
        let staircase: Vec<f64> = (0..20).map(|i| 4000.0 + 120.0 * f64::from(i / 3)).collect();
        assert!(find(&staircase).is_some());
    }
}
