//! Compiles the Java probe into two jars under `OUT_DIR`, for the binary to embed.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, io};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MANIFEST: &str = "Manifest-Version: 1.0\r\nPremain-Class: dev.coldstart.probe.Agent\r\n\r\n";
const FACTORIES: &str = "org.springframework.boot.SpringApplicationRunListener=\
                         org.springframework.boot.ColdstartListener\n\
                         org.springframework.boot.ApplicationContextFactory=\
                         org.springframework.boot.ColdstartContextFactory\n";

fn main() -> ExitCode {
    for part in ["src", "stubs", "secrets.txt"] {
        println!("cargo::rerun-if-changed=probe/{part}");
    }
    if env::var_os("CARGO_FEATURE_PROBE").is_none() {
        return ExitCode::SUCCESS;
    }
    match build_probe() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn build_probe() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    let classes = out.join("classes");
    if classes.exists() {
        fs::remove_dir_all(&classes)?;
    }
    fs::create_dir_all(&classes)?;
    compile(&javac(), &classes)?;

    let mut entries = vec![
        ("META-INF/MANIFEST.MF".to_owned(), MANIFEST.into()),
        ("dev/coldstart/probe/secrets.txt".to_owned(), fs::read("probe/secrets.txt")?),
    ];
    for (package, folder, extension) in [
        ("dev/coldstart/probe", "dev/coldstart/probe", "class"),
        ("org/springframework/boot", "hook", "bytes"),
    ] {
        for class in files_under(&classes.join(package))? {
            let name = class.file_stem().unwrap_or_default().to_string_lossy();
            entries.push((format!("{folder}/{name}.{extension}"), fs::read(&class)?));
        }
    }
    write_jar(&out.join("coldstart-probe.jar"), &entries)?;
    let factories = ("META-INF/spring.factories".to_owned(), FACTORIES.into());
    write_jar(&out.join("coldstart-hook.jar"), &[factories])
}

fn javac() -> PathBuf {
    let in_java_home = env::var_os("JAVA_HOME")
        .map(|home| Path::new(&home).join(format!("bin/javac{}", env::consts::EXE_SUFFIX)))
        .filter(|javac| javac.exists());
    in_java_home.unwrap_or_else(|| "javac".into())
}

pub fn compile(javac: &Path, classes: &Path) -> Result<()> {
    // JDK 8 does not know `--release`, and has no later library to keep out.
    let asked = Command::new(javac).args(["--release", "8", "-version"]).output();
    let for_java_8: &[&str] = match asked.is_ok_and(|asked| asked.status.success()) {
        true => &["--release", "8"],
        false => &["-source", "8", "-target", "8"],
    };
    let output = Command::new(javac)
        .args(for_java_8)
        .args(["-Xlint:all,-options", "-encoding", "UTF-8"])
        // The stubs are read for their signatures and never compiled: Spring has the real ones.
        .args(["-sourcepath", "probe/stubs", "-implicit:none", "-d"])
        .arg(classes)
        .args(files_under(Path::new("probe/src"))?)
        .output()
        .map_err(|error| {
            format!(
                "cannot run javac ({error}), which compiles the Java probe. Install a JDK (8 or \
                 later), or build with --no-default-features to leave the probe out."
            )
        })?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!(
            "javac could not compile the Java probe, which needs JDK 8 or later \
             (--no-default-features leaves the probe out):\n{messages}"
        )
        .into());
    }
    for line in messages.lines().filter(|line| line.contains("warning")) {
        println!("cargo::warning={line}");
    }
    Ok(())
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Entries are stored, not deflated: the measured JVM has to read them.
fn write_jar(path: &Path, entries: &[(String, Vec<u8>)]) -> Result<()> {
    let mut jar = zip::ZipWriter::new(File::create(path)?);
    for (name, bytes) in entries {
        jar.start_file(name.as_str(), zip::write::SimpleFileOptions::default())?;
        jar.write_all(bytes)?;
    }
    jar.finish()?;
    Ok(())
}
