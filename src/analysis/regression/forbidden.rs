//! The gate on libraries and modules that must not load at the start. It needs no baseline.

use itertools::Itertools;

use super::bean_gates::Judgement;
use super::calls::callers::{helpers, name_of};
use crate::model::{Code, Environment, Frame, Recording, Run, RuntimeKind, Step, StepKind};
use crate::runtime;
use crate::runtime::catalog::Catalog;
use crate::runtime::interface::Runtime;
use crate::runtime::vocabulary::{BUNDLE, FAILED, IMPORTED_BY};
use crate::text::phrases::{optional, some_of};

/// In place of a name, it arms the gate on calls to peers.
pub const NETWORK: &str = "network";

const LET_THE_PROBE_IN: &str =
    "Have coldstart launch the program, with its probe in it, or give a recording of that.";

/// A name that any start has loaded fails it, also where another name cannot be told.
pub fn judge(names: &[String], recording: &Recording) -> Judgement {
    let environment = &recording.head.environment;
    let (mut found, mut lack) = (Vec::new(), None);
    for name in names.iter().unique() {
        let of_runs = recording.runs().iter().map(|run| in_start(name, run, environment));
        let (loads, lacks): (Vec<_>, Vec<_>) = of_runs.partition_result();
        found.extend(loads.into_iter().flatten().next());
        lack = lack.or(lacks.into_iter().next());
    }
    match lack {
        _ if !found.is_empty() => Ok((false, some_of(&found, "; "))),
        Some(lack) => Err(lack),
        None => Ok((true, format!("not loaded: {}", some_of(names, ", ")))),
    }
}

/// How it came to be loaded, by the program or by a command that it or its script ran. What a launcher
/// such as npm loads for itself is not the program's.
fn in_start(name: &str, run: &Run, environment: &Environment) -> Result<Option<String>, String> {
    let own = Loaded::of(run, environment.runtime, environment);
    let others = helpers(run).filter(|(_, is_launcher, _)| !is_launcher);
    let mut others = others.filter_map(|(process, _, it)| {
        let found = Loaded::of(it, process.runtime, environment).find(name)?;
        Some(format!("{found}, in `{}`", name_of(process)))
    });
    match own.find(name).or_else(|| others.next()) {
        Some(found) => Ok(Some(found)),
        None => own.blind_to(name).map_or(Ok(None), Err),
    }
}

/// Package indexes take no notice of case, nor of which of these parts a name's words.
fn is_called(library: &str, name: &str) -> bool {
    let [library, name] = [library, name].map(|it| it.to_lowercase().replace(['_', '.'], "-"));
    library == name
}

/// Whether the module or package is that one, lies below it, or is its file.
fn is_within(module: &str, name: &str) -> bool {
    module.strip_prefix(name.trim_end_matches('/')).is_some_and(|rest| {
        rest.is_empty() || rest.starts_with('/') || (rest.starts_with('.') && !rest.contains('/'))
    })
}

/// What one process has loaded.
struct Loaded<'a> {
    run: &'a Run,
    runtime: &'static dyn Runtime,
    catalog: Catalog<'a>,
}

impl<'a> Loaded<'a> {
    fn of(run: &'a Run, kind: RuntimeKind, environment: &'a Environment) -> Self {
        let runtime = runtime::of(kind);
        Self { run, runtime, catalog: runtime.catalog(run, environment) }
    }

    fn find(&self, name: &str) -> Option<String> {
        if self.runtime.traces_loads() {
            self.among_modules(name)
        } else {
            self.among_classes(name)
        }
    }

    fn is_of_library(&self, artifact: Option<usize>, name: &str) -> bool {
        artifact.map(|at| &self.catalog.artifacts[at]).is_some_and(|it| {
            !it.is_own && (is_called(it.name, name) || is_called(it.library, name))
        })
    }

    fn among_modules(&self, name: &str) -> Option<String> {
        let (steps, artifacts) = (&self.run.steps, &self.catalog.artifacts);
        let home = |module: &str| self.catalog.by_package.get(module).copied();
        let modules = || {
            steps.iter().filter(|it| it.kind == StepKind::Module && steps.tag(it, FAILED).is_none())
        };
        // What the runtime loads before the program, as for a `.pth` file, counts only by its own name.
        let is_named = |step: &&Step| {
            let module = steps.label(step);
            is_within(module, name)
                || (self.is_of_library(home(module), name)
                    && !self.run.loaded_outside.contains(module))
        };
        let Some(first) = modules().find(is_named) else {
            let bundle = modules().find(|it| steps.tag(it, BUNDLE).is_some())?;
            let is_inside = (0..artifacts.len()).any(|at| self.is_of_library(Some(at), name));
            return is_inside.then(|| format!("{name} is in the bundle {}", steps.label(bundle)));
        };

        let importer = |module: &str| {
            modules()
                .filter(|it| steps.label(it) == module)
                .find_map(|it| steps.tag(it, IMPORTED_BY))
        };
        let is_own = |module: &&str| home(module).is_some_and(|at| artifacts[at].is_own);
        let mut way = Vec::new();
        while let Some(next) = importer(way.last().copied().unwrap_or(steps.label(first)))
            && !way.contains(&next)
            && way.last().is_none_or(|it| !is_own(it))
        {
            way.push(next);
        }
        // Of each library on the way, the module by which it was entered.
        let way = way.into_iter().rev().dedup_by(|one, next| home(one) == home(next));
        let way =
            Vec::from_iter(way.filter(|it| is_own(it) || home(it) != home(steps.label(first))));
        Some(match &way[..] {
            [] => format!("{name} is loaded"),
            [by] => format!("{name} is imported by {by}"),
            [by, through @ ..] => {
                format!("{name} is imported by {by}, through {}", through.join(", "))
            }
        })
    }

    fn among_classes(&self, name: &str) -> Option<String> {
        let is_named = |package: &str| {
            is_within(package, name) || self.is_of_library(self.catalog.artifact_of(package), name)
        };
        let of_jars = self.run.libraries.iter().flat_map(|jar| {
            let packages = jar.packages.iter();
            packages.filter(move |(package, _)| is_called(&jar.name, name) || is_named(package))
        });
        let classes: i64 = of_jars.map(|(_, count)| i64::from(*count)).sum();
        if classes == 0 {
            return None;
        }
        let sampled = self
            .run
            .sampling
            .iter()
            .flat_map(|all| all.samples.iter().map(|it| all.calls.stack(it.call)));
        let user = sampled.into_iter().find_map(|stack| {
            let entered = stack.iter().rposition(|frame| is_named(frame.module()))?;
            let nearest = self.runtime.nearest(&stack[entered + 1..], &self.catalog)?;
            nearest.is_own.then(|| format!(", and {} uses it", nearest.frame.text()))
        });
        let beans =
            self.catalog.by_bean.iter().filter(|(_, at)| self.is_of_library(Some(**at), name));
        let bean = beans.map(|(bean, _)| bean).min().map(|it| format!(", and has the bean {it}"));
        let noun = self.runtime.words().noun(classes);
        Some(format!("{name} loads {classes} {noun}{}", optional(user.or(bean))))
    }

    /// Why it may have been loaded, though it was not found. With the cure.
    fn blind_to(&self, name: &str) -> Option<String> {
        let is_lost = |code| self.run.warnings.iter().find(|it| it.is(code));
        if let Some(warning) = is_lost(Code::NoProbe).or(is_lost(Code::PartialTrace)) {
            return Some(format!("this run does not tell all that it loaded\n{}", warning.message));
        }
        if self.run.libraries.is_empty() {
            let is_brief = !self.runtime.traces_loads() && self.run.sampling.is_some();
            let cure = match is_brief {
                true => "A JVM that exits within a second lists its jars only with --why.",
                false => LET_THE_PROBE_IN,
            };
            return Some(format!("this run does not tell what it loaded\n{cure}"));
        }
        let is_runtimes = match self.runtime.traces_loads() {
            true => name.starts_with("node:"),
            false => self.runtime.is_plumbing(&Frame::from(format!("{name}.Any.method"))),
        };
        if is_runtimes {
            return Some(format!(
                "{name} is the runtime's own, which is not traced\nName a library."
            ));
        }
        // A jar's packages are listed with the one around them. The program's own are all listed, but no class is.
        let around = &self.catalog.artifacts[self.catalog.artifact_of(name)?];
        let is_class = name.rsplit('.').next().is_some_and(|it| it.starts_with(char::is_uppercase));
        let is_hidden =
            !self.runtime.traces_loads() && name.contains('.') && (!around.is_own || is_class);
        is_hidden.then(|| {
            format!(
                "{name} lies in a package of {}, whose classes are counted together\nName its jar, \
                 or the package around it.",
                around.name
            )
        })
    }
}
