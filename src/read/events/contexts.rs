//! The lines that tell of contexts.

use foldhash::HashMap;

use crate::model::{Context, Nanos, Outcome};

/// Of one process, by id. Times are on the log's clock.
#[derive(Debug, Default)]
pub struct Contexts {
    all: HashMap<String, Context>,
    pub has_test: bool,
}

impl Contexts {
    /// The first line with an id is its start, and the others add to it.
    pub fn add(&mut self, id: &str, at: Nanos, fields: Vec<(&str, String)>) {
        let new = || Context { start: at, ..Context::default() };
        let context = self.all.entry(id.to_owned()).or_insert_with(new);
        for (key, value) in fields {
            match key {
                "name" => context.name = value,
                "test" => context.test = value == "true",
                "testClass" => context.test_class = Some(value),
                "key" => context.key.push(value),
                "beans" => context.bean_count = value.parse().ok(),
                "end" => {
                    context.total = at.since(context.start);
                    context.outcome =
                        if value == "ready" { Outcome::Ready } else { Outcome::Failed };
                }
                _ => {}
            }
        }
        self.has_test |= context.test;
    }

    /// One that has no name never got as far as a context, as when devtools abandons it.
    pub fn named(&self) -> Vec<&Context> {
        let mut named = Vec::from_iter(self.all.iter().filter(|(_, it)| !it.name.is_empty()));
        named.sort_by_key(|(id, context)| (context.start, *id));
        named.into_iter().map(|(_, context)| context).collect()
    }
}
