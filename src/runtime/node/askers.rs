//! What sort of wait an ask is, and which line of the program it goes back to.

use super::sources::package_in;

use crate::runtime::trace::{Ask, Place, State};

/// By how Node's word for it begins.
const KINDS: [(State, &[&str]); 4] = [
    (State::Running, &["TickObject", "Microtask", "Immediate"]),
    (State::Sleeping, &["Timeout", "Interval"]),
    (State::Disk, &["FSREQ", "FILEHANDLE", "DIRHANDLE", "modules"]),
    (
        State::Network,
        &[
            "TCP",
            "TLS",
            "UDP",
            "HTTP",
            "PIPECONNECT",
            "socket",
            "GETADDRINFO",
            "GETNAMEINFO",
            "QUERYWRAP",
        ],
    ),
];

pub fn state_of(ask: &Ask) -> State {
    let is_its = |words: &[&str]| words.iter().any(|it| ask.kind.starts_with(it));
    KINDS.iter().find(|(_, words)| is_its(words)).map_or(State::Blocked, |(state, _)| *state)
}

/// Whether a thread of Node's pool computes its answer.
pub fn is_for_pool(ask: &Ask) -> bool {
    state_of(ask) == State::Blocked && (ask.kind.ends_with("REQUEST") || ask.kind == "ZLIB")
}

/// The asks whose stacks together are that of one.
#[derive(Clone, Copy)]
struct Lineage {
    /// The nearest that has any frame.
    inner: Option<usize>,
    /// The nearest that has one of the program's own.
    own: Option<usize>,
    /// That of the last real wait, where only Node's code has run since.
    state: State,
}

/// A driver that connects in three steps has the program on its stack only in the first. The later ones are given that
/// stack too, but only where they go on with the same job: what a callback sets off may be anything.
pub struct Askers<'a> {
    asks: &'a [Ask],
    lineages: Vec<Lineage>,
}

fn is_nodes(place: &Place) -> bool {
    place.source.starts_with("node:")
}

fn is_own(place: &Place) -> bool {
    !is_nodes(place) && package_in(&place.source).is_none()
}

impl<'a> Askers<'a> {
    pub fn of(asks: &'a [Ask]) -> Self {
        let mut all = Self { asks, lineages: Vec::new() };
        for (index, ask) in asks.iter().enumerate() {
            let lineage = all.lineage(index, ask);
            all.lineages.push(lineage);
        }
        all
    }

    fn lineage(&self, index: usize, ask: &Ask) -> Lineage {
        let (inner, state) = ((!ask.stack.is_empty()).then_some(index), state_of(ask));
        let own = ask.stack.iter().any(is_own).then_some(index);
        let alone = Lineage { inner, own, state };
        let Some(earlier) = ask.within.filter(|_| own.is_none()).map(|it| self.lineages[it]) else {
            return alone;
        };
        let was_direct = earlier.state == State::Running;
        match ask.stack.last() {
            None if state == State::Running => earlier,
            None if was_direct || state == earlier.state => Lineage { state, ..earlier },
            Some(outermost) if self.was_called(earlier, outermost) => {
                Lineage { own: earlier.own, ..alone }
            }
            _ => alone,
        }
    }

    /// Whether its package is one that the program had called, and not a framework that had called the program.
    fn was_called(&self, earlier: Lineage, place: &Place) -> bool {
        let stacks =
            [earlier.inner, earlier.own].into_iter().flatten().map(|it| &self.asks[it].stack);
        let mut called = stacks.flat_map(|stack| stack.iter().take_while(|it| !is_own(it)));
        called.any(|it| package_in(&it.source) == package_in(&place.source))
    }

    pub fn stack(&self, ask: usize) -> Vec<Place> {
        let Lineage { inner, own, .. } = self.lineages[ask];
        let frames = |ask: Option<usize>| ask.into_iter().flat_map(|it| &self.asks[it].stack);
        let outer = frames(own.filter(|_| own != inner)).filter(|it| !is_nodes(it));
        frames(inner).chain(outer).map(as_imported).collect()
    }
}

/// `node:internal/crypto/pbkdf2` is a part of `node:crypto`.
fn as_imported(place: &Place) -> Place {
    let inside =
        place.source.strip_prefix("node:internal/").map(|it| it.trim_start_matches("deps/"));
    let module = inside.and_then(|it| it.split('/').next());
    let module = module.map(|it| if it == "bootstrap" { "globalThis" } else { it });
    let source = module.map_or_else(|| place.source.clone(), |it| format!("node:{it}"));
    Place { source, ..place.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is asked within the one before it. Gives the functions of the last.
    fn functions(asks: &[(&str, &[&str])]) -> Vec<String> {
        let place = |name: &&str| match name.split_once('.') {
            Some((package, _)) => Place::in_file(&format!("/node_modules/{package}/a.js"), name, 1),
            None => Place::in_file("/app.js", name, 1),
        };
        let asks = Vec::from_iter(asks.iter().enumerate().map(|(index, (kind, stack))| Ask {
            kind: (*kind).to_owned(),
            within: index.checked_sub(1),
            stack: stack.iter().map(place).collect(),
            ..Ask::default()
        }));
        Askers::of(&asks).stack(asks.len() - 1).into_iter().map(|it| it.function).collect()
    }

    #[test]
    fn nodes_own_next_step_has_the_stack_of_the_first() {
        let request: [(_, &[_]); 3] =
            [("TCPCONNECTWRAP", &["check"]), ("TickObject", &[]), ("TCPWRAP", &[])];
        assert_eq!(functions(&request), ["check"]);
        assert_eq!(
            functions(&[("Timeout:5", &["pause"]), ("TickObject", &[]), ("TCPWRAP", &[])]),
            [""; 0]
        );
    }

    #[test]
    fn a_drivers_retry_is_the_programs_and_a_frameworks_next_plugin_is_not() {
        let connect: (_, &[_]) = ("TCPWRAP", &["pg.connect", "connectDb", "boot.run"]);
        let retry = functions(&[connect, ("Timeout:5", &["pg.retry"])]);
        assert_eq!(retry, ["pg.retry", "pg.connect", "connectDb", "boot.run"]);
        assert_eq!(
            functions(&[connect, ("TCPWRAP", &["redis.open", "boot.run"])]),
            ["redis.open", "boot.run"]
        );
    }
}
