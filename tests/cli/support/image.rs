//! Does what Docker would, in a folder: there is no container engine to rely on.

use std::path::Path;
use std::process::Command;

use super::{Folder, finish};

/// Builds in `image`, which stands for the working directory, and gives the entry point. The
/// build's secrets are the files in `secrets`, and `runtime` is the program that the image has.
pub fn build(folder: &Folder, dockerfile: &str, runtime: &str) -> Command {
    let image = folder.path("image");
    std::fs::create_dir_all(image.join("tuned")).unwrap();
    let bin = Path::new(runtime).parent().unwrap().display();
    let mut variables = vec![format!("PATH={bin}:{}", std::env::var("PATH").unwrap())];
    let words =
        |text: &str| serde_json::from_str(text).unwrap_or_else(|_| shlex::split(text).unwrap());
    let mut workdir = None;
    let dockerfile = dockerfile.replace("/opt/tuned", &format!("{}/tuned", image.display()));
    for line in dockerfile.lines() {
        let (verb, rest) = line.split_once(' ').unwrap();
        let moved = |workdir: &&str| {
            rest.replace(&format!("={workdir}/"), &format!("={}/", image.display()))
        };
        let moved = workdir.as_ref().map_or(rest.to_owned(), moved);
        let mut command = folder.program("env");
        command.args(&variables).current_dir(&image);
        match verb {
            "WORKDIR" => workdir = Some(rest),
            "ENV" => variables.extend(words(&moved)),
            "COPY" => {
                let files: Vec<String> = words(rest);
                let copy = command.args(["cp", "-R"]).arg(folder.path(&files[0])).arg(&files[1]);
                finish(copy.spawn().unwrap()).exits(0);
            }
            "RUN" => {
                let mut script = moved.as_str();
                while let Some(mount) = script.strip_prefix("--mount=type=secret,") {
                    let (options, rest) = mount.split_once(' ').unwrap();
                    let option = |key| options.split(',').find_map(|it| it.strip_prefix(key));
                    let secret = folder.read(&format!("secrets/{}", option("id=").unwrap()));
                    command.env(option("env=").unwrap(), secret);
                    script = rest;
                }
                finish(command.args(["sh", "-c", script]).spawn().unwrap()).exits(0);
            }
            "ENTRYPOINT" => {
                command.args(words(&moved));
                return command;
            }
            _ => assert!(["#", "FROM"].contains(&verb), "{line}"),
        }
    }
    panic!("no ENTRYPOINT")
}
