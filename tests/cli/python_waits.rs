//! What a Python's start waits for, and what runs before and beside its program.

use serde_json::Value;

use crate::support::Report;
use crate::support::report::{find, ms, texts};
use crate::support::runtimes::{assert_planted, project, runtime, tag};

fn oldest_and_newest() -> impl Iterator<Item = String> {
    ["3.9", "3.15"].into_iter().filter_map(|version| runtime("python", version))
}

fn function<'a>(report: &'a Report, name: &str) -> &'a Value {
    find(&report["code"], "name", &format!("main.py#{name}"))
}

#[track_caller]
fn assert_follows(report: &Report, waiter: &str, worker: &str) {
    let awaited = &function(report, waiter)["awaited"];
    assert_eq!(awaited["method"], format!("main.py#{worker}"), "{waiter}");
    assert!(ms(&awaited["waitNs"]) > 150, "{awaited}");
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_pth_file_is_named_with_what_it_imports_and_counts_for_no_gate() {
    for python in oldest_and_newest() {
        let folder = project(&[("main.py", "")]);
        folder.sh(&format!("{python} -m venv --without-pip venv")).exits(0);
        let site = folder.sh("echo venv/lib/python3.*/site-packages").stdout.trim().to_owned();
        let command = ["venv/bin/python", "main.py"];
        let loaded = folder.run(&[], &command).exits(0).report()["work"]["loaded"].clone();
        folder.write_baseline(&[], &command);

        folder.write(&format!("{site}/crash.pth"), "import hook\n");
        folder.write(&format!("{site}/hook.py"), "import journal\n");
        folder.write(&format!("{site}/journal.py"), "");
        folder.check_work(&[], &command).exits(0);

        folder.write(&format!("{site}/journal.py"), "import time\ntime.sleep(0.3)\n");
        let report = folder.run(&[], &command).exits(0).report();
        assert_planted(&report, "journal", 300);
        assert_eq!(tag(report.step("hook"), "importedBy"), "crash.pth");
        assert_eq!(report.step("hook")["parent"], report.step("interpreter start")["id"]);
        assert!(report.phase_ms("python") >= 300);
        assert_eq!(report["work"]["loaded"], loaded);
    }
}

/// As uvicorn has it: one task waits for an event, which another sets once the program's generator yields.
const LIFESPAN: &str = "
import asyncio, contextlib, sys, time
async def heartbeat():
    while True:
        await asyncio.sleep(0.03)
async def connect_db():
    await asyncio.sleep(float(sys.argv[1]))
async def warm_cache():
    await asyncio.sleep(0.3)
def load_model():
    while time.thread_time() < 0.3: sum(range(999))
async def prepare():
    await asyncio.to_thread(load_model)
@contextlib.asynccontextmanager
async def lifespan():
    beat = asyncio.create_task(heartbeat())
    await connect_db()
    await prepare()
    await asyncio.gather(asyncio.sleep(0.1), asyncio.wait_for(warm_cache(), 60))
    yield
import server
server.run(lifespan)
";
const SERVER: &str = "
import asyncio
async def manage(lifespan, started):
    async with lifespan():
        started.set()
        await asyncio.Event().wait()
async def serve(lifespan):
    started = asyncio.Event()
    task = asyncio.create_task(manage(lifespan, started))
    await started.wait()
    await asyncio.start_server(print, '127.0.0.1', 0)
    await asyncio.sleep(600)
def run(lifespan):
    asyncio.run(serve(lifespan))
";

#[test]
#[ignore = "needs Python and a planted wait"]
fn an_await_has_its_function_and_its_line_and_an_idle_task_has_none() {
    for python in oldest_and_newest() {
        let folder = project(&[("main.py", LIFESPAN), ("site-packages/server.py", SERVER)])
            .with("PYTHONPATH", "site-packages");
        let report =
            folder.run(&["--ready-listen"], &[&python, "main.py", "0.3"]).exits(0).report();
        for name in ["connect_db", "warm_cache"] {
            assert!(ms(&function(&report, name)["selfNs"]) > 150, "{name}");
            assert_eq!(function(&report, name)["cause"], "waiting");
        }
        assert_follows(&report, "prepare", "load_model");
        assert!(!texts(&report["code"], "name").contains(&"main.py#heartbeat"));

        let hung = folder.run(&["--ready-listen", "--timeout=2s"], &[&python, "main.py", "600"]);
        hung.exits(3).prints(&["connect_db(main.py:7)"]);
    }
}

const THREADS: &str = "
import concurrent.futures, threading, time
def start(target, *args):
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread
def heartbeat():
    while True:
        time.sleep(0.03)
def joined():
    time.sleep(0.3)
def pooled():
    time.sleep(0.3)
def sets(event):
    time.sleep(0.3)
    event.set()
def joins():
    start(joined).join()
def takes_result(pool):
    pool.submit(pooled).result()
def awaits_event(event):
    start(sets, event)
    event.wait()
def times_out():
    threading.Event().wait(0.3)
def sleeps():
    time.sleep(0.3)
start(heartbeat)
for _ in range(20):
    start(threading.Event().wait)
joins()
takes_result(concurrent.futures.ThreadPoolExecutor())
times_out()
sleeps()
awaits_event(threading.Event())
time.sleep(0.1)
";

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_thread_that_is_waited_for_is_followed_and_an_idle_one_is_not() {
    for python in oldest_and_newest() {
        let report =
            project(&[("main.py", THREADS)]).run(&[], &[&python, "main.py"]).exits(0).report();
        assert_follows(&report, "joins", "joined");
        assert_follows(&report, "takes_result", "pooled");
        assert_follows(&report, "awaits_event", "sets");
        for alone in ["times_out", "sleeps"] {
            assert_eq!(function(&report, alone)["awaited"], Value::Null, "{alone}");
        }
    }
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_loop_around_sleep_and_a_child_process_are_no_computing() {
    let Some(python) = runtime("python", "3.15") else { return };
    let folder = project(&[
        ("main.py", "import polls, spawns, counts\n"),
        ("polls.py", "import time\nfor _ in range(60):\n    time.sleep(0.01)\n"),
        (
            "spawns.py",
            "import subprocess\nfor _ in range(20):\n    subprocess.run(['sleep', '0.03'])\n",
        ),
        ("counts.py", "import time\nwhile time.thread_time() < 0.5:\n    sum(range(999))\n"),
    ]);
    let ran = folder.run(&["--why"], &[&python, "main.py"]).exits(0);
    let report = ran.report();
    let computing = |label: &str| {
        let causes = report.step(label)["why"]["causes"].as_array().cloned().unwrap_or_default();
        let own = causes.iter().find(|it| it["kind"] == "computing");
        own.and_then(|it| it["share"].as_f64()).unwrap_or(0.0)
    };
    assert!(computing("polls") < 0.5, "{}", computing("polls"));
    assert!(computing("counts") > 0.75, "{}", computing("counts"));
    assert!(ms(&report.step("spawns")["totalNs"]) >= 600);
    let spawns = report.step("spawns");
    assert!(computing("spawns") * (ms(&spawns["selfNs"]) as f64) < 200.0, "{spawns}");
    let shown = folder.coldstart(&["show", "--filter=exit", "coldstart.json"]);
    shown.exits(0).prints(&["Python shuts down"]);
}

/// As Django has it. The first process only waits for the second, whose first thread only watches files.
const AUTORELOAD: &str = "
import os, subprocess, sys, threading, time
def restart_with_reloader():
    subprocess.run([sys.executable, *sys.argv], env={**os.environ, 'RUN_MAIN': 'true'})
def run_with_reloader(main):
    if 'RUN_MAIN' not in os.environ:
        return restart_with_reloader()
    threading.Thread(target=main, name='django-main-thread', daemon=True).start()
    while True:
        time.sleep(1)
";
const MANAGE: &str = "
import socket, sys, time
from django.utils import autoreload
def check():
    time.sleep(0.3)
def serve():
    check()
    socket.create_server(('127.0.0.1', 0)).accept()
time.sleep(0.2)
serve() if '--noreload' in sys.argv else autoreload.run_with_reloader(serve)
";

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_reloader_is_named_with_its_remedy_unless_it_is_off() {
    let Some(python) = runtime("python", "3.15") else { return };
    let folder = project(&[("main.py", MANAGE), ("django/utils/autoreload.py", AUTORELOAD)]);
    let ran = folder.run(&["--ready-listen"], &[&python, "main.py"]).exits(0);
    let report = ran.says(&["Django's reloader took", "--noreload"]).report();
    assert!(ms(&report.step("Django's reloader")["totalNs"]) >= 200);
    let watching = find(&report["code"], "name", "django.utils.autoreload.run_with_reloader");
    assert_eq!(watching["awaited"]["method"], "main.py#check");

    let off = folder.run(&["--ready-listen"], &[&python, "main.py", "--noreload"]).exits(0);
    assert!(!off.report().warnings().contains(&"reloader"));
}
