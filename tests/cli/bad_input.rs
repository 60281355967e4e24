//! What cannot be read gets exit 2, and a message with the file, the place and what to try.

use crate::support::Folder;
use crate::support::dump::{dump, worked};
use crate::support::server::{free_port, serve};

#[test]
fn each_mistake_is_named() {
    let worked = worked();
    let conflict = worked.replacen("   {\n", "<<<<<<< HEAD\n   {\n", 1);
    let cases: [(&str, &[&str]); 16] = [
        ("", &["empty"]),
        (" \r\n", &["empty"]),
        (&worked[..500], &["line 20", "cut short", "again"]),
        (&worked.replacen("PT0.40281S", "soon", 1), &["line 16", "duration", "\"soon\""]),
        (&worked.replacen("\"id\": 1,", "\"id\": 1", 1), &["line 23, column 6", "damaged"]),
        (&conflict, &["line 6", "merge-conflict"]),
        (&worked.repeat(2), &["second JSON document"]),
        ("<!DOCTYPE html><title>Please sign in</title>", &["login page", "--header"]),
        (
            r#"{"timestamp":"x","status":404,"error":"Not Found"}"#,
            &["error JSON", "404", "coldstart run"],
        ),
        (r#"{"contexts":{"app":{"beans":{}}}}"#, &["/actuator/beans", "/actuator/startup"]),
        (r#"{"status":"UP"}"#, &["/actuator/health"]),
        ("HTTP/1.1 401 \r\n\r\n", &["401", "--header"]),
        (&dump(Vec::new()), &["no steps", "POST"]),
        ("mark one\nready\n", &["no times", "coldstart run"]),
        ("PK\u{3}\u{4}", &["jar", "java -jar"]),
        (r#"{"schemaVersion":2,"kind":"recording","runs":[7]}"#, &["version 2", "Upgrade"]),
    ];
    let folder = Folder::new();
    for (content, words) in cases {
        assert_eq!(folder.show(content).exits(2).says(&["error: input: "]).says(words).stdout, "");
    }
}

#[test]
fn a_file_that_is_not_there_or_too_large() {
    let folder = Folder::new();
    folder.coldstart(&["show"]).exits(2).says(&["no coldstart.json", "coldstart run"]);
    folder.coldstart(&["show", "absent.json"]).exits(2).says(&["absent.json", "no such file"]);
    folder.coldstart(&["show", "."]).exits(2).says(&["folder"]);
    std::fs::File::create(folder.path("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    folder.coldstart(&["show", "huge"]).exits(2).says(&["1 GiB"]);
}

#[test]
fn a_server_that_refuses() {
    let folder = Folder::new();
    for (status, advice) in [
        ("401 Unauthorized", "--header"),
        ("302 Found", "login page"),
        ("404 Not Found", "BufferingApplicationStartup"),
        ("405 Method Not Allowed", "--drain"),
    ] {
        let server = serve(status, "");
        folder.coldstart(&["show", &server.url]).exits(2).says(&[&server.url, status, advice]);
        assert_eq!(server.requests.try_iter().count(), 1, "only the GET was sent");
    }
    let url = format!("http://me:hunter2@127.0.0.1:{}/actuator/startup", free_port());
    let ran = folder.coldstart(&["show", &url]).exits(2).says(&["refused", "running"]);
    assert!(!ran.stderr.contains("hunter2"));
}

#[test]
fn a_command_that_cannot_start() {
    let folder = Folder::new();
    folder.coldstart(&["run"]).exits(2).says(&["no command"]);
    folder.run(&[], &["no-such-program"]).exits(2).says(&["no-such-program", "no such program"]);
    folder.run(&[], &["java -jar app.jar x"]).exits(2).says(&["without a shell"]);
    folder.run(&[], &["app.jar"]).exits(2).says(&["java -jar app.jar"]);
    for flags in [
        ["--save", "absent/a.json"],
        ["-o", "absent/a.json"],
        ["--cwd", "absent"],
        ["--env-file", "absent"],
    ] {
        folder.run_script(&flags, "touch started").exits(2).says(&["absent"]);
    }
    folder.run_script(&["--timeout", "5"], "touch started").exits(2).says(&["500ms"]);
    folder.run_script(&["--cpus", "9999"], "touch started").exits(2).says(&["has only"]);
    assert!(!folder.has("started") && !folder.has("coldstart.json"));
}
