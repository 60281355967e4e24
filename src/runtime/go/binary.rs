//! What a Go binary says of its build, as the package `debug/buildinfo` reads it since Go 1.18.

use std::fs::File;
use std::path::Path;

use memchr::memmem;
use object::elf::FileHeader64;
use object::read::elf::FileHeader;
use object::{Endianness, ReadCache, ReadRef};

const MAGIC: &[u8] = b"\xff Go buildinf:";
const HEADER: usize = 32;
/// The flag that says that the two texts follow the header.
const INLINE: u8 = 2;

/// It reads little, so that a start from a cold disk stays one.
pub fn is_go(file: &Path) -> bool {
    let is_go = || {
        let bytes = &ReadCache::new(File::open(file).ok()?);
        let Ok(header) = FileHeader64::<Endianness>::parse(bytes) else {
            let head = bytes.read_bytes_at(0, bytes.len().ok()?.min(8192)).ok()?;
            return Some(memmem::find(head, b"\xff Go build ID: ").is_some());
        };
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, bytes).ok()?;
        Some(sections.section_by_name(endian, b".go.buildinfo").is_some())
    };
    file.is_file() && is_go() == Some(true)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Build {
    /// Of Go, such as `1.26.8`.
    pub version: String,
    /// The list that the next two are read from.
    pub text: String,
    /// The program's own module.
    pub main: String,
    /// Each with its version.
    pub modules: Vec<(String, String)>,
}

impl Build {
    pub fn read(file: &Path) -> Option<Self> {
        let bytes = std::fs::read(file).ok()?;
        memmem::find_iter(&bytes, MAGIC).find_map(|at| Self::parse(&bytes[at..]))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes.get(HEADER..).filter(|_| bytes[MAGIC.len() + 1] & INLINE != 0)?;
        let mut text = || {
            let digits = rest.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
            let highest_first = rest[..digits].iter().rev();
            let length = highest_first.fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
            let text = rest.get(digits..digits + length)?;
            rest = &rest[digits + length..];
            Some(String::from_utf8_lossy(text))
        };
        let version = text()?.strip_prefix("go")?.split([' ', '-']).next()?.to_owned();
        Some(Self::new(version, text()?.into_owned()))
    }

    pub fn new(version: String, text: String) -> Self {
        let (mut main, mut modules) = (String::new(), Vec::new());
        for line in text.lines() {
            match (&Vec::from_iter(line.split('\t'))[..], modules.last_mut()) {
                (&["mod", path, ..], _) => main = path.to_owned(),
                (&["dep", path, version, ..], _) => modules.push((path.into(), version.into())),
                (&["=>", _, version, ..], Some((_, replaced))) => *replaced = version.to_owned(),
                _ => {}
            }
        }
        Self { version, text, main, modules }
    }

    /// It does from Go 1.25 on, unless the line `go` of its module or the variable GODEBUG says otherwise.
    pub fn reads_quota(&self, debug: &str) -> bool {
        let minor = self.version.split(|it: char| !it.is_ascii_digit()).nth(1);
        let told =
            [debug, &self.text].into_iter().find_map(|it| it.rsplit_once("containermaxprocs="));
        minor.and_then(|it| it.parse().ok()) >= Some(25)
            && told.is_none_or(|it| !it.1.starts_with('0'))
    }

    pub fn is_own(&self, package: &str) -> bool {
        let is_nearer = |(module, _): &(String, String)| module.len() > self.main.len();
        package == "main"
            || (is_within(package, &self.main) && !self.module_of(package).is_some_and(is_nearer))
    }

    pub fn module_of(&self, package: &str) -> Option<&(String, String)> {
        let holding = self.modules.iter().filter(|(module, _)| is_within(package, module));
        holding.max_by_key(|(module, _)| module.len())
    }

    pub fn may_have(&self, package: &str) -> bool {
        is_standard(package) || self.is_own(package) || self.module_of(package).is_some()
    }
}

/// Any other path begins with a host's name, but for a program's own.
pub fn is_standard(package: &str) -> bool {
    !package.split('/').next().unwrap_or_default().contains('.')
}

fn is_within(package: &str, module: &str) -> bool {
    package.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_go_that_is_not_told_otherwise_reads_a_quota() {
        let old_module = "build\tDefaultGODEBUG=asynctimerchan=1,containermaxprocs=0\n";
        for (version, text, debug, reads) in [
            ("1.24.9", "", "", false),
            ("1.25rc1", "", "", true),
            ("1.26.8", old_module, "", false),
            ("1.26.8", old_module, "containermaxprocs=1", true),
            ("1.26.8", "", "containermaxprocs=0", false),
        ] {
            assert_eq!(
                Build::new(version.into(), text.into()).reads_quota(debug),
                reads,
                "{version}"
            );
        }
    }
}
