//! YAML as `kubectl` reads it: of a repeated key the last counts, and merge keys are resolved.

use foldhash::HashMap;
use itertools::Itertools;
use yaml_rust2::parser::{Event, EventReceiver, Parser};
use yaml_rust2::scanner::TScalarStyle;
use yaml_rust2::{ScanError, Yaml};

pub fn documents(text: &str) -> Result<Vec<Yaml>, ScanError> {
    let mut loader = Loader::default();
    Parser::new_from_str(text).load(&mut loader, true)?;
    Ok(loader.nodes)
}

/// The library's own refuses a repeated key.
#[derive(Default)]
struct Loader {
    nodes: Vec<Yaml>,
    /// For each collection that has not ended: where its nodes begin, and its anchor.
    open: Vec<(usize, usize)>,
    anchored: HashMap<usize, Yaml>,
}

impl EventReceiver for Loader {
    fn on_event(&mut self, event: Event) {
        let (node, anchor) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                return self.open.push((self.nodes.len(), anchor));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (first, anchor) = self.open.pop().unwrap_or_default();
                let collect = if event == Event::MappingEnd { mapping } else { Yaml::Array };
                (collect(self.nodes.split_off(first)), anchor)
            }
            Event::Scalar(text, TScalarStyle::Plain, anchor, _) => (Yaml::from_str(&text), anchor),
            Event::Scalar(text, _, anchor, _) => (Yaml::String(text), anchor),
            Event::Alias(id) => (self.anchored.get(&id).cloned().unwrap_or(Yaml::BadValue), 0),
            _ => return,
        };
        if anchor > 0 {
            self.anchored.insert(anchor, node.clone());
        }
        self.nodes.push(node);
    }
}

/// Its own keys beat those that are merged, and of a list of merges the first wins.
fn mapping(keys_and_values: Vec<Yaml>) -> Yaml {
    let (merges, own): (Vec<_>, Vec<_>) =
        keys_and_values.into_iter().tuples().partition(|(key, _)| key.as_str() == Some("<<"));
    let merged = merges.into_iter().flat_map(|(_, value)| match value {
        Yaml::Array(all) => all.into_iter().rev(),
        one => vec![one].into_iter().rev(),
    });
    Yaml::Hash(merged.filter_map(Yaml::into_hash).flatten().chain(own).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_a_repeated_key_counts_and_merges_fill_in_the_rest() {
        let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: &c {w: 3}\n\
                    all: {x: 4, x: 5, <<: [*a, *b], <<: *c}\n---\n---\nnext";
        let read = documents(text).unwrap();
        let values = ["x", "y", "z", "w"].map(|key| read[0]["all"][key].as_i64());
        assert_eq!((values, read[2].as_str()), ([5, 1, 2, 3].map(Some), Some("next")));
    }
}
