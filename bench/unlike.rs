//! Which differences between two starts move the counts of work, and what the gate makes of each.

use std::fs;
use std::process::Command;

use crate::measure::{java, json_of, time};
use crate::recordings::{baseline, folder, record};
use crate::services::{ORDERS, extracted};

const JVM_FLAGS: [&str; 13] = [
    "-XX:ActiveProcessorCount=16",
    "-XX:+UseParallelGC",
    "-Xmx256m",
    "-Xshare:off",
    "-ea",
    "-XX:TieredStopAtLevel=1",
    "-XX:-DoEscapeAnalysis",
    "-XX:-UseCompressedOops",
    "-XX:-UseCompressedClassPointers",
    "-XX:+UseZGC",
    "-XX:ObjectAlignmentInBytes=16",
    "-XX:-CompactStrings",
    "-Dspring.main.lazy-initialization=true",
];

fn show(name: &str, before: &str, after: &str) {
    let work = &json_of(&["diff", before, after])["work"];
    let [bytes, classes] = ["allocatedBytes", "loaded"].map(|key| {
        (work["after"][key].as_f64().unwrap() / work["before"][key].as_f64().unwrap() - 1.0) * 100.0
    });
    println!("{name}: allocation {bytes:+.1}%, classes {classes:+.1}%; {}", work["message"]);
}

pub fn run() {
    let (jar, plain) = (ORDERS.jar(&folder()), ORDERS.command(&folder()));
    let reference = baseline(ORDERS.name, &plain).replace("--baseline=", "");
    let command = |release: u32, flags: &[&str], jar: &str| {
        Vec::from_iter(
            [&*java(release)]
                .iter()
                .chain(flags)
                .chain(&["-jar", jar])
                .map(|word| word.to_string()),
        )
    };
    let start = |name: &str, flags: &[&str], command: &[String]| {
        record(&format!("unlike {name}"), flags, command)
    };
    let against = |before: &str, name: &str, flags: &[&str], command: &[String]| {
        let after = start(name, flags, command);
        show(name, before, &after);
        after
    };
    let unlike =
        |name: &str, flags: &[&str], command: &[String]| against(&reference, name, flags, command);

    let variables = folder().join("variables.env");
    let lines = (0..150).map(|number| format!("RUNNER_VARIABLE_{number}=value\n"));
    fs::write(&variables, String::from_iter(lines)).unwrap();
    unlike("one processor", &["--cpus=1"], &plain);
    unlike("150 more variables", &["--env-file", variables.to_str().unwrap()], &plain);
    unlike("sampled", &["--why"], &plain);
    for flag in JVM_FLAGS {
        unlike(flag, &[], &command(17, &[flag], &plain[2]));
    }

    let deep = folder().join("a-runners-folder/".repeat(6)).join("orders.jar");
    fs::create_dir_all(deep.parent().unwrap()).unwrap();
    fs::copy(&jar, &deep).unwrap();
    let (longer, far) =
        (deep.as_os_str().len() - jar.as_os_str().len(), command(17, &[], deep.to_str().unwrap()));
    let in_long_path = unlike(&format!("a path {longer} characters longer"), &[], &far);
    show("the same, the other way round", &in_long_path, &reference);
    unlike(
        "the longer path and a table",
        &[],
        &[far, vec!["--plant.rows=52000".to_owned()]].concat(),
    );

    unlike("JDK 21", &[], &command(21, &[], &plain[2]));
    let on_25 = unlike("JDK 25", &[], &command(25, &[], &plain[2]));
    against(
        &on_25,
        "compact headers, on JDK 25",
        &[],
        &command(25, &["-XX:+UseCompactObjectHeaders"], &plain[2]),
    );
    let jar = extracted(&jar);
    let apart = unlike("extracted", &[], &command(17, &[], &jar));
    let archive = jar.replace(".jar", ".jsa");
    let training = command(
        17,
        &[&format!("-XX:ArchiveClassesAtExit={archive}"), "-Dspring.context.exit=onRefresh"],
        &jar,
    );
    if !fs::exists(&archive).unwrap() {
        time(Command::new(&training[0]).args(&training[1..]));
    }
    against(
        &apart,
        "a CDS archive, extracted",
        &[],
        &command(17, &[&format!("-XX:SharedArchiveFile={archive}")], &jar),
    );
}
