//! `--help`, the completions and the man pages.

use crate::support::Folder;

fn commands() -> Vec<String> {
    coldstart::cli::definition()
        .get_subcommands()
        .map(|command| command.get_name().to_owned())
        .collect()
}

#[test]
fn each_command_has_an_example_that_parses() {
    for command in commands() {
        let help = Folder::new().coldstart(&[&command, "--help"]).exits(0).stdout;
        let examples = help.split_once("\nExample").unwrap_or_else(|| panic!("{help}")).1;
        let examples: Vec<_> = examples
            .lines()
            .filter(|line| line.starts_with(&format!("  coldstart {command}")))
            .collect();
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
            coldstart::cli::definition()
                .try_get_matches_from(words)
                .unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }
}

#[test]
fn bash_completes_commands_flags_and_values_beside_a_broken_configuration() {
    let folder = Folder::new();
    folder.write("coldstart.toml", "broken");
    for (words, completed) in
        [("ch", "check"), ("check --tar", "--target"), ("check --format ju", "junit")]
    {
        let script = format!(
            "source <(coldstart completions bash); set +e; COMP_WORDS=(coldstart {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _coldstart coldstart ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(folder.sh(&script).exits(0).stdout.trim(), completed);
    }
    for shell in ["zsh", "fish", "PowerShell", "elvish"] {
        folder.coldstart(&["completions", shell]).exits(0).prints(&["ready-port"]);
    }
}

#[test]
fn each_command_has_a_man_page() {
    let folder = Folder::new();
    folder.coldstart(&["man", "pages"]).exits(0);
    assert!(folder.read("pages/coldstart.1").contains(".TH coldstart 1"));
    for command in commands() {
        assert!(folder.read(&format!("pages/coldstart-{command}.1")).contains("Example"));
    }
}
