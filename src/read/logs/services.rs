//! Keeps the services of one log apart. In containers they all have the same pid.

use foldhash::HashMap;

use super::order::InOrder;
use super::origin::Origin;
use crate::model::{Code, Warning, secrets};
use crate::read::events::{self, EventLog};
use crate::read::{Result, Unreadable};
use crate::text::phrases::some_of;

const UNNAMED: &str = "(unnamed)";

#[derive(Default)]
pub struct Services {
    all: Vec<Service>,
    by_name: HashMap<String, usize>,
    /// The one that began a start last. It takes the lines that do not say whose they are.
    latest: usize,
}

struct Service {
    name: String,
    lines: InOrder,
    /// The number of the log's line at which it last began a start.
    began: u64,
}

impl Services {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn push(&mut self, origin: &Origin, line: &str, number: u64) -> Result<()> {
        if origin.name.is_empty() && !self.is_empty() {
            return self.all[self.latest].lines.push(line, number);
        }
        let is_header = events::header_of(line).is_some();
        let index = match self.by_name.get(&origin.name) {
            Some(known) => *known,
            None if origin.is_certain || is_header || self.is_empty() => {
                self.by_name.insert(origin.name.clone(), self.all.len());
                let name = secrets::masked(&origin.name);
                self.all.push(Service { name, lines: InOrder::default(), began: number });
                self.all.len() - 1
            }
            None => self.latest,
        };
        if is_header {
            (self.latest, self.all[index].began) = (index, number);
        }
        self.all[index].lines.push(line, number)
    }

    /// The service with this name, or else the last to start of those whose names hold it. The
    /// warning says which that is, where there was a choice.
    pub fn choose(mut self, wanted: Option<&str>) -> Result<(EventLog, Option<Warning>)> {
        self.all.sort_by_key(|service| service.began);
        let finished = self.all.into_iter().map(|it| Ok((it.name, it.lines.finish()?)));
        let mut logs = finished.collect::<Result<Vec<(String, EventLog)>>>()?;
        if let Some(wanted) = wanted.filter(|_| logs.iter().any(|(name, _)| !name.is_empty())) {
            let (names, is_exact) = (names(&logs), logs.iter().any(|(name, _)| name == wanted));
            logs.retain(|(name, _)| if is_exact { name == wanted } else { name.contains(wanted) });
            if logs.is_empty() {
                return Err(Unreadable::because(format!("it has no service `{wanted}`"))
                    .advise(format!("--service takes one of these, or a part of it: {names}.")));
            }
        }
        if logs.iter().any(|(_, log)| log.has_start()) {
            logs.retain(|(_, log)| log.has_start());
        }
        let (name, log) = logs.pop().unwrap_or_default();
        let warning = (!logs.is_empty()).then(|| {
            let (count, name, others) = (logs.len() + 1, shown(&name), names(&logs));
            let message = format!(
                "the log holds {count} services, and this is {name}; --service picks another: {others}"
            );
            Warning::new(Code::SeveralServices, message)
        });
        Ok((log, warning))
    }
}

fn shown(name: &str) -> &str {
    if name.is_empty() { UNNAMED } else { name }
}

fn names(logs: &[(String, EventLog)]) -> String {
    some_of(&logs.iter().map(|(name, _)| shown(name).to_owned()).collect::<Vec<_>>(), ", ")
}
