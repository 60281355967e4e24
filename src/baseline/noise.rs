//! Whether a line of a stored reference differs from its next measurement only as two starts of one
//! program do. A number's unit is told by its name, so a field needs no rule of its own.

use serde_json::Value;

use crate::model::Nanos;

/// The default gates on one bean and on one request fail at twice this share and twice this time.
const SHARE: f64 = 0.25;
const TIME: Nanos = Nanos::from_millis(50);

/// A bean has become slow a little past this.
const SLOW_BEAN: Nanos = Nanos::from_millis(110);

/// A step is lost in the start below this share of it, or below one turn on a busy processor.
const OF_TOTAL: f64 = 0.02;
const TURN: Nanos = Nanos::from_millis(10);

/// A few of the units that a step's counts are rounded to.
const BYTES: f64 = 500_000.0;
const LOADED: f64 = 20.0;

/// These say how a line was measured, and not what it costs.
const INCIDENTAL: [&str; 3] = ["cause", "recordedAt", "unsteady"];

#[derive(Clone, Copy)]
pub struct Noise {
    least_time: f64,
    /// The totals show no change, so a time that has moved may have met a busier machine.
    is_lenient: bool,
}

impl Noise {
    pub fn of(total: Nanos, is_lenient: bool) -> Self {
        let (total, turn) = (total.0 as f64, TURN.0 as f64);
        let least_time = (total * OF_TOTAL).max(turn.min(total * SHARE)).min(TIME.0 as f64);
        Self { least_time, is_lenient }
    }

    /// Null stands for a line that one side lacks.
    pub fn hides(self, old: &Value, new: &Value) -> bool {
        let is_bean = matches!(new["kind"].as_str(), Some("bean" | "span"));
        let is_slow = |line: &Value, key: &str| line[key].as_i64() > Some(SLOW_BEAN.0);
        let turns_slow =
            ["selfNs", "withModulesNs"].iter().any(|it| is_slow(new, it) && !is_slow(old, it));
        let has_gate = is_bean || new.get("firstNs").is_some();
        !(is_bean && turns_slow) && self.hides_in("", [old, new], has_gate)
    }

    fn hides_in(self, key: &str, [old, new]: [&Value; 2], has_gate: bool) -> bool {
        if old == new || INCIDENTAL.contains(&key) || key.contains("Spread") {
            return true;
        }
        if [old, new].iter().all(|it| it.is_object() || it.is_null()) {
            let mut keys =
                [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
            return keys.all(|key| self.hides_in(key, [&old[key], &new[key]], has_gate));
        }
        let amount = |it: &Value| it.as_f64().or(it.is_null().then_some(0.0));
        let Some((was, is)) = amount(old).zip(amount(new)) else { return false };
        let (apart, smaller) = ((is - was).abs(), is.min(was));
        let least = match key {
            "blockedNs" => self.least_time.max(TURN.0 as f64),
            _ if key.ends_with("Ns") && self.is_lenient => {
                self.least_time.max(if has_gate { smaller.min(TIME.0 as f64) } else { smaller })
            }
            _ if key.ends_with("Ns") => self.least_time,
            _ if key.ends_with("Bytes") => BYTES,
            // A library that had nothing loaded has a 0, and a step that loads little has no count.
            "loaded" if smaller > 0.0 || old.is_null() || new.is_null() => LOADED,
            _ => return false,
        };
        apart <= least.max(smaller * SHARE)
    }
}

/// Whether two references took as long, but for their spread and their wait for a processor.
pub fn hides_total(old: &Value, new: &Value) -> bool {
    let amount = |side: &Value, field| side.pointer(field).and_then(Value::as_f64).unwrap_or(0.0);
    let apart = |field| (amount(new, field) - amount(old, field)).abs();
    let spread = |side| amount(side, "/maxNs") - amount(side, "/minNs");
    let noise = spread(old).max(spread(new)) + apart("/work/queuedNs");
    apart("/totalNs") <= noise + amount(old, "/totalNs") * SHARE
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::made_up::ms;

    fn hides(is_lenient: bool, kind: &str, key: &str, [old, new]: [i64; 2]) -> bool {
        let line = |amount: i64| json!({"kind": kind, key: ms(amount)});
        Noise::of(ms(1000), is_lenient).hides(&line(old), &line(new))
    }

    #[test]
    fn a_time_may_double_only_while_the_totals_hold_and_a_wait_never() {
        assert!(
            hides(true, "module", "selfNs", [200, 390])
                && hides(false, "module", "selfNs", [1, 20])
        );
        assert!(!hides(true, "module", "selfNs", [200, 410]));
        assert!(!hides(false, "module", "selfNs", [200, 260]));
        assert!(!hides(true, "module", "blockedNs", [200, 260]));
    }

    #[test]
    fn a_bean_is_written_well_before_its_gate_would_fail() {
        assert!(
            hides(true, "bean", "selfNs", [95, 105]) && hides(true, "bean", "selfNs", [400, 490])
        );
        assert!(!hides(true, "bean", "selfNs", [99, 111]));
        assert!(!hides(true, "bean", "selfNs", [400, 510]));
    }

    #[test]
    fn a_version_and_a_first_loaded_class_are_no_noise() {
        let hides = |old, new| Noise::of(ms(1000), true).hides(&old, &new);
        assert!(hides(
            json!({"version": "1", "loaded": 95}),
            json!({"version": "1", "loaded": 97})
        ));
        assert!(!hides(json!({"version": "1"}), json!({"version": "2"})));
        assert!(!hides(json!({"loaded": 0}), json!({"loaded": 10})));
        assert!(!hides(json!({"calls": 1}), json!({"calls": 2})));
    }
}
