//! The manual's commands run, its settings parse, and its links lead somewhere.

use std::path::Path;

use crate::docs_output::assert_prints;
use crate::support::java::{QUICK, plain};
use crate::support::server::{free_port, serve};
use crate::support::{Folder, blocks_of, dump, finish, in_project};

pub fn pages() -> Vec<String> {
    let names =
        std::fs::read_dir(in_project("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages =
        names.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    pages.chain(["README.md".to_owned()]).collect()
}

pub fn commands_of(page: &str) -> Vec<String> {
    // The block of a program's own source is run by the tests of marks.
    let blocks = blocks_of(page, "sh").into_iter().filter(|block| !block.starts_with("say()"));
    blocks.collect::<String>().lines().map(str::to_owned).collect()
}

/// The tests of `wrap` run these.
pub fn needs_an_engine(command: &str) -> bool {
    ["docker ", "kubectl "].iter().any(|it| command.contains(it))
}

/// A project as the manual imagines it. Its services are the small example, started once for each command.
fn project() -> Folder {
    let folder = Folder::new()
        .with("COLDSTART_RUNS", "1")
        .with("COLDSTART_WARMUP", "0")
        // The tests beside this one can double a JVM's time, and a single run leaves no room for doubt.
        .with("COLDSTART_MAX_INCREASE", "5m")
        .with("COLDSTART_MAX_BLOCKED", "5m")
        .with("COLDSTART_MAX_WORK_PERCENT", "20")
        .with("COLDSTART_MAX_CPU_PERCENT", "500")
        .with("COLDSTART_MAX_MEMORY_PERCENT", "500");
    let home = folder.path("home");
    let folder = folder
        .with("HOME", home.to_str().unwrap())
        .with("XDG_CACHE_HOME", "")
        .with("BROWSER", "true")
        .with("TOKEN", "abcdefgh");
    let folder = folder.with("_JAVA_OPTIONS", &format!("{QUICK} -Dsmall.bean=0 -Dsmall.jfr=true"));
    for jar in ["app.jar", "main.jar", "branch.jar"].map(|jar| folder.path("work").join(jar)) {
        std::fs::create_dir_all(jar.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(plain(), jar).unwrap();
    }
    folder
}

/// Runs each line of each block of shell, in order. Only what a reader would change is changed.
fn runs_its_commands(page: &str, prepare: impl FnOnce(&Folder)) {
    let (folder, server) = (project(), serve("200 OK", &dump::worked()));
    prepare(&folder);
    let (origin, redis) = (server.url.trim_end_matches("/actuator/startup"), free_port());
    let changes = [
        ("https://orders.example", origin),
        ("6379", &redis),
        ("redis-server", &format!("redis-server --bind 127.0.0.1 --port {redis}")),
        // The gate on work learns a step's spread from the baseline, so that has its usual runs.
        ("baseline  ", "baseline --runs 5 "),
        ("250m,500m,1,2 --cpus 500m", "1 --cpus 900m"),
        (
            "/orders --request-header 'Accept: application/json' -- java",
            "/prices -- java -Dsmall.scenario=counter",
        ),
        // The remedies that train an archive have tests of their own.
        ("coldstart tune", "coldstart tune --only deferred-jpa"),
    ];
    for command in commands_of(page).into_iter().filter(|it| !needs_an_engine(it)) {
        let line = match command.split(' ').next().unwrap() {
            // `make test` itself builds and installs in these ways.
            "make" => format!("cd '{}'; make --dry-run {}", in_project(""), &command[5..]),
            "cargo" => format!("{} --help", command.split(" #").next().unwrap())
                .replace("cargo", &format!("HOME='{}' cargo", std::env::var("HOME").unwrap())),
            _ => changes.iter().fold(command.clone(), |line, (from, to)| line.replace(from, to)),
        };
        let ran = finish(folder.shell(&line).current_dir(folder.path("work")).spawn().unwrap());
        assert_eq!(ran.code, 0, "{page}: {line}\n{}\n{}", ran.stdout, ran.stderr);
        assert_prints(page, &command, &ran);
    }
}

fn configured(folder: &Folder) {
    folder.write("work/coldstart.toml", blocks_of("docs/gating.md", "toml").remove(0));
}

/// The least that answers to the manual's command.
fn with_python(folder: &Folder) {
    let python = "import socket\nsocket.create_server(('127.0.0.1', 0)).accept()\n";
    folder.write("work/manage.py", python);
}

fn with_repository(folder: &Folder) {
    let commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm one";
    folder.write_script("bin/mvn", "mkdir target; cp app.jar target");
    folder.sh(&format!("cd work; git init -qb main; {commit}")).exits(0);
}

fn with_baseline(folder: &Folder) {
    configured(folder);
    folder.coldstart_in("work", &["baseline"]).exits(0);
}

/// Its second commit allocates more than the limits above allow.
fn with_history(folder: &Folder) {
    let config = "command = 'sh start.sh'\nbuild = 'mvn'";
    folder
        .write("work/coldstart.toml", config)
        .write_script("bin/mvn", "mkdir target; cp app.jar target");
    let commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm";
    let history = format!(
        "cd work; git init -qb main; echo 'java -jar app.jar' > start.sh; {commit} one; git tag v1.4; coldstart baseline
         echo 'java -Dsmall.allocate=100 -jar app.jar' > start.sh; {commit} two; coldstart baseline"
    );
    folder.sh(&history).exits(0);
}

macro_rules! each_page {
    ($($name:ident $page:literal $prepare:expr;)*) => {
        const RUN: &[&str] = &[$($page),*];
        mod jvm {
            use super::*;
            $(#[test] #[ignore = "needs a JVM"] fn $name() { runs_its_commands($page, $prepare) })*
        }
    };
}

each_page! {
    readme "README.md" |it| {
        with_python(it);
        with_repository(it);
    };
    profiling "docs/profiling.md" with_python;
    gating "docs/gating.md" |it| {
        configured(it);
        with_repository(it);
    };
    tuning "docs/tuning.md" |_| {};
    containers "docs/containers.md" |_| {};
    install "docs/install.md" |_| {};
    launching "docs/launching.md" |_| {};
    baselines "docs/baselines.md" with_baseline;
    comparing "docs/comparing.md" with_history;
    ci "docs/ci.md" |it| {
        configured(it);
        with_repository(it);
    };
    marks "docs/marks.md" |_| {};
    formats "docs/formats.md" |_| {};
    wiring "docs/wiring.md" |it| _ = std::fs::copy(dump::worked_trend("creep"), it.path("work/wiredoctor-baseline.json")).unwrap();
}

#[test]
fn the_manual_stays_short() {
    let text = |page: &String| std::fs::read_to_string(in_project(page)).unwrap();
    let words: usize = pages().iter().map(|page| text(page).split_whitespace().count()).sum();
    assert!(words <= 17_000, "README.md and docs/ have {words} words");
}

#[test]
fn no_page_with_commands_is_left_out() {
    for page in pages().iter().filter(|page| !blocks_of(page, "sh").is_empty()) {
        assert!(RUN.contains(&page.as_str()) || page == "docs/protocols.md", "{page}");
    }
}

#[test]
fn each_configuration_is_understood() {
    for page in pages() {
        for config in &blocks_of(&page, "toml") {
            Folder::new()
                .write("coldstart.toml", config)
                .coldstart(&["trend"])
                .exits(2)
                .says(&["there is no baseline"]);
        }
    }
}

#[test]
fn each_link_leads_somewhere() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    for page in pages().iter().map(|page| in_project(page)) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let file = if found[1].is_empty() {
                page.clone().into()
            } else {
                Path::new(&page).with_file_name(&found[1])
            };
            assert!(file.exists(), "{page}: {}", &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let text = std::fs::read_to_string(file).unwrap();
            let mut headings = text.lines().filter(|line| line.starts_with('#')).map(|line| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace([',', ':', '`', '?'], "")
            });
            assert!(headings.any(|heading| heading == anchor.as_str()), "{page}: {}", &found[0]);
        }
    }
}
