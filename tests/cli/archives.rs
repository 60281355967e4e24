//! JVMs that write a CDS archive, or are given one that does not fit.

use crate::jvm::{assert_profiled, extract};
use crate::support::java::java;
use crate::support::{Folder, Ran};

/// A folder with the extracted application.
fn application(jdk: u32) -> Option<(Folder, String)> {
    let (folder, java) = (Folder::quick(), java(jdk)?);
    extract(&folder, &java);
    Some((folder, java))
}

fn start(folder: &Folder, java: &str, flags: &[&str]) -> Ran {
    folder.run(&[], &[&[java], flags, &["-jar", "app/small.jar"]].concat()).exits(0)
}

fn a_touched_jar_loses_the_archive(jdk: u32, logging: &str) {
    let Some((folder, java)) = application(jdk) else { return };
    folder.sh(&format!("{java} -XX:ArchiveClassesAtExit=a.jsa -jar app/small.jar")).exits(0);
    let flags = ["-XX:SharedArchiveFile=a.jsa", logging];
    assert_eq!(start(&folder, &java, &flags).report().warnings(), [""; 0]);
    folder.sh("touch -d 2001-01-01 app/small.jar").exits(0);
    let ran = start(&folder, &java, &flags).says(&["did not use -XX:SharedArchiveFile=a.jsa"]);
    assert_eq!(ran.report().warnings(), ["archive-unused"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_17_drops_the_archive_of_a_touched_jar_in_silence() {
    a_touched_jar_loses_the_archive(17, "-Xlog:disable");
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_25_drops_the_archive_of_a_touched_jar_and_keeps_it_mapped() {
    a_touched_jar_loses_the_archive(25, "-Xlog:all=warning");
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_that_is_to_dump_an_archive_is_profiled_and_writes_none() {
    let Some((folder, java)) = application(17) else { return };
    let dump = format!("exec {java} -XX:ArchiveClassesAtExit=a.jsa -jar app/small.jar");
    let by_script = folder.write("start.sh", dump).run(&[], &["sh", "start.sh"]).exits(0);
    for ran in [start(&folder, &java, &["-XX:+RecordDynamicDumpInfo"]), by_script] {
        let report = ran.says(&["was switched off", "--attach none"]).report();
        assert_profiled(&report);
        assert_eq!(report.warnings(), ["archive-unwritten"]);
    }
    assert!(!folder.has("a.jsa"));

    // In a file that no word names, the flag is out of coldstart's sight.
    folder
        .write("flags", "-XX:ArchiveClassesAtExit=a.jsa")
        .write("hidden.sh", format!("{java} $(cat fla?s) -jar app/small.jar"))
        .run(&[], &["sh", "hidden.sh"])
        .exits(3)
        .says(&["refused to start with an agent", "[archive-unwritten]"]);
    folder.run(&["--attach=none", "--ready-exit"], &["sh", "start.sh"]).exits(0);
    assert!(folder.has("a.jsa"));
    folder.run(&[], &[&java, "-Xshare:dump", "-XX:SharedArchiveFile=static.jsa"]).exits(0);
    assert!(folder.has("static.jsa"));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_that_makes_its_own_archive_is_profiled_without_it_and_with_it() {
    let Some((folder, java)) = application(25) else { return };
    let flags = ["-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=a.jsa"];
    let report = start(&folder, &java, &flags).says(&["missing or stale"]).report();
    assert_profiled(&report);
    assert_eq!(report.warnings(), ["archive-unused"]);
    assert!(!folder.has("a.jsa"));

    folder.sh(&format!("{java} {} -jar app/small.jar", flags.join(" "))).exits(0);
    let report = start(&folder, &java, &[flags[0], flags[1], "-Xlog:class+load:file=log"]).report();
    assert_eq!(report.warnings(), [""; 0]);
    assert!(folder.read("log").contains("SlowBean source: shared objects file (top)"));
}
