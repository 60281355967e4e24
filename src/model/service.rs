//! One of the services of a log, by a name that holds from one log to the next.

use itertools::Itertools;

/// What Kubernetes makes the ends of pods' names from.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

/// Which service of a log to read. Of several that fit, it is the last to start.
#[derive(Clone, Copy, Default)]
pub enum Wanted<'a> {
    #[default]
    Any,
    /// The log must have no other, though this one may have replicas.
    Only,
    /// The one whose name is or holds this.
    Named(&'a str),
    /// By its lasting name, which a baseline or an earlier log has.
    Remembered(&'a str),
}

/// Without what differs by replica or by release: `orders` for `orders-1` and for `orders-7d9f8b6c5-x2k4q`.
pub fn lasting_name(name: &str) -> String {
    let is_generated = |(place, word): &(usize, &str)| {
        word.chars().all(|it| it.is_ascii_digit())
            || (word.len() >= 8 && word.chars().all(|it| it.is_ascii_hexdigit()))
            || (*place > 0 && word.len() >= 5 && word.chars().all(|it| GENERATED.contains(it)))
    };
    let parts = name.split('/').map(|part| {
        let words = part.split(|it: char| !it.is_alphanumeric()).enumerate();
        words.filter(|it| !is_generated(it)).map(|(_, word)| word).join("-")
    });
    parts.filter(|part| !part.is_empty()).dedup().join("/")
}

/// Of two lasting names. One form of a log may go on to name the container, where another does not.
pub fn is_same(one: &str, other: &str) -> bool {
    one.split('/').zip(other.split('/')).all(|(one, other)| one == other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_lasts_through_replicas_and_releases() {
        for (name, lasting) in [
            ("orders-12", "orders"),
            ("shop_orders_1", "shop-orders"),
            ("orders-7d9f8b6c5-x2k4q/app", "orders/app"),
            ("orders/orders-0/orders", "orders"),
            ("ecs/orders/0f3a9c1e5b7d4a2c", "ecs/orders"),
            ("api-v2-1", "api-v2"),
            ("smtpd-1", "smtpd"),
        ] {
            assert_eq!(lasting_name(name), lasting);
        }
        assert!(is_same("orders", "orders/app") && !is_same("orders", "orders-db"));
        assert!(!is_same("orders/app", "orders/proxy"));
    }
}
