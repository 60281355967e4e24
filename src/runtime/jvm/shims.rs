//! Puts a shim where scripts look for `java`: on the PATH, and in JAVA_HOME.
//!
//! A script may go from there to the rest of the JDK, as with `readlink -f $(which java)`. So the
//! mirror has links to all that, under the same names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::model::launch::{Launch, wrapper};
use crate::runtime::command;
use crate::runtime::probe::Spawn;
use crate::runtime::script::{Scripts, Statement, value_of};
use crate::runtime::shim::{Mirror, can_be_mirrored};

const JAVA: &str = "java";
const HOME: &str = "JAVA_HOME";

pub fn install(launch: &Launch, scripts: &Scripts, spawn: &mut Spawn) -> io::Result<()> {
    if scripts.statements().any(changes_java) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let on_path = command::resolve(JAVA, launch);
    let home = launch.settings.variable(HOME).map(PathBuf::from);
    let home = home.filter(|it| mirrors_home(scripts) && javas_in(it).next().is_some());
    let mut programs = BTreeSet::from_iter(home.iter().flat_map(|it| javas_in(it)));
    programs.extend(on_path.clone());
    // A version manager's `java` may be a link to a program that goes by the name that it is called with.
    let real = programs.iter().filter_map(|it| it.canonicalize().ok());
    programs.extend(Vec::from_iter(real.filter(|it| it.ends_with(JAVA))));
    if programs.is_empty() {
        return Ok(());
    }

    // JDK 8 has one home inside the other.
    let around = programs.iter().flat_map(|it| it.ancestors().skip(2).take(2));
    let homes = around.filter(|it| is_home(it) && can_be_mirrored(it)).map(Path::to_owned);
    let homes = BTreeSet::from_iter(homes.chain(home.clone()));
    programs.extend(homes.iter().flat_map(|it| javas_in(it)));
    let tools = Vec::from_iter(homes.iter().flat_map(|it| entries(&it.join("bin"))));
    let beside =
        tools.iter().filter_map(|it| Some(on_path.as_ref()?.with_file_name(it.file_name()?)));
    let mut neighbours = BTreeSet::from_iter(beside.filter(|it| it.exists()));
    neighbours.extend(homes.iter().flat_map(|it| entries(it)).chain(tools));

    let mirror = Mirror::of(spawn.folder, &programs, &neighbours)?;
    on_path.inspect(|java| mirror.put_on_path(java, launch, spawn));
    spawn.variables.extend(home.map(|it| (HOME, mirror.image(&it).into())));
    Ok(())
}

/// Such a command would change the shim in place of `java`, or leave a link to it behind.
fn changes_java(statement: &Statement) -> bool {
    let names_it = statement.words.iter().any(|word| word.contains(HOME) || is_java(word));
    statement.has("setcap")
        || (names_it && ["chmod", "chown", "ln"].iter().any(|it| statement.has(it)))
}

fn is_home(folder: &Path) -> bool {
    folder.ends_with("jre") || ["lib/jvm.cfg", "jre"].iter().any(|it| folder.join(it).exists())
}

fn javas_in(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    ["bin/java", "jre/bin/java"].map(|it| home.join(it)).into_iter().filter(|it| it.is_file())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path())
}

/// Only for a script that runs its `java`, since a search of the home would not follow the mirror's links.
fn mirrors_home(scripts: &Scripts) -> bool {
    let has_home = |it: &&Statement| it.words.iter().any(|word| word.contains(HOME));
    let using = Vec::from_iter(scripts.statements().filter(has_home));
    let searches = |it: &&Statement| it.has("find");
    !using.is_empty() && !using.iter().any(searches) && scripts.words().into_iter().any(is_java)
}

/// Whether the word may name a `java`, and no folder such as `/usr/share/java`.
pub fn is_java(word: &str) -> bool {
    match value_of(word).rsplit_once('/') {
        Some((folder, JAVA)) => folder
            .rsplit('/')
            .next()
            .is_some_and(|it| matches!(it, "bin" | "." | "") || it.contains('$')),
        Some(_) => false,
        None => value_of(word) == JAVA,
    }
}

/// Whether the scripts may start a JVM that passes no shim. A build tool forks one from its own home.
pub fn may_be_bypassed(scripts: &Scripts) -> bool {
    let is_home_ours = mirrors_home(scripts) && !scripts.assigns(HOME);
    let is_path_ours = !scripts.hides(JAVA) && (!scripts.assigns("PATH") || !scripts.assigns(HOME));
    scripts.words().into_iter().any(|word| match value_of(word) {
        _ if is_build_tool(word) => true,
        _ if !is_java(word) => false,
        JAVA => !is_path_ours,
        path => !(is_home_ours && path.contains(HOME)),
    })
}

/// Whether the scripts keep the standard error of `java`, or of a tool that is a JVM too, such as `keytool`.
pub fn captures_a_jvm(scripts: &Scripts) -> bool {
    let is_of_jdk = |file: &PathBuf| {
        file.canonicalize().is_ok_and(|it| it.ancestors().nth(2).is_some_and(is_home))
    };
    scripts.captured().into_iter().any(|word| {
        let is_in_home = word.contains(HOME) && word.contains("/bin/");
        is_java(word)
            || is_build_tool(word)
            || is_in_home
            || scripts.files(word).iter().any(is_of_jdk)
    })
}

fn is_build_tool(word: &str) -> bool {
    matches!(wrapper::build_tool(&[word.to_owned()]), Some(wrapper::MAVEN | wrapper::GRADLE))
}
