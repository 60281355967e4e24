//! Python's imports, with no change to the program.

use serde_json::json;

use crate::support::report::{find, list, ms, texts};
use crate::support::runtimes::{assert_planted, project, runtime, tag};
use crate::support::{BASELINE, Folder, finish};

const SLOW: (&str, &str) = ("slow.py", "import time\ntime.sleep(0.4)\n");
const LISTEN: &str =
    "import socket, time\nserver = socket.create_server(('127.0.0.1', 0))\ntime.sleep(600)\n";

fn oldest_and_newest() -> impl Iterator<Item = String> {
    ["3.9", "3.15"].into_iter().filter_map(|version| runtime("python", version))
}

fn python() -> Option<String> {
    runtime("python", "3.15")
}

const COMPUTES: &str = "sum(n * n for n in range(1_500_000))\n";

/// A distribution of two modules, as pip would install it beside the program.
fn with_distribution(files: &[(&str, &str)]) -> Folder {
    let installed = [
        ("tariffs/__init__.py", "from . import rates\n"),
        ("tariffs/rates.py", "import colorsys\n"),
        (
            "py_tariffs-2.1.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: py-tariffs\nVersion: 2.1\n",
        ),
        (
            "py_tariffs-2.1.dist-info/RECORD",
            "tariffs/__init__.py,sha256=x,1\ntariffs/rates.py,sha256=y,2\n",
        ),
    ];
    project(&[&installed, files].concat())
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn an_import_by_import_module_is_named_first_with_its_importer() {
    for python in oldest_and_newest() {
        let folder = project(&[
            SLOW,
            ("apps.py", "import importlib\nimportlib.import_module('slow')\n"),
            ("main.py", "import apps\n"),
        ]);
        let report = folder.run(&[], &[&python, "main.py"]).exits(0).report();
        assert_planted(&report, "slow", 400);
        assert_eq!(
            (&report["runtime"], report.phases()),
            (&json!("python"), vec!["python", "imports", "main", "exit"])
        );
        assert_eq!(
            (tag(report.step("slow"), "importedBy"), tag(report.step("apps"), "importedBy")),
            ("apps", "main.py")
        );
        assert_eq!(report.step("slow")["parent"], report.step("apps")["id"]);
        assert!(ms(&report.step("slow")["work"]["blockedNs"]) > 300);
        let shown = folder.json("show coldstart.json").report();
        assert_eq!(shown["culprits"], report["culprits"]);
        for export in ["html", "perfetto", "speedscope", "folded", "csv"] {
            folder
                .coldstart(&["show", "--format", export, "-o-", "coldstart.json"])
                .exits(0)
                .prints(&["slow"]);
        }
    }
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn the_time_after_the_imports_goes_to_functions_and_collection_has_its_row() {
    let Some(python) = python() else { return };
    let main = "import gc, time\ndef warm_up():\n    time.sleep(0.6)\nheap = [[] for _ in range(300_000)]\ngc.collect()\nwarm_up()\n";
    let folder = project(&[("main.py", main)]);
    let report = folder.run(&[], &[&python, "main.py"]).exits(0).report();
    let outside = find(&report["culprits"], "label", "outside imports");
    assert!(ms(&find(&outside["code"], "name", "main.py#warm_up")["selfNs"]) > 400);
    assert!(find(&report["culprits"], "label", "garbage collection")["count"].as_u64() > Some(10));
    assert_eq!(folder.run(&["--no-sampling"], &[&python, "main.py"]).report()["sampled"], false);
}

#[test]
#[ignore = "needs Python"]
fn a_distribution_is_shown_with_every_own_module_that_imports_it() {
    let Some(python) = python() else { return };
    let lazy = "def later():\n    import tariffs\n";
    let files = [
        ("a.py", "import tariffs\n"),
        ("b.py", "from tariffs import rates\n"),
        ("c.py", lazy),
        ("main.py", "import a, b, c\n"),
    ];
    let report = with_distribution(&files).run(&[], &[&python, "main.py"]).exits(0).report();
    let library = find(&report["libraries"], "name", "py-tariffs");
    assert_eq!(
        [&library["version"], &library["loaded"], &library["importedBy"]],
        [&json!("2.1"), &json!(2), &json!(["a", "b"])]
    );
    assert_eq!(library["totalNs"], report.step("tariffs")["totalNs"]);
    assert_eq!(find(&report["libraries"], "name", "application")["loaded"], 3);
}

#[test]
#[ignore = "needs Python"]
fn the_program_sees_and_prints_what_it_would_without_the_probe() {
    let main = "import importlib, os, sys, threading, warnings\n\
                print(sys.path, getattr(sys.modules.get('sitecustomize'), 'MINE', None), threading.active_count(), flush=True)\n\
                import old\nif os.fork() == 0:\n    os._exit(0)\nos.wait()\nimportlib.import_module('broken')\n";
    let files = [
        ("main.py", main),
        ("old.py", "import warnings\nwarnings.warn('old', stacklevel=2)\n"),
        ("broken.py", "import inner\n"),
        (
            "inner.py",
            "try:\n    import absent\nexcept ImportError:\n    pass\nraise KeyError('k')\n",
        ),
        ("site/sitecustomize.py", "MINE = 7\n"),
    ];
    for (python, path) in oldest_and_newest().flat_map(|it| [(it.clone(), "site"), (it, "")]) {
        let folder = project(&files).with("PYTHONPATH", path);
        let plain = finish(folder.program(&python).arg("main.py").spawn().unwrap());
        let traced = folder.run(&["--show-output"], &[&python, "main.py"]).exits(3);
        assert!(traced.stderr.starts_with(&(plain.stdout + &plain.stderr)), "{}", traced.stderr);
        let report = traced.report();
        assert_eq!(
            (&report["failure"]["exception"], report.chain()),
            (&json!(["KeyError: 'k'"]), vec!["broken", "inner"])
        );
        assert_eq!(report["failure"]["stack"][0], "inner.<module>(inner.py:5)");
    }
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_hung_start_has_its_open_imports_and_its_stack() {
    for python in oldest_and_newest() {
        let folder = project(&[
            ("main.py", "import db\n"),
            ("db.py", "import time\ndef connect():\n    time.sleep(600)\nconnect()\n"),
        ]);
        let report = folder.run(&["--timeout=3s"], &[&python, "main.py"]).exits(3).report();
        assert_eq!((report.chain(), &report["failure"]["cause"]), (vec!["db"], &json!("waiting")));
        assert_eq!(report["failure"]["stack"][0], "db.connect(db.py:3)");
    }
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn the_report_follows_the_process_that_listens() {
    let Some(python) = python() else { return };
    let forks = "import early, os\nif os.fork():\n    os.wait()\nimport slow, serve\n";
    let spawns = "import asyncio, subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import early, slow, serve'])\n";
    let folder = project(&[
        SLOW,
        ("early.py", ""),
        ("serve.py", LISTEN),
        ("forks.py", forks),
        ("spawns.py", spawns),
    ]);
    folder
        .write_script("start.sh", &format!("{python} -c 'import asyncio'\nexec {python} forks.py"));
    for (command, launcher) in [
        (&[&*python, "forks.py"][..], json!(null)),
        (&[&python, "-m", "spawns"], json!("a parent process")),
        (&["./start.sh"], json!("a script")),
    ] {
        let report = folder.run(&["--ready-listen"], command).exits(0).report();
        assert_planted(&report, "slow", 400);
        let labels = texts(&report["steps"], "label");
        assert!(labels.contains(&"early"), "{command:?}");
        // Only another process has imported it.
        let mut others = list(&report["steps"]).iter().filter(|it| it["label"] == "asyncio");
        assert!(others.all(|it| ms(&it["startNs"]) <= report.phase_ms("launcher")), "{command:?}");
        assert_eq!(
            (&report["environment"]["launcher"], report.phases()[0] == "launcher"),
            (&launcher, !launcher.is_null())
        );
    }
    let script = format!(
        "{python} -c 'import asyncio'; exec redis-server --bind 127.0.0.1 --port {}",
        crate::support::server::free_port()
    );
    assert_eq!(
        folder.run_script(&["--ready-listen"], &script).exits(0).report()["runtime"],
        "other"
    );
}

#[test]
#[ignore = "needs Python"]
fn a_program_that_overwrites_the_events_file_with_its_ready_is_heard() {
    let Some(python) = python() else { return };
    let main = "import json, os, time\ntime.sleep(0.3)\n\
                with open(os.environ['COLDSTART_EVENTS'], 'w') as file:\n    file.write('ready\\n')\ntime.sleep(600)\n";
    let report = project(&[("main.py", main)])
        .run(&["--timeout=20s"], &[&python, "main.py"])
        .exits(0)
        .report();
    assert!(report.step("json")["selfNs"].is_i64());
}

#[test]
#[ignore = "needs Python"]
fn what_keeps_the_probe_out_is_said_and_so_is_missing_bytecode() {
    let Some(python) = python() else { return };
    let folder = project(&[("main.py", "import a\n"), ("a.py", "")]);
    let unwritten = folder
        .run(&[], &[&python, "-B", "main.py"])
        .exits(0)
        .says(&["bytecode is compiled at each start, for 1 of"]);
    assert_eq!(unwritten.report().warnings(), ["no-bytecode"]);
    assert_eq!(folder.run(&[], &[&python, "main.py"]).report().warnings(), [""; 0]);
    for flag in ["-I", "-S"] {
        let ran = folder
            .run(&[], &[&python, flag, "-c", "pass"])
            .exits(0)
            .says(&[&format!("{flag} keeps it out")]);
        assert_eq!(ran.report()["runtime"], "other");
    }
    let left_out = folder.run(&["--attach=none"], &[&python, "main.py"]).report();
    let traced = texts(&left_out["steps"], "name").into_iter().filter(|it| *it != "process");
    assert_eq!(
        (&left_out["runtime"], traced.count(), left_out.warnings().len()),
        (&json!("other"), 0, 0)
    );
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn marks_nest_with_the_imports_and_an_old_baseline_gates_as_it_did() {
    let Some(python) = python() else { return };
    let say = "import os, time\ndef say(it):\n    with open(os.environ['COLDSTART_EVENTS'], 'a') as file:\n        file.write(PREFIX + it + '\\n')\n";
    let timed = say.replace("PREFIX", "f'@coldstart/1 {time.monotonic_ns()} {os.getpid()} 1 '");
    let untimed = say.replace("PREFIX", "''");
    for (say, begin, end) in [(timed, "begin 1 load", "end 1"), (untimed, "begin load", "end load")]
    {
        let main = |imports: &str| {
            format!(
                "{say}say('mark up')\nsay('{begin}')\nimport {imports}\nsay('{end}')\nsay('ready')\n"
            )
        };
        let folder = project(&[
            SLOW,
            ("slower.py", "import time\ntime.sleep(1.5)\n"),
            ("main.py", &main("slow")),
        ]);
        let command = [&*python, "main.py"];
        let report = folder.run(&[], &command).exits(0).report();
        assert_planted(&report, "slow", 400);
        assert_eq!(
            (&report.step("slow")["parent"], report.phases()),
            (&report.step("load")["id"], vec!["up", "ready"])
        );

        folder.write_baseline(&["--attach=none"], &command);
        let check = || {
            folder.coldstart(
                &[&["check", "--runs=1", "--fail-on=slow-bean", "--"][..], &command].concat(),
            )
        };
        check().exits(0);
        folder.write("main.py", main("slow, slower"));
        check().exits(1).prints(&["load takes"]);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_new_import_fails_the_gate_and_is_named_with_the_module_that_brought_it() {
    let Some(python) = python() else { return };
    let folder = with_distribution(&[
        ("main.py", "import views\n"),
        ("views.py", "import helper\n"),
        ("helper.py", ""),
        ("aide.py", ""),
    ]);
    let command = [&*python, "main.py"];
    folder.write_baseline(&[], &command);
    folder.check_work(&[], &command).exits(0).prints(&["PASS"]);
    folder.write("views.py", "import aide # renamed\n").check_work(&[], &command).exits(0);

    folder.write("views.py", "import helper, tariffs\n").check_work(&[], &command).exits(0);
    folder.write("tariffs/rates.py", format!("import colorsys\n{COMPUTES}"));
    folder.check_work(&[], &command).exits(1).prints(&[
        "FAIL: more work: py-tariffs is new, and loads 3 modules in ",
        "imported by views",
    ]);
    let check = folder.check_work(&["--format=json"], &command).changes("check");
    assert_eq!(
        (&check["newLibraries"], &check["work"]["findings"][0]["importedBy"]),
        (&json!(["py-tariffs"]), &json!("views"))
    );
    let lenient = ["--max-work-percent=100000", "--max-cpu-percent=100000"];
    folder.check_work(&lenient, &command).exits(0);

    folder.write_baseline(&[], &command);
    folder.coldstart(&["trend"]).exits(0).prints(&["modules loaded +3"]);
    let Some(older) = runtime("python", "3.9") else { return };
    folder.check_work(&[], &[&older, "main.py"]).exits(2).says(&["Python 3.15 → Python 3.9"]);
}

#[test]
#[ignore = "needs Python"]
fn what_is_imported_just_after_the_port_opens_is_never_new() {
    let Some(python) = python() else { return };
    let main = |before: &str| {
        format!(
            "import socket, time{before}\ns = socket.create_server(('127.0.0.1', 0))\nimport asyncio\ntime.sleep(600)\n"
        )
    };
    let folder = project(&[("main.py", &main("")), ("new.py", COMPUTES)]);
    let (flags, command) = (["--ready-listen"], [&*python, "main.py"]);
    folder.write_baseline(&flags, &command);
    assert!(folder.read(BASELINE).contains("\"asyncio.tasks\""));
    (0..3).for_each(|_| _ = folder.check_work(&flags, &command).exits(0));
    folder
        .write("main.py", main(", new"))
        .check_work(&flags, &command)
        .exits(1)
        .prints(&["new is new, and loads 1 module in ", "imported by main.py"]);
}

#[test]
#[ignore = "needs Python"]
fn what_a_pth_file_imported_is_not_new_when_the_program_does() {
    let Some(python) = python() else { return };
    let folder = project(&[("main.py", "import asyncio\n")]);
    folder.sh(&format!("{python} -m venv --without-pip venv")).exits(0);
    let (command, file) =
        (["venv/bin/python", "main.py"], "venv/lib/python3.15/site-packages/editable.pth");
    folder.write(file, "import asyncio\n").write_baseline(&[], &command);
    folder.write(file, "").check_work(&[], &command).exits(0);
}

#[test]
#[ignore = "needs Python"]
fn tune_measures_each_remedy_and_its_best_command_runs_by_itself() {
    let Some(python) = python() else { return };
    let large = String::from_iter(
        (0..20_000).map(|it| format!("def f{it}(a, b):\n    return [a + b * {it} for _ in a]\n")),
    );
    let folder =
        project(&[("large.py", &large), ("main.py", "import large\nprint(large.f7.__name__)\n")])
            .with("PYTHONDONTWRITEBYTECODE", "1");
    let tuned = folder
        .coldstart(&["tune", "--format=json", "--runs=2", "--", &python, "main.py"])
        .exits(0)
        .valid("tune");
    assert_eq!(
        texts(&tuned["trials"], "remedy"),
        ["defer-imports", "bytecode", "late-gc", "lazy-imports"]
    );
    assert!(list(&tuned["trials"])[1..].iter().all(|it| it["ratio"].is_f64()), "{tuned}");
    assert_eq!(tuned["best"]["remedies"], json!(["bytecode"]));
    assert!(!folder.has("__pycache__"));
    let ran = folder.run(&["--show-output"], &["coldstart-tuned/start.sh"]).exits(0).says(&["f7"]);
    assert_eq!(ran.report().warnings(), [""; 0]);
}

#[test]
#[ignore = "needs Python"]
fn a_missing_module_does_not_take_the_file_of_a_submodule_with_its_name() {
    let Some(python) = python() else { return };
    let main = "try: import absent\nexcept ImportError: import vendored.absent";
    for (end, code) in [("", 0), ("raise KeyError", 3)] {
        let inner = format!("import colorsys\n{end}");
        let files = [("main.py", main), ("vendored/absent.py", &inner)];
        let report = project(&files).run(&[], &[&python, "main.py"]).exits(code).report();
        assert_eq!(tag(report.step("colorsys"), "importedBy"), "vendored.absent");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_program_with_subinterpreters_does_not_crash() {
    let main = "import threading\n\
                try:\n    import _interpreters as interpreters\nexcept ImportError:\n    import _xxsubinterpreters as interpreters\n\
                WORK = 'import time\\ndef deep(n):\\n  return deep(n - 1) if n else sum(range(50))\\nend = time.time() + 0.4\\nwhile time.time() < end:\\n  deep(30)'\n\
                def run():\n    one = interpreters.create()\n    interpreters.run_string(one, WORK)\n    interpreters.destroy(one)\n\
                thread = threading.Thread(target=run)\nthread.start()\nrun()\nthread.join()\nimport colorsys\n";
    for python in ["3.13", "3.15"].into_iter().filter_map(|it| runtime("python", it)) {
        let report = project(&[("main.py", main)])
            .run(&["--why", "--why-interval=1ms"], &[&python, "main.py"])
            .exits(0)
            .report();
        assert_eq!(tag(report.step("colorsys"), "importedBy"), "main.py");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_program_that_confines_itself_fares_as_it_would_and_is_still_traced() {
    let Some(python) = python() else { return };
    let after = "import colorsys\n";
    for confines in [
        "import os\nos.unshare(os.CLONE_NEWUSER)\n",
        "import ctypes\nassert ctypes.CDLL(None).unshare(0x10000000) == 0\n",
        "import os, sys\nos.unshare(os.CLONE_NEWUSER)\nos.chroot('.')\nsys.path[:] = ['/']\n",
        // No descriptor is left for a while.
        "import os, resource, time\nlimits = resource.getrlimit(resource.RLIMIT_NOFILE)\nresource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))\n\
         import errno, pwd\nresource.setrlimit(resource.RLIMIT_NOFILE, limits)\n",
    ] {
        let folder = project(&[("main.py", &format!("{confines}{after}")), ("colorsys.py", "")]);
        // A container may forbid it.
        let alone = folder.sh(&format!("{python} main.py")).code;
        let report =
            folder.run(&[], &[&python, "main.py"]).exits(if alone == 0 { 0 } else { 3 }).report();
        assert_eq!(
            texts(&report["steps"], "label").contains(&"colorsys"),
            alone == 0,
            "{confines}"
        );
    }
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_probe_whose_clock_is_another_says_so_and_its_steps_are_in_their_places() {
    let Some(python) = python() else { return };
    // With -S the probe comes only when the program runs `site`. Before that it gets the clock of Python 3.9 on a
    // Mac, or one that has counted some sleep.
    for shift in ["-own()", "200_000_000"] {
        let clock = format!(
            "import time\nown = time.perf_counter_ns\nshift = {shift}\ntime.perf_counter_ns = time.monotonic_ns = lambda: own() + shift\n\
             import site\nsite.main()\nimport slow\n"
        );
        let folder = project(&[SLOW, ("main.py", &clock)]);
        let report = folder.run(&[], &[&python, "-S", "main.py"]).exits(0).report();
        assert_planted(&report, "slow", 400);
        assert_eq!(report.phases(), ["python", "imports", "main", "exit"], "{shift}");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_python_that_ran_without_its_probe_is_named_and_passes_no_gate_on_work() {
    let Some(python) = python() else { return };
    let folder = project(&[("server.py", LISTEN), ("job.py", "")]);
    let (cleared, isolated) =
        (["sh", "-c", "env -i $0 server.py", &python], [&python, "-I", "job.py"]);
    for (flag, command, cause) in [
        ("--ready-listen", &cleared[..], "Python ran without coldstart's probe"),
        ("--ready-exit", &isolated, "-I keeps it out"),
    ] {
        folder.run(&[flag], command).exits(0).prints(&["no-probe", cause]);
        folder.write_baseline(&[flag], command);
        folder.check_work(&[flag], command).exits(2).says(&["cannot judge this start", cause]);
    }
}
