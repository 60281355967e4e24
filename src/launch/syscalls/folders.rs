//! From the calls in each of many folders to the few folders that are worth naming.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use crate::model::syscalls::FolderCount;

/// A folder with less than one in so many of the calls is counted with its parent.
const SMALLEST_PART: u64 = 20;

/// A path sorts after all its ancestors.
#[derive(Default)]
pub struct Folders<'a>(BTreeMap<&'a Path, FolderCount>);

impl<'a> Folders<'a> {
    pub fn add(&mut self, folder: &'a Path, count: u64, failed: u64) {
        let row = self.0.entry(folder).or_default();
        (row.count, row.failed, row.folders) = (row.count + count, row.failed + failed, 1);
    }

    /// Each call is in one of them.
    pub fn rows(self) -> Vec<FolderCount> {
        let all: u64 = self.0.values().map(|it| it.count).sum();
        let mut rows = self.gathered(|count| count * SMALLEST_PART >= all);
        rows.sort_by_key(|it| Reverse(it.count));
        rows
    }

    /// The deepest that has two thirds of so many calls. The root says nothing.
    pub fn with_most_of(self, all: u64) -> Option<String> {
        let is_most = |count| count * 3 >= all * 2;
        let deepest = self.gathered(is_most).into_iter().find(|it| is_most(it.count))?;
        Some(deepest.path).filter(|path| path != "/")
    }

    /// From the leaves up, each folder that has too few calls hands them to its parent.
    fn gathered(mut self, is_enough: impl Fn(u64) -> bool) -> Vec<FolderCount> {
        let mut rows = Vec::new();
        while let Some((path, row)) = self.0.pop_last() {
            match path.parent().filter(|_| !is_enough(row.count)) {
                Some(parent) => {
                    let parent = self.0.entry(parent).or_default();
                    parent.count += row.count;
                    parent.failed += row.failed;
                    parent.folders += row.folders;
                }
                None => rows.push(FolderCount { path: path.display().to_string(), ..row }),
            }
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn many_small_folders_are_one_row_and_a_large_one_among_them_is_its_own() {
        let small = Vec::from_iter((0..100).map(|it| PathBuf::from(format!("/app/packages/{it}"))));
        let folders = || {
            let mut folders = Folders::default();
            small.iter().for_each(|it| folders.add(it, 8, 8));
            folders.add(Path::new("/app/packages/large"), 190, 0);
            folders.add(Path::new("/etc"), 10, 1);
            folders
        };
        let rows = folders().rows();
        let rows =
            Vec::from_iter(rows.iter().map(|it| (&*it.path, it.count, it.failed, it.folders)));
        let expected =
            [("/app/packages", 800, 800, 100), ("/app/packages/large", 190, 0, 1), ("/", 10, 1, 1)];
        assert_eq!(rows, expected);
        assert_eq!(folders().with_most_of(1000).as_deref(), Some("/app/packages"));
        assert_eq!(folders().with_most_of(2000), None);
    }
}
