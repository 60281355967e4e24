//! A flag beats the environment, which beats `coldstart.toml`.

use crate::saved_forms::forms_of;
use crate::support::report::list;
use crate::support::{Folder, finish};

fn runs(folder: &Folder, flags: &[&str]) -> usize {
    let ran = folder.coldstart(&[&["run", "--format=json"], flags].concat()).exits(0);
    list(&ran.report()["runs"]).len()
}

#[test]
fn the_three_layers() {
    let folder = Folder::new();
    folder.write("coldstart.toml", "command = ['true']\nruns = 2\n");
    assert_eq!(runs(&folder, &[]), 2);
    let folder = folder.with("COLDSTART_RUNS", "3");
    assert_eq!(runs(&folder, &[]), 3);
    assert_eq!(runs(&folder, &["--runs", "4"]), 4);
    assert_eq!(runs(&folder.with("COLDSTART_RUNS", ""), &[]), 2);
}

#[test]
fn a_higher_layer_replaces_a_rival_flag_and_can_switch_one_off() {
    let folder = Folder::new();
    folder.write(
        "coldstart.toml",
        "command = 'echo hello'\nready-log = 'never'\nshow-output = true\n",
    );
    folder.coldstart(&["run"]).exits(3).says(&["hello"]);
    let quiet = folder.with("COLDSTART_SHOW_OUTPUT", "No").coldstart(&["run", "--ready-exit"]);
    assert!(!quiet.exits(0).stderr.contains("hello"));
}

#[test]
fn the_file_is_found_from_below_and_its_paths_are_its_own() {
    let folder = Folder::new();
    folder.write("coldstart.toml", "command = 'sh start.sh'\nenv-file = ['a.env']\n");
    folder
        .write("start.sh", "echo $NAME > seen")
        .write("a.env", "NAME=ours")
        .write("deep/er/x", "");
    finish(folder.command(&["run"]).current_dir(folder.path("deep/er")).spawn().unwrap()).exits(0);
    assert_eq!(folder.read("seen"), "ours\n");
}

#[test]
fn the_files_read_however_they_were_saved() {
    let config =
        forms_of("# Café\nCommand = '''sh -c 'echo \"$A\" > seen' '''\nenv_file = 'a.env'\n");
    for ((form, config), (_, variables)) in config.into_iter().zip(forms_of("# Set\nA=é\n")) {
        let folder = Folder::new();
        folder
            .write("coldstart.toml", config)
            .write("a.env", variables)
            .coldstart(&["run"])
            .exits(0);
        assert_eq!(folder.read("seen"), "é\n", "{form}");
    }
}

#[test]
fn a_wrong_setting_is_named_with_its_place() {
    for (config, words) in [
        ("runs = 2\ntimout = '1s'", &["coldstart.toml, line 2", "`timout`", "`timeout`"][..]),
        ("timeout = 5", &["coldstart.toml, line 1: timeout", "500ms"]),
        ("runs = [1, 2]", &["line 1: runs", "one value"]),
        ("tree = 'maybe'", &["line 1: tree", "true or false"]),
        ("\nruns = ", &["coldstart.toml, line 2"]),
        ("ready-exit = true\nready-port = 1", &["line", "cannot be used with"]),
    ] {
        Folder::new().write("coldstart.toml", config).run(&[], &["true"]).exits(2).says(words);
    }
    Folder::new()
        .with("COLDSTART_RUNS", "0")
        .run(&[], &["true"])
        .exits(2)
        .says(&["COLDSTART_RUNS", "1 or more"]);
}

#[test]
fn the_usual_slips_in_the_file_get_advice() {
    for (config, advice) in [
        ("timeout = 2m", "need quotes"),
        ("runs =\u{a0}2", "no-break"),
        ("command = “java -jar app.jar”", "curly quotes"),
        (r#"cwd = "C:\work\app""#, "'single quotes'"),
        ("command = 'make && ./app'", "`&&` needs a shell"),
    ] {
        Folder::new()
            .write("Coldstart.toml", config)
            .coldstart(&["run"])
            .exits(2)
            .says(&["line 1", advice]);
    }
}

#[test]
fn the_command_and_the_recording_have_layers_too() {
    let folder = Folder::new().with("COLDSTART_COMMAND", "touch '$a b'");
    folder
        .write("coldstart.toml", "command = 'false'\nsave = 'last.json'")
        .coldstart(&["run"])
        .exits(0);
    assert!(folder.has("$a b") && !folder.has("coldstart.json"));
    folder.json("show").exits(0).report();
}

#[test]
fn one_measurement_gives_several_reports() {
    let folder = Folder::new();
    let ran =
        folder.run_script(&["-o", "-", "-o", "a.MD", "-o", "b.html"], "echo >> starts").exits(0);
    assert_eq!((ran.report()["outcome"].as_str(), folder.read("starts").len()), (Some("ready"), 1));
    assert!(
        folder.read("a.MD").starts_with("**Ready in")
            && folder.read("b.html").starts_with("<!doctype")
    );
    folder
        .run_script(&["-o", "-", "-o", "c.dot"], "echo >> starts")
        .exits(2)
        .says(&["coldstart wiring"]);
    assert_eq!(folder.read("starts").len(), 1);
}
