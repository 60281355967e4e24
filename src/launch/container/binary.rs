//! The static coldstart that a container is given.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

use crate::launch::{LaunchError, Result, scratch_error};
use crate::runtime::permissions::set_mode;

/// None unless it is a program for Linux that needs no loader.
fn architecture_of(file: &Path) -> Option<&'static str> {
    let bytes = &ReadCache::new(File::open(file).ok()?);
    let header = FileHeader64::<Endianness>::parse(bytes).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, bytes).ok()?;
    let architecture = match header.e_machine(endian) {
        elf::EM_X86_64 => "amd64",
        elf::EM_AARCH64 => "arm64",
        _ => return None,
    };
    segments.iter().all(|it| it.p_type(endian) != elf::PT_INTERP).then_some(architecture)
}

/// This build, or the one that the user has named, with the engines' word for its architecture.
pub fn find(named: Option<&Path>) -> Result<(PathBuf, &'static str)> {
    let own = || {
        std::env::current_exe().map_err(|it| LaunchError::System("find coldstart's own file", it))
    };
    let file = named.map_or_else(own, |it| Ok(it.to_owned()))?;
    if let Some(architecture) = architecture_of(&file) {
        return Ok((file, architecture));
    }
    let (version, target) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let what = match named {
        Some(file) if !file.is_file() => format!("there is no file {}", file.display()),
        Some(file) => format!("{} is not one", file.display()),
        None => "this build is not one".to_owned(),
    };
    Err(LaunchError::Container(format!(
        "a container needs a static coldstart for Linux inside it, and {what}\n`make dist` in coldstart's \
         source builds it, as dist/coldstart-{version}-{target}-unknown-linux-musl/coldstart. Run that one, or name \
         it with --static-binary."
    )))
}

/// A copy, since any user must be able to run it, and the engine may give it a label of SELinux.
pub fn to_mount(found: (PathBuf, &str), image: (&str, &str), folder: &Path) -> Result<PathBuf> {
    let ((file, own), (name, architecture)) = (found, image);
    if architecture != own {
        return Err(LaunchError::Container(format!(
            "the image {name} is for {architecture}, and coldstart is for {own}\nUse an image for this machine: \
             under emulation a start says nothing of the real one."
        )));
    }
    let copy = folder.join("coldstart-static");
    if !copy.exists() {
        fs::copy(file, &copy).and_then(|_| set_mode(&copy, 0o755)).map_err(scratch_error)?;
    }
    Ok(copy)
}
