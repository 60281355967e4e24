//! The calls so far, and when they returned: the end of a start is known only some time after it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::calls;
use super::folders::Folders;
use crate::model::Nanos;
use crate::model::syscalls::{CallCount, CallerCount, Syscalls};

/// Calls of one kind that are this close share an entry, so a loop of them takes little memory.
const TOGETHER: Nanos = Nanos::from_millis(1);
const MOST_CALLERS: usize = 20;

#[derive(PartialEq, Eq, Hash)]
pub struct Kind {
    pub program: Arc<str>,
    pub is_linker: bool,
    pub call: Cow<'static, str>,
    pub error: Option<i32>,
    pub folder: Option<PathBuf>,
}

#[derive(Default)]
pub struct Tally(HashMap<Kind, Vec<(Nanos, u64)>>);

impl Tally {
    pub fn add(&mut self, kind: Kind, at: Nanos) {
        let entries = self.0.entry(kind).or_default();
        match entries.last_mut() {
            Some((first, count)) if at - *first < TOGETHER => *count += 1,
            _ => entries.push((at, 1)),
        }
    }

    pub fn until(&self, end: Nanos) -> Syscalls {
        let mut calls = BTreeMap::<&str, CallCount>::new();
        let mut callers = BTreeMap::<_, (u64, Folders)>::new();
        let mut folders = Folders::default();
        for (kind, entries) in &self.0 {
            let count: u64 = entries.iter().filter(|it| it.0 <= end).map(|it| it.1).sum();
            if count == 0 {
                continue;
            }
            let failed = if kind.error.is_some() { count } else { 0 };
            let call = calls.entry(&kind.call).or_default();
            (call.count, call.failed) = (call.count + count, call.failed + failed);
            if let Some(error) = kind.error {
                *call.errors.entry(calls::error_name(error)).or_default() += count;
            }
            let is_missing = kind.error == Some(libc::ENOENT) && kind.folder.is_some();
            let call = (!is_missing).then_some(&*kind.call);
            let caller = callers.entry((&*kind.program, kind.is_linker, call)).or_default();
            caller.0 += count;
            if let Some(folder) = &kind.folder {
                folders.add(folder, count, failed);
                caller.1.add(folder, count, failed);
            }
        }
        let mut calls = Vec::from_iter(
            calls.into_iter().map(|(name, it)| CallCount { name: name.to_owned(), ..it }),
        );
        calls.sort_by_key(|it| Reverse(it.count));
        let mut callers = Vec::from_iter(callers);
        callers.sort_by_key(|(_, (count, _))| Reverse(*count));
        let callers = callers.into_iter().take(MOST_CALLERS);
        let callers = callers.map(|((program, linker, call), (count, folders))| CallerCount {
            program: program.to_owned(),
            linker,
            call: call.map(str::to_owned),
            count,
            folder: folders.with_most_of(count),
        });
        Syscalls {
            count: calls.iter().map(|it| it.count).sum(),
            failed: calls.iter().map(|it| it.failed).sum(),
            calls,
            folders: folders.rows(),
            callers: callers.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn missing_paths_are_one_row_whatever_the_call_and_later_calls_do_not_count() {
        let mut tally = Tally::default();
        for (at, call, error) in [
            (1, "openat", Some(libc::ENOENT)),
            (2, "statx", Some(libc::ENOENT)),
            (3, "openat", None),
            (9, "openat", None),
        ] {
            let (program, folder) = ("app".into(), Some("/srv/lib".into()));
            tally.add(Kind { program, is_linker: false, call: call.into(), error, folder }, ms(at));
        }
        let Syscalls { count, failed, calls, callers, .. } = tally.until(ms(5));
        assert_eq!((count, failed), (3, 2));
        assert_eq!((&*calls[0].name, calls[0].count, calls[0].errors["ENOENT"]), ("openat", 2, 1));
        assert_eq!((&callers[0].call, callers[0].count), (&None, 2));
        assert_eq!(callers[0].folder.as_deref(), Some("/srv/lib"));
    }
}
