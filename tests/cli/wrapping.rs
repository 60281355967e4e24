//! `coldstart wrap`, as the first process of a real container, and the manual's recipes for it.

use std::io::Write;
use std::process::Stdio;

use crate::docs::{commands_of, needs_an_engine, pages};
use crate::docs_output::assert_prints;
use crate::engines::scripted;
use crate::support::image::{Engine, Image};
use crate::support::java::tool;
use crate::support::report::{ms, texts};
use crate::support::runtimes::runtime;
use crate::support::{Folder, Owned, await_stderr, blocks_of, eventually, finish, signal};

const COMPOSE: &str = "5";

fn without_event_lines(log: &str) -> String {
    log.split_inclusive('\n').filter(|it| !it.starts_with("@coldstart/")).collect()
}

#[test]
#[ignore = "needs a container engine"]
fn the_program_keeps_its_streams_its_signals_and_its_status_and_its_orphans_are_reaped() {
    let Some(engine) = Engine::new() else { return };
    let Some(image) = scripted(&engine) else { return };
    let script = r#"
        trap 'echo reloaded >&2' USR1; trap 'printf "no end"; exit 7' TERM
        read -r line; printf '%s \377\r\n' "$line" | od -An -c
        orphan=$(sh -c 'true & echo $!'); while [ -e /proc/$orphan ]; do sleep 0.01; done
        sleep 0.3; echo serving >&2
        while :; do sleep 0.05; done"#;
    let run = format!(
        "exec podman run --rm -i -e SCRIPT -v $COLDSTART_STATIC_BINARY:/coldstart:ro {} /coldstart wrap --ready-log serving -- sh -c \"$SCRIPT\"",
        image.name
    );
    let mut child =
        engine.folder.shell(&run).env("SCRIPT", script).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"in\n").unwrap();
    let mut log = await_stderr(&mut child, "wrapper part");
    signal(child.id(), "USR1");
    log += &await_stderr(&mut child, "reloaded");
    signal(child.id(), "TERM");
    let ran = finish(child).exits(7);
    assert_eq!(
        Vec::from_iter(ran.stdout.split_whitespace()),
        ["i", "n", "377", "\\r", "\\n", "no", "end"]
    );
    assert_eq!(without_event_lines(&log), "serving\nreloaded\n");
    let report = Folder::new().show(log).exits(0).report();
    assert!(report["outcome"] == "ready" && ms(&report.step("sleep 0.3")["totalNs"]) >= 250);
}

#[test]
fn a_start_that_is_stopped_or_cannot_be_measured_leaves_the_program_alone_and_says_so() {
    let folder = Folder::new();
    let script = "trap 'exit 5' TERM; echo waiting >&2; while :; do sleep 0.05; done";
    let mut child = folder.command(&["wrap", "--", "sh", "-c", script]).spawn().unwrap();
    let log = await_stderr(&mut child, "waiting");
    folder.show(&log).exits(2).says(&["is not over", "--previous"]);
    signal(child.id(), "TERM");
    assert_ne!(
        folder.show(log + &finish(child).exits(5).stderr).exits(0).report()["outcome"],
        "ready"
    );

    let ran = folder.coldstart(&["wrap", "--scratch=absent", "--", "sh", "-c", "echo ran; exit 4"]);
    folder
        .show(ran.exits(4).prints(&["ran"]).stderr)
        .exits(2)
        .says(&["cannot write to absent", "--scratch"]);
    folder.coldstart(&["wrap", "--", "sh", "-c", "kill -KILL $$"]).exits(137);
}

#[test]
fn what_a_program_starts_after_it_is_ready_fills_no_file() {
    let script = r#"echo ready >> "$COLDSTART_EVENTS"; read -r line; python3 -c 'import json'; wc -c < "$COLDSTART_EVENTS""#;
    let folder = Folder::new();
    let mut child =
        folder.command(&["wrap", "--", "sh", "-c", script]).stdin(Stdio::piped()).spawn().unwrap();
    await_stderr(&mut child, "wrapper part");
    assert_eq!(finish(child).exits(0).stdout, "0\n");
}

/// Podman plays the manual's pod, and gives its log in the place of a cluster.
#[test]
#[ignore = "needs a container engine"]
fn the_manuals_recipes_work() {
    let (Some(engine), Some(python)) = (Engine::new(), runtime("python", "3.13")) else { return };
    let (Some(compose), folder) = (tool("docker-compose", COMPOSE), &engine.folder) else { return };
    let server = "import socket, slow\nsocket.create_server(('127.0.0.1', 0)).accept()";
    folder.write("image/app.py", server).write("image/slow.py", "import time; time.sleep(0.5)");
    folder.write_script("image/entrypoint.sh", "sleep 0.3; exec \"$@\"");
    let lines = "USER 1000\nENTRYPOINT [\"./entrypoint.sh\"]\nCMD [\"python\", \"app.py\"]";
    let service = Image::build(folder, lines, &python).unwrap();
    folder.sh("cp $COLDSTART_STATIC_BINARY coldstart").exits(0);
    let copier =
        Image::build(folder, &blocks_of("docs/containers.md", "dockerfile")[0], "sh").unwrap();
    let id = service.name.trim_start_matches("localhost/");
    let adapted = |text: &str| {
        let text = text
            .replace("my-service", &service.name)
            .replace("image: coldstart", &format!("image: {}", copier.name));
        text.replace("my-pod", id).replace("docker run", "docker run --network=none")
    };
    let [pod, services] = [0, 1].map(|at| adapted(&blocks_of("docs/containers.md", "yaml")[at]));
    // Podman's own empty folder is not for all to write to, and it may try to remove an init container too early.
    folder.sh("mkdir -m 777 shared").exits(0);
    let pod = pod.replace(
        "emptyDir: {}",
        &format!("hostPath: {{ path: {} }}", folder.path("shared").display()),
    );
    let pod = pod.replace(
        "metadata: {",
        "metadata: { annotations: { io.podman.annotations.init.container.type: always },",
    );
    folder
        .write("pod.yaml", pod + "  hostNetwork: true\n")
        .write("compose.yaml", services + "    network_mode: none\n");

    let play = format!(
        "trap 'podman pod rm -f -t 1 {id}' EXIT; trap exit TERM; podman kube play pod.yaml >&2; podman logs -f {id}-app >&2 & wait"
    );
    let mut pod = Owned(folder.shell(&play).spawn().unwrap());
    await_stderr(&mut pod.0, "wrapper part");
    let up = format!(
        "trap '{compose} -p {id} down -t 1' EXIT; trap exit TERM; {compose} -p {id} up >&2 & wait"
    );
    let mut composed = Owned(folder.shell(&up).spawn().unwrap());
    await_stderr(&mut composed.0, "wrapper part");

    for page in pages() {
        for command in commands_of(&page).into_iter().filter(|it| needs_an_engine(it)) {
            let line = adapted(&command)
                .replace(
                    &format!("kubectl logs {id} --container app"),
                    &format!("podman logs {id}-app 2>&1"),
                )
                .replace("docker compose", &format!("{compose} -p {id}"));
            // The last part of a recording comes a moment after its first.
            eventually("the log is whole", || {
                !line.contains(" logs ") || folder.sh(&line).code == 0
            });
            assert_prints(&page, &command, &folder.sh(&line).exits(0));
        }
    }
    let report = folder
        .sh(&format!("podman logs {id}-app 2>&1 | coldstart show - --format json"))
        .exits(0)
        .report();
    assert!(
        texts(&report["culprits"], "label").contains(&"sleep 0.3")
            && report.phase_ms("launcher") >= 300
    );
}
