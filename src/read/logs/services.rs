//! Keeps the services of one log apart. In containers they all have the same pid.

use foldhash::HashMap;
use itertools::Itertools;

use super::order::InOrder;
use super::origin::Origin;
use crate::model::service::{Wanted, is_same, lasting_name};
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
    name: Name,
    lines: InOrder,
    /// The number of the log's line at which it last began a start.
    began: u64,
}

#[derive(Default)]
struct Name {
    full: String,
    lasting: String,
    /// Otherwise it may be a machine's, and serves only to tell it from others of its log.
    is_own: bool,
}

pub struct Chosen {
    pub log: EventLog,
    /// What to know it by in another log.
    pub service: Option<String>,
    /// Which it is, where there was a choice.
    pub warning: Option<Warning>,
}

impl Name {
    fn of(origin: &Origin) -> Self {
        let (full, own) =
            (secrets::masked(&origin.name), lasting_name(&secrets::masked(&origin.service)));
        let is_own = !own.is_empty();
        Self { lasting: if is_own { own } else { lasting_name(&full) }, full, is_own }
    }

    fn shown(&self) -> &str {
        if self.full.is_empty() { UNNAMED } else { &self.full }
    }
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
                let name = Name::of(origin);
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

    pub fn choose(mut self, wanted: Wanted) -> Result<Chosen> {
        self.all.sort_by_key(|service| service.began);
        let finished = self.all.into_iter().map(|it| Ok((it.name, it.lines.finish()?)));
        let mut logs = finished.collect::<Result<Vec<(Name, EventLog)>>>()?;
        let starting = logs.iter().filter(|(_, log)| log.has_start());
        let has_several = !starting.map(|(name, _)| &name.lasting).all_equal();
        let is_named = logs.iter().any(|(name, _)| !name.full.is_empty());
        let all_names = names(&logs);
        let refuse = |cause: String| {
            let advice = format!("--service takes one of these, or a part of it: {all_names}.");
            Err(Unreadable::because(cause).advise(advice))
        };
        match wanted {
            Wanted::Only if has_several => return refuse("it has several services".to_owned()),
            Wanted::Named(wanted) if is_named => {
                keep_best(&mut logs, |it| it.full == wanted, |it| it.full.contains(wanted));
                if logs.is_empty() {
                    return refuse(format!("it has no service `{wanted}`"));
                }
            }
            Wanted::Remembered(wanted) if is_named => {
                let may_be =
                    |it: &Name| is_same(&it.lasting, wanted) || !(it.is_own || has_several);
                keep_best(&mut logs, |it| it.lasting == wanted, may_be);
                if logs.is_empty() {
                    return refuse(format!(
                        "it has no service `{wanted}`, which the other side is of"
                    ));
                }
            }
            _ => {}
        }
        if logs.iter().any(|(_, log)| log.has_start()) {
            logs.retain(|(_, log)| log.has_start());
        }
        let (name, log) = logs.pop().unwrap_or_default();
        let warning = (!logs.is_empty()).then(|| {
            let (count, name, others) = (logs.len() + 1, name.shown(), names(&logs));
            let message = format!(
                "the log holds {count} services, and this is {name}; --service picks another: {others}"
            );
            Warning::new(Code::SeveralServices, message)
        });
        let service =
            Some(name.lasting).filter(|it| !it.is_empty() && (name.is_own || has_several));
        Ok(Chosen { log, service, warning })
    }
}

fn keep_best(
    logs: &mut Vec<(Name, EventLog)>,
    is_exact: impl Fn(&Name) -> bool,
    is_near: impl Fn(&Name) -> bool,
) {
    let has_exact = logs.iter().any(|(name, _)| is_exact(name));
    logs.retain(|(name, _)| if has_exact { is_exact(name) } else { is_near(name) });
}

fn names(logs: &[(Name, EventLog)]) -> String {
    some_of(&logs.iter().map(|(name, _)| name.shown().to_owned()).collect::<Vec<_>>(), ", ")
}
