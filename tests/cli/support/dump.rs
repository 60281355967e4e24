//! Actuator dumps, made to order.

use serde_json::{Value, json};

pub fn worked() -> String {
    std::fs::read_to_string(super::in_project("tests/fixtures/worked/self-and-total.json")).unwrap()
}

/// Times are milliseconds.
pub fn event(id: i64, parent: Option<i64>, name: &str, start: i64, duration: i64) -> Value {
    let start = jiff::Timestamp::from_millisecond(1_790_000_000_000 + start).unwrap();
    json!({
        "startTime": start.to_string(),
        "duration": format!("PT{}S", duration as f64 / 1e3),
        "startupStep": {"id": id, "parentId": parent, "name": name, "tags": []},
    })
}

pub fn tagged(mut event: Value, key: &str, value: &str) -> Value {
    event["startupStep"]["tags"].as_array_mut().unwrap().push(json!({"key": key, "value": value}));
    event
}

pub fn bean(id: i64, parent: i64, name: &str, start: i64, duration: i64) -> Value {
    tagged(event(id, Some(parent), "spring.beans.instantiate", start, duration), "beanName", name)
}

pub fn dump(events: Vec<Value>) -> String {
    json!({"springBootVersion": "3.5.16", "timeline": {"events": events}}).to_string()
}

/// A whole start of that length, whose refresh has the id 0.
pub fn around(total: i64, mut events: Vec<Value>) -> String {
    events.push(event(0, None, "spring.context.refresh", 0, total));
    events.push(event(1_000_000, None, "spring.boot.application.ready", total, 0));
    dump(events)
}
