//! The two services of the benchmarks on work, built with the beans of `Plants.java` in them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{in_project, java, time};

#[derive(Clone, Copy)]
pub struct Service {
    pub name: &'static str,
    source: &'static str,
    /// Extracted, on JDK 25. Otherwise it is an executable jar on JDK 17.
    has_aot_cache: bool,
}

pub const ORDERS: Service =
    Service { name: "orders", source: "examples/orders", has_aot_cache: false };
pub const CLINIC: Service = Service { name: "clinic", source: "bench/clinic", has_aot_cache: true };

impl Service {
    /// It is built unless an earlier run has left it.
    pub fn jar(self, folder: &Path) -> PathBuf {
        let name = self.name;
        let project = folder.join(name);
        let jar = project.join(format!("target/{name}.jar"));
        if !jar.exists() {
            fs::create_dir_all(&project).unwrap();
            let source = in_project(self.source);
            time(Command::new("cp").arg("-r").arg(source.join("src")).arg(&project));
            fs::copy(source.join("pom.xml"), project.join("pom.xml")).unwrap();
            let plants = include_str!("Plants.java")
                .replace("package plants", &format!("package com.example.{name}"));
            fs::write(
                project.join(format!("src/main/java/com/example/{name}/Plants.java")),
                plants,
            )
            .unwrap();
            time(Command::new("mvn").args(["--batch-mode", "package"]).current_dir(&project));
        }
        jar
    }

    pub fn command(self, folder: &Path) -> Vec<String> {
        let jar = self.jar(folder);
        if !self.has_aot_cache {
            return vec![java(17), "-jar".to_owned(), jar.display().to_string()];
        }
        let jar = extracted(&jar);
        let cache = jar.replace(".jar", ".aot");
        if !Path::new(&cache).exists() {
            let output = format!("-XX:AOTCacheOutput={cache}");
            time(Command::new(java(25)).args([
                &output,
                "-Dspring.context.exit=onRefresh",
                "-jar",
                &jar,
            ]));
        }
        vec![java(25), format!("-XX:AOTCache={cache}"), "-jar".to_owned(), jar]
    }
}

pub fn extracted(jar: &Path) -> String {
    let folder = jar.with_file_name("extracted");
    if !folder.exists() {
        let mut command = Command::new(java(17));
        time(
            command
                .args(["-Djarmode=tools", "-jar"])
                .arg(jar)
                .args(["extract", "--destination"])
                .arg(&folder),
        );
    }
    folder.join(jar.file_name().unwrap()).display().to_string()
}
