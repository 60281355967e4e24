//! What a Go binary says of its build, as the package `debug/buildinfo` reads it since Go 1.18.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;

const MAGIC: &[u8] = b"\xff Go buildinf:";
const HEADER: usize = 32;
/// The flag that says that the two texts follow the header.
const INLINE: u8 = 2;

/// It reads little, so that a start from a cold disk stays one.
pub fn is_go(file: &Path) -> bool {
    let read = |at: u64, length: u64| {
        let (mut file, mut bytes) = (File::open(file).ok()?, Vec::new());
        file.seek(SeekFrom::Start(at)).ok()?;
        file.take(length).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    let number = |bytes: &[u8], at: usize, length: usize| {
        Some(
            bytes
                .get(at..at + length)?
                .iter()
                .rev()
                .fold(0, |sum, byte| sum << 8 | u64::from(*byte)),
        )
    };
    let is_go = || {
        let head = read(0, 8192)?;
        if !head.starts_with(b"\x7fELF\x02\x01") {
            return Some(memmem::find(&head, b"\xff Go build ID: ").is_some());
        }
        // The header of the section that has the names of all; see elf(5).
        let names = read(number(&head, 0x28, 8)?.checked_add(number(&head, 0x3e, 2)? * 64)?, 64)?;
        let names = read(number(&names, 0x18, 8)?, number(&names, 0x20, 8)?.min(8192))?;
        Some(memmem::find(&names, b".go.buildinfo").is_some())
    };
    file.is_file() && is_go() == Some(true)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Build {
    /// Of Go, such as `1.26.8`.
    pub version: String,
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
            let length = rest[..digits]
                .iter()
                .rev()
                .fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
            let text = rest.get(digits..digits + length)?;
            rest = &rest[digits + length..];
            Some(String::from_utf8_lossy(text))
        };
        let version = text()?.strip_prefix("go")?.split([' ', '-']).next()?.to_owned();
        let mut build = Self { version, ..Self::default() };
        for line in text()?.lines() {
            match Vec::from_iter(line.split('\t'))[..] {
                ["mod", path, ..] => build.main = path.to_owned(),
                ["dep", path, version, ..] => {
                    build.modules.push((path.to_owned(), version.to_owned()))
                }
                ["=>", _, version, ..] => {
                    build.modules.last_mut().into_iter().for_each(|it| it.1 = version.to_owned())
                }
                _ => {}
            }
        }
        Some(build)
    }

    pub fn is_own(&self, package: &str) -> bool {
        let is_nearer = |(module, _): &(String, String)| module.len() > self.main.len();
        package == "main"
            || (is_within(package, &self.main) && !self.module_of(package).is_some_and(is_nearer))
    }

    pub fn module_of(&self, package: &str) -> Option<&(String, String)> {
        self.modules
            .iter()
            .filter(|(module, _)| is_within(package, module))
            .max_by_key(|(module, _)| module.len())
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
