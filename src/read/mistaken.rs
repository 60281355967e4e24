//! Names what a person has saved by mistake, and what to do instead.

use serde_json::{Map, Value};

use super::{Unreadable, WHAT_READS, http, wiring};

pub fn conflict(text: &[u8]) -> Option<Unreadable> {
    let is_marked =
        ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| text.starts_with(marker.as_bytes()));
    is_marked.then(|| {
        Unreadable::because("it has merge-conflict markers")
            .advise("Resolve the conflict, or take one side whole.")
    })
}

pub fn markup(start: &str) -> Unreadable {
    let start = start.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| start.contains(word));
    if says(&["password", "login", "log in", "sign in"]) {
        Unreadable::because("it is an HTML login page, not JSON")
            .advise("Give the URL to coldstart with --header 'Authorization: ...'.")
    } else if says(&["whitelabel error page"]) {
        Unreadable::because("it is Spring's HTML error page, not JSON").advise(http::HOW_TO_EXPOSE)
    } else {
        Unreadable::because("it is HTML or XML, not JSON")
            .advise("Save the raw answer: curl -o startup.json URL/actuator/startup")
    }
}

pub fn json(fields: &Map<String, Value>) -> Unreadable {
    let advice = match endpoint(fields) {
        Some("/actuator/beans") => {
            "`coldstart wiring` reads it. Start-up times come from /actuator/startup."
        }
        Some(_) => "Start-up times come from /actuator/startup.",
        None => WHAT_READS,
    };
    let otherwise = "it is JSON, but has neither a `timeline` of steps nor a `trendHistory`";
    other_json(fields, otherwise, advice)
}

/// `otherwise` is the cause for JSON that is no answer of the actuator's.
pub fn other_json(fields: &Map<String, Value>, otherwise: &str, advice: &str) -> Unreadable {
    let status = fields.get("status").and_then(Value::as_u64);
    if let Some(status) = status.and_then(|status| u16::try_from(status).ok()) {
        let refusal = http::refusal(status);
        return Unreadable::because(format!("it is Spring's error JSON: {refusal}"));
    }
    if fields.contains_key("positiveMatches") {
        return Unreadable::because("it is the answer of /autoconfig, from Spring Boot 1")
            .advise("coldstart reads the endpoints of Boot 2 and later, where that is /actuator/conditions.");
    }
    let cause = endpoint(fields).map(|endpoint| format!("it is the answer of {endpoint}"));
    Unreadable::because(cause.as_deref().unwrap_or(otherwise)).advise(advice)
}

fn endpoint(fields: &Map<String, Value>) -> Option<&'static str> {
    let has = |key: &str| fields.contains_key(key);
    [
        (wiring::has(fields, &wiring::CONDITION_KEYS), "/actuator/conditions"),
        (wiring::has(fields, &["mappings"]), "/actuator/mappings"),
        (wiring::has(fields, &["beans"]), "/actuator/beans"),
        (has("contexts"), "another actuator endpoint"),
        (has("_links"), "/actuator, the list of endpoints"),
        (has("propertySources"), "/actuator/env"),
        (has("names") || has("measurements"), "/actuator/metrics"),
        (has("threads"), "/actuator/threaddump"),
        (has("loggers"), "/actuator/loggers"),
        (has("status"), "/actuator/health"),
    ]
    .into_iter()
    .find_map(|(is, endpoint)| is.then_some(endpoint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_conditions_are_known_in_either_naming_strategy() {
        for key in ["positiveMatches", "positive_matches", "negativeMatches", "negative_matches"] {
            let answer = serde_json::json!({"contexts": {"application": {key: {}}}});
            assert_eq!(endpoint(answer.as_object().unwrap()), Some("/actuator/conditions"));
        }
    }
}
