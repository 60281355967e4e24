//! What `tune` tries for Node.

use std::fs;
use std::path::{Path, PathBuf};

use crate::runtime::command;
use crate::runtime::modules::likeness::require_alike;
use crate::runtime::modules::plan::{self, Plan, PlannedRemedy, Program, Rewritten, Training};
use crate::runtime::tuner::{Rejection, Result, Starter};
use crate::text::shell::masked_line;

pub const ALL: [PlannedRemedy; 2] = [
    (
        "compile-cache",
        "the same Node and files; an empty cache is slower than none",
        false,
        compile_cache,
    ),
    ("bundle", "a step in the build, and stack traces need the source map", true, bundle),
];

/// Node writes its cache as it exits, and not when a signal ends it.
const EXIT_AT_TERM: &str = r#"NODE_OPTIONS="$NODE_OPTIONS --import=data:text/javascript,process.on('SIGTERM',()=>process.exit())""#;

const BUILD: (&str, &str) = ("build.cjs", include_str!("../../../remedies/node/build.cjs"));

fn compile_cache(program: &Program, folder: &str) -> Result<Plan, String> {
    const VARIABLE: &str = "NODE_COMPILE_CACHE";
    let mut scripts = command::code(&program.launch).into_iter().filter(|it| command::is_small(it));
    let turns_it_on =
        |file| fs::read_to_string(file).is_ok_and(|it| it.contains("enableCompileCache"));
    match program.version() >= vec![22, 10] {
        false => Err("it needs Node 22.10".to_owned()),
        true if program.has(VARIABLE) => Err(format!("{VARIABLE} is set already")),
        true if scripts.any(turns_it_on) => Err("the program turns it on by itself".to_owned()),
        true => {
            let variable = ("COLDSTART_FILL_CACHE", "1");
            let training = Some(Training { variable, in_image: EXIT_AT_TERM });
            Ok(Plan { variables: vec![(VARIABLE, folder.to_owned())], training, ..Plan::default() })
        }
    }
}

fn bundle(program: &Program, _: &str) -> Result<Plan, String> {
    entry_of(program).ok_or("the command must be node and a script, or a script for node")?;
    let is_installed =
        || program.folder().ancestors().any(|it| it.join("node_modules/esbuild").is_dir());
    if program.aids.esbuild.is_none() && !is_installed() {
        return Err(
            "it needs esbuild: install that in the project, or name its folder with --esbuild"
                .to_owned(),
        );
    }
    Ok(Plan {
        file: Some((BUILD.0, BUILD.1.to_owned())),
        rewrite: Some(make_bundle),
        repackages: true,
        ..Plan::default()
    })
}

/// The main script, and its place in the command.
fn entry_of(program: &Program) -> Option<(usize, PathBuf)> {
    let (launch, folder) = (&program.launch, program.folder());
    let first = command::resolve(&launch.command[0], launch)
        .filter(|_| command::is_run_by("node", launch))?;
    if command::interpreter(&first).is_some() {
        return Some((0, first.strip_prefix(&folder).unwrap_or(&first).to_owned()));
    }
    // These take the next word.
    let is_value = |at: usize| {
        ["-r", "--require", "--import", "--env-file"].contains(&&*launch.command[at - 1])
    };
    let at = (1..launch.command.len())
        .find(|at| !launch.command[*at].starts_with('-') && !is_value(*at))?;
    let files = [launch.command[at].clone(), format!("{}.js", launch.command[at])];
    Some((at, files.into_iter().find(|it| folder.join(it).is_file())?.into()))
}

fn is_es_module(file: &Path) -> bool {
    let manifest = || file.ancestors().find_map(|it| fs::read(it.join("package.json")).ok());
    let kind = || {
        serde_json::from_slice::<serde_json::Value>(&manifest()?)
            .ok()
            .map(|it| it["type"] == "module")
    };
    match file.extension().and_then(|it| it.to_str()) {
        Some("mjs") => true,
        Some("cjs") => false,
        _ => kind().unwrap_or(false),
    }
}

fn make_bundle(
    program: &Program,
    folder: &Path,
    starter: &mut dyn Starter,
    _: &mut Vec<String>,
) -> Result<Rewritten> {
    let (at, entry) = entry_of(program).expect("the remedy fits");
    let is_module = program.folder().join(&entry).canonicalize().is_ok_and(|it| is_es_module(&it));
    let (node, out) =
        (program.executable(), folder.join(if is_module { "bundle.mjs" } else { "bundle.cjs" }));
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let script = folder.join(BUILD.0);
    let paths = [&script, &entry, &out].into_iter().chain(&program.aids.esbuild);
    let build = Vec::from_iter([node.clone()].into_iter().chain(paths.map(|it| text(it))));
    plan::run_tool(build.clone(), &program.launch, "bundling", starter)?;

    let mut launch = program.launch.clone();
    launch.command.splice(at..=at, (at == 0).then_some(node).into_iter().chain([text(&out)]));
    let run = starter.start(launch.clone(), "trying it")?;
    if !run.is_ready() {
        return Err(Rejection::Failed(plan::why_not_ready(&run)));
    }
    require_alike(program, &run, &str::to_owned, starter)?;
    let usage = format!("After each change, make the bundle again: {}", masked_line(&build).0);
    Ok(Rewritten { launch, patch: None, build, usage })
}
