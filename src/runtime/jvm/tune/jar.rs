//! Looks into Spring Boot's executable jar, and takes apart one that cannot do so itself.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
pub const CLASSES: &str = "BOOT-INF/classes/";
pub const LIBRARIES: &str = "BOOT-INF/lib/";
const FILE_SYSTEMS: &str = "META-INF/services/java.nio.file.spi.FileSystemProvider";

const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub struct Jar {
    pub path: PathBuf,
    /// The manifest's main section.
    manifest: Vec<(String, String)>,
    /// In the jar's own order, which is that of the class path.
    entries: Vec<String>,
    has_launch_script: bool,
    /// The service file that names a class of the launcher, which extracting leaves behind.
    pub launchers_service: Option<&'static str>,
}

impl Jar {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut first = [0; 2];
        File::open(path)?.read_exact(&mut first)?;
        let mut archive = ZipArchive::new(File::open(path)?)?;
        let mut text = String::new();
        archive.by_name(MANIFEST)?.read_to_string(&mut text)?;
        let text = text.replace("\r\n", "\n").replace("\n ", "");
        let main_section = text.lines().take_while(|line| !line.is_empty());
        let attributes = main_section.filter_map(|line| line.split_once(": "));
        let providers = archive.by_name(FILE_SYSTEMS).ok().map(io::read_to_string).transpose()?;
        let is_launchers = providers.is_some_and(|it| it.contains("springframework.boot.loader."));
        let entries =
            (0..archive.len()).map(|at| Ok(archive.by_index_raw(at)?.name()?.into_owned()));
        Ok(Self {
            path: std::path::absolute(path)?,
            manifest: attributes.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            entries: entries.collect::<io::Result<_>>()?,
            has_launch_script: first != *b"PK",
            launchers_service: is_launchers.then_some(FILE_SYSTEMS),
        })
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn attribute(&self, name: &str) -> Option<&str> {
        let found = self.manifest.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The application's main class, which only an executable jar names so.
    pub fn start_class(&self) -> Option<&str> {
        self.attribute("Start-Class")
    }

    /// The application's, in any jar.
    pub fn main_class(&self) -> Option<&str> {
        self.start_class().or(self.attribute("Main-Class"))
    }

    /// The libraries that its manifest names. None if one lies outside the jar's folder.
    pub fn class_path(&self) -> Option<Vec<PathBuf>> {
        let urls = self.attribute("Class-Path").unwrap_or_default().split_whitespace();
        let inside = |url: &str| {
            let path = PathBuf::from(&*percent_decode_str(url).decode_utf8_lossy());
            let is_below =
                path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            (is_below && !url.contains(':') && !url.ends_with('/')).then_some(path)
        };
        urls.map(inside).collect()
    }

    pub fn has_spring_aot(&self) -> bool {
        self.entries.iter().any(|name| name.ends_with("__ApplicationContextInitializer.class"))
    }

    /// Boot 3.3 and later put the tool in, and it cannot read past a launch script.
    pub fn extracts_itself(&self) -> bool {
        !self.has_launch_script
            && self.entries.iter().any(|name| name.contains("/spring-boot-jarmode-tools"))
    }

    /// Why the extracted application would not be the same one.
    pub fn obstacle(&self) -> Option<&'static str> {
        let launcher = self.attribute("Main-Class").unwrap_or_default();
        let is_plain = launcher.ends_with(".JarLauncher")
            || (launcher.ends_with(".WarLauncher") && self.extracts_itself());
        (!is_plain)
            .then_some("its launcher sets up a class path of its own, which extracting would lose")
    }

    /// The layout of Boot's own tool: the application's jar, whose manifest names those in `lib`.
    pub fn extract(&self, folder: &Path) -> io::Result<()> {
        let lib = folder.join("lib");
        fs::create_dir_all(&lib)?;
        let mut source = ZipArchive::new(File::open(&self.path)?)?;
        let mut class_path = Vec::new();
        for (at, entry) in self.entries.iter().enumerate() {
            let library =
                entry.strip_prefix(LIBRARIES).and_then(|name| Path::new(name).file_name());
            if let Some(name) = library.filter(|_| !entry.ends_with('/')) {
                io::copy(&mut source.by_index(at)?, &mut File::create(lib.join(name))?)?;
                let name = name.to_string_lossy();
                class_path.push(format!("lib/{}", utf8_percent_encode(&name, IN_A_URL)));
            }
        }

        let mut jar = ZipWriter::new(File::create(folder.join(self.file_name()))?);
        jar.start_file(MANIFEST, SimpleFileOptions::default())?;
        jar.write_all(self.plain_manifest(&class_path.join(" ")).as_bytes())?;
        // The build leaves the application's META-INF at the top, beside the launcher's own files.
        let is_applications =
            |name: &&str| name.starts_with("META-INF/") && Some(*name) != self.launchers_service;
        let mut written = HashSet::from([MANIFEST, ""]);
        for (at, entry) in self.entries.iter().enumerate() {
            let name = entry.strip_prefix(CLASSES).or(Some(entry.as_str()).filter(is_applications));
            if let Some(name) = name.filter(|name| written.insert(name)) {
                jar.raw_copy_file_rename(source.by_index_raw(at)?, name)?;
            }
        }
        jar.finish()?;
        Ok(())
    }

    fn plain_manifest(&self, class_path: &str) -> String {
        let is_launchers = |key: &str| {
            key.starts_with("Spring-Boot-")
                || ["Main-Class", "Start-Class", "Class-Path"].contains(&key)
        };
        let kept = self.manifest.iter().filter(|(key, _)| !is_launchers(key));
        let own =
            [("Main-Class", self.start_class().unwrap_or_default()), ("Class-Path", class_path)];
        let mut manifest = String::new();
        for (key, value) in kept.map(|(key, value)| (key.as_str(), value.as_str())).chain(own) {
            // A line has at most 72 bytes, and goes on after a space.
            let line = format!("{key}: {value}");
            let (mut rest, mut indent) = (line.as_str(), "");
            while !rest.is_empty() {
                let (part, more) = rest.split_at(rest.floor_char_boundary(69));
                manifest += &format!("{indent}{part}\r\n");
                (rest, indent) = (more, " ");
            }
        }
        manifest + "\r\n"
    }
}
