//! Containers that a real engine runs for coldstart, through both clients.

use std::io::Write;
use std::net::TcpListener;

use crate::support::image::{Engine, Image};
use crate::support::java::{java, plain};
use crate::support::report::{find, list, ms, texts};
use crate::support::runtimes::runtime;
use crate::support::{Folder, Report, await_stderr, eventually, finish, signal};

pub const CLIENTS: [&str; 2] = ["docker", "podman"];
const JSON: &str = "run --format=json";

/// Outside a container it stays root, since no other user can read the tests' runtimes.
const ENTRYPOINT: &str = "sleep 1.5\n$PLANTED\nexec $DROP \"$@\"";
const DROP: &str = "ENV DROP=\"/bin/setpriv --reuid=1000 --regid=1000 --clear-groups\"";

const PYTHON: &str = "import os, http.server, slow
if os.environ.get('MORE'): import tables
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        import late
        self.send_response(204)
        self.end_headers()
assert os.getuid() == (1000 if os.environ.get('DROP') else 0)
http.server.HTTPServer(('127.0.0.1', int(os.environ.get('PORT', 0))), Handler).serve_forever()";

/// `command` begins with the runtime's program. `more` are lines of the Dockerfile.
fn behind_entrypoint(
    engine: &Engine,
    command: &[&str],
    more: &str,
    runtime: &str,
) -> Option<Image> {
    engine.folder.write_script("image/entry.sh", ENTRYPOINT);
    let command = serde_json::json!(command);
    Image::build(
        &engine.folder,
        &format!("{DROP}\n{more}\nENTRYPOINT [\"./entry.sh\"]\nCMD {command}"),
        runtime,
    )
}

/// Of those that were planted, which a busy machine does not reorder.
fn planted<'a>(report: &'a Report, label: &str) -> Vec<&'a str> {
    let top = texts(&report["culprits"], "label").into_iter().take(4);
    top.filter(|it| *it == label || it.starts_with("sleep")).collect()
}

/// Both clients give what the same command gives outside.
#[track_caller]
fn assert_like_outside(
    engine: &Engine,
    image: &Image,
    command: &[&str],
    variables: &[&str],
    label: &str,
) {
    let outside =
        [&["run", "--format=json", "--", "env"], variables, &["./entry.sh"], command].concat();
    let outside = engine.folder.coldstart_in("image", &outside).exits(0).report();
    assert_eq!(planted(&outside, label), [label, "sleep 1.5"]);
    for client in CLIENTS {
        let inside = engine.coldstart(JSON, client, "--rm", image).exits(0).report();
        assert_eq!(planted(&inside, label), planted(&outside, label), "{client}");
        assert_eq!(inside.phases(), [&["engine"], &outside.phases()[..]].concat());
        assert_eq!((inside.warnings(), &inside["environment"]["engine"]), (vec![], &client.into()));
        assert!(ms(&inside.step("sleep 1.5")["startNs"]) >= inside.phase_ms("engine"));
        assert!(ms(&inside["work"]["waitNs"]) >= 3500, "{}", inside["work"]);
    }
    assert_eq!(image.containers(), "");
}

fn python_image(engine: &Engine, wait: f64) -> Option<(String, Image)> {
    let python = runtime("python", "3.13")?;
    engine
        .folder
        .write("image/app.py", PYTHON)
        .write("image/lib/slow.py", format!("import time; time.sleep({wait})"));
    engine
        .folder
        .write("image/late.py", "import time; time.sleep(0.5)")
        .write("image/tables.py", "sum(range(40_000_000))");
    let more = "ENV PYTHONPATH=lib\nRUN python -m compileall -q . && mkdir data && cd data && seq 15000 | xargs touch";
    let image = behind_entrypoint(engine, &["python", "app.py"], more, &python)?;
    Some((python, image))
}

#[test]
#[ignore = "needs a container engine"]
fn python_has_the_culprits_that_it_has_outside_and_its_first_request() {
    let Some(engine) = Engine::new() else { return };
    let Some((python, image)) = python_image(&engine, 2.5) else { return };
    assert_like_outside(&engine, &image, &[&python, "app.py"], &["PYTHONPATH=lib"], "slow");

    // The port is published under another number, which is the one that a user knows.
    let flags = format!("{JSON} --ready-port=9000 --first-request=http://localhost:9000/a");
    let report = engine
        .coldstart(&flags, "podman", "-dit -p 9000:8000 -e PORT=8000", &image)
        .exits(0)
        .report();
    assert_eq!(texts(&report["firstRequest"]["culprits"], "label")[0], "late");
    engine.folder.coldstart(&["show"]).exits(0).prints(&[
        "podman took",
        "A gate judges only",
        "engine",
    ]);
    engine.folder.coldstart(&["show", "-o", "page.html", "-o", "a.csv"]).exits(0);
}

#[test]
#[ignore = "needs a container engine"]
fn a_planted_chown_and_a_planted_import_fail_the_check_and_a_slow_engine_does_not() {
    let Some(engine) = Engine::new() else { return };
    let Some((_, image)) = python_image(&engine, 0.0) else { return };
    engine.coldstart("baseline --runs=2", "podman", "", &image).exits(0);
    engine.folder.write("planted.env", "PLANTED=/bin/chown -R app data\n");
    engine
        .coldstart("check", "podman", "--env-file planted.env", &image)
        .exits(1)
        .prints(&["chown"]);
    engine.coldstart("check", "docker", "-e MORE=1", &image).exits(1).prints(&["tables is new"]);

    engine.folder.write_script("slow/podman", "[ $1 != run ] || sleep 4\nexec podman \"$@\"");
    let check = engine
        .coldstart("check --format=json", "slow/podman", "", &image)
        .exits(0)
        .changes("check");
    assert!(ms(&check["after"]["totalNs"]) < 4000, "{}", check["after"]);
}

#[test]
#[ignore = "needs a container engine"]
fn node_has_the_culprits_that_it_has_outside() {
    let (Some(engine), Some(node)) = (Engine::new(), runtime("node", "24")) else { return };
    let server = "if (!globalThis.early) throw Error('NODE_OPTIONS is lost');\nrequire('./slow.js');\n\
                  require('net').createServer().listen(0, '127.0.0.1');";
    engine
        .folder
        .write("image/server.js", server)
        .write("image/early.js", "globalThis.early = true");
    engine.folder.write(
        "image/slow.js",
        "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500)",
    );
    let options = "NODE_OPTIONS=--require=./early.js";
    let Some(image) =
        behind_entrypoint(&engine, &["node", "server.js"], &format!("ENV {options}"), &node)
    else {
        return;
    };
    assert_like_outside(&engine, &image, &[&node, "server.js"], &[options], "slow.js");
}

#[test]
#[ignore = "needs a container engine"]
fn spring_has_the_culprits_that_it_has_outside() {
    let (Some(engine), Some(java)) = (Engine::new(), java(17)) else { return };
    engine.folder.write("image/app.jar", std::fs::read(plain()).unwrap());
    let options = "JAVA_TOOL_OPTIONS=-Dsmall.bean=3000";
    let Some(image) =
        behind_entrypoint(&engine, &["java", "-jar", "app.jar"], &format!("ENV {options}"), &java)
    else {
        return;
    };
    assert_like_outside(&engine, &image, &[&java, "-jar", "app.jar"], &[options], "slowBean");
}

#[test]
#[ignore = "needs a container engine"]
fn go_has_them_too_and_an_image_needs_no_shell_no_root_and_no_writable_file() {
    let (Some(engine), Some(go)) = (Engine::new(), runtime("go", "1.26")) else { return };
    let main = r#"package main
import ("net"; "time")
func init() { time.Sleep(2500 * time.Millisecond) }
func main() { port, _ := net.Listen("tcp", "127.0.0.1:0"); port.Accept() }"#;
    let in_c = "#include <unistd.h>\nint main(void) { usleep(300000); return getuid() != 65532; }";
    engine.folder.write("main.go", main).write("main.c", in_c);
    let build = format!(
        "CGO_ENABLED=0 {go} build -o image/app main.go; musl-gcc main.c -o musl; cp /lib/ld-musl-*.so.1 ."
    );
    engine.folder.sh(&build).exits(0);
    let Some(image) = behind_entrypoint(&engine, &["./app"], "", "sh") else { return };
    assert_like_outside(&engine, &image, &["./app"], &[], "main");

    let bare = "FROM scratch\nCOPY image/app musl /\nCOPY ld-musl-* /lib/\nUSER 65532\nENTRYPOINT [\"/app\"]";
    let (image, confined) =
        (Image::build(&engine.folder, bare, "sh").unwrap(), "--read-only --cap-drop=ALL");
    let report = engine.coldstart(JSON, "docker", confined, &image).exits(0).report();
    assert_eq!(texts(&report["culprits"], "label")[0], "main");
    let options = format!(
        "{confined} --read-only-tmpfs=false --security-opt no-new-privileges --entrypoint /musl"
    );
    let report = engine.coldstart(JSON, "podman", &options, &image).exits(0).report();
    assert!(ms(&find(&report["waits"], "kind", "sleep")["selfNs"]) >= 200);
}

/// Its script is the variable `SCRIPT`, which the client passes on.
pub fn scripted(engine: &Engine) -> Option<Image> {
    Image::build(&engine.folder, "FROM base\nCMD eval \"$SCRIPT\"", "sh")
}

#[test]
#[ignore = "needs a container engine"]
fn however_it_ends_its_container_is_removed_and_no_other() {
    let Some(engine) = Engine::new() else { return };
    let Some(image) = scripted(&engine) else { return };
    let other = engine
        .folder
        .sh(&format!("podman create --label coldstart.start=other {}", image.name))
        .exits(0)
        .stdout;
    let others = format!("{}\n", &other[..12]);
    for client in CLIENTS {
        let spawn = |flags: &str, script: &str| {
            let flags = format!("{JSON} --grace=200ms --show-output {flags}");
            engine
                .command(&flags, client, "--restart=always -e SCRIPT", &image)
                .env("SCRIPT", script)
                .spawn()
                .unwrap()
        };
        let hangs = "trap '' TERM; echo waiting; sleep 600";
        assert_eq!(finish(spawn("--timeout=1s", hangs)).exits(3).report()["outcome"], "timedOut");
        let crashed = finish(spawn("", "echo can only run as pid 1; kill -SEGV $$")).exits(3);
        crashed.prints(&["ended by signal 11", "If it must be process 1"]);
        // A container does not outlive its first process, so neither does the start.
        finish(spawn("--ready-log=late", "(sleep 2; echo late; sleep 9) &")).exits(3);
        for (name, code) in [("INT", 130), ("KILL", -1)] {
            let mut child = spawn("", hangs);
            await_stderr(&mut child, "waiting");
            signal(child.id(), name);
            finish(child).exits(code);
            assert!(name == "KILL" || image.containers() == others, "{client}");
        }
        eventually("only the other container is left", || image.containers() == others);
    }
}

#[test]
#[ignore = "needs a container engine"]
fn size_uses_the_engines_quota() {
    let Some(engine) = Engine::new() else { return };
    let Some(image) = scripted(&engine) else { return };
    let flags = "size --format=json --runs=1 --warmup=0 --limits=100m,1";
    let mut size = engine.command(flags, "docker", "--cpus 2 -e SCRIPT", &image);
    size.env("SCRIPT", "n=0; while [ $n -lt 100000 ]; do n=$((n + 1)); done");
    let sized = finish(size.spawn().unwrap()).exits(0).valid("size");
    let small = &list(&sized["limits"])[0];
    assert!(ms(&small["throttling"]["throttledNs"]) > ms(&small["totalNs"]) / 2, "{sized}");
}

#[test]
#[ignore = "needs a container engine"]
fn against_runs_the_image_that_each_side_has_built() {
    let Some(engine) = Engine::new() else { return };
    let Some(image) = scripted(&engine) else { return };
    let (name, folder) = (format!("{}-built", image.name), &engine.folder);
    folder
        .write("work/Dockerfile", format!("FROM {}\nCOPY start.sh .\nCMD sh start.sh", image.name));
    let commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm one";
    folder
        .write("work/start.sh", "true")
        .sh(&format!("cd work; git init -qb main; {commit}; echo sleep 1 > start.sh"))
        .exits(0);
    let check = |build: &str| {
        folder.sh(&format!(
            "cd work; coldstart check --against main {build} -- podman run {name} sh start.sh"
        ))
    };
    let ids = folder.path("ids");
    let built = check(&format!(
        "--build 'podman build -q --layers=false -t {name} . >> {}'",
        ids.display()
    ));
    let unbuilt = check("");
    folder.sh("xargs podman rmi < ids").exits(0);
    built.exits(1).prints(&["sleep"]);
    unbuilt.exits(2).says(&["both sides would run the same image"]);
}

#[test]
#[ignore = "needs a container engine"]
fn what_keeps_a_container_from_starting_is_named() {
    let Some(engine) = Engine::new() else { return };
    let (Some(image), folder) = (scripted(&engine), &engine.folder) else { return };
    let refused = |line: &str, causes: &[&str]| _ = folder.sh(line).exits(2).says(causes);
    let (run, name) = ("coldstart run --", &image.name);
    // A registry that hangs up on everyone.
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let missing = format!("{}/app", registry.local_addr().unwrap());
    std::thread::spawn(move || {
        registry.incoming().flatten().for_each(|mut it| _ = it.write_all(b"no\r\n\r\n\r\n"))
    });
    for client in CLIENTS {
        refused(
            &format!("{run} {client} run --pull=never {missing}"),
            &[&format!("{client} has no image {missing}")],
        );
        refused(&format!("{run} {client} run {missing}"), &["Pulling", "cannot be pulled"]);
        refused(
            &format!("{run} {client} run --network=none {name} /absent"),
            &["in the container: cannot start `/absent`"],
        );
        refused(&format!("{run} {client} run --platform linux/s390x {name}"), &["is for s390x"]);
        refused(
            &format!("{run} {client} run --memory=much {name}"),
            &["exited with status 125", "much"],
        );
    }
    refused(
        &format!("DOCKER_HOST=unix://$PWD/absent.sock {run} docker run {name}"),
        &["cannot reach its engine", "absent.sock"],
    );
    refused(
        &format!("coldstart tune -- podman run {name}"),
        &["cannot change what is in an image"],
    );

    let remote = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("ssh://{}", remote.local_addr().unwrap());
    refused(&format!("DOCKER_HOST={address} {run} docker run {name}"), &["daemon is remote"]);
    refused(&format!("{run} podman --url {address} run {name}"), &["daemon is remote"]);
    remote.set_nonblocking(true).unwrap();
    assert!(remote.accept().is_err());
}

#[test]
fn a_build_that_is_not_static_says_which_file_it_needs() {
    let folder = Folder::new();
    let absent = format!("unix://{}", folder.path("absent.sock").display());
    let ran = folder.with("DOCKER_HOST", &absent).run(&[], &["docker", "run", "app"]);
    ran.exits(2).says(&[
        "this build is not one",
        "make dist",
        "-unknown-linux-musl",
        "--static-binary",
    ]);
}
