//! Awkward programs and scripts print the same, and exit the same, with coldstart and without it.

use crate::support::runtimes::runtime;
use crate::support::{Folder, Ran, finish, java, sample};

/// Runs the script alone, and then under coldstart, each time with an empty folder `out`.
#[track_caller]
fn assert_unharmed(folder: &Folder, script: &str) -> Ran {
    folder.write_script("case.sh", script);
    let alone = folder.sh("rm -rf out; mkdir out; ./case.sh 2>&1 | cat");
    folder.sh("rm -rf out; mkdir out").exits(0);
    let ran = folder
        .sh("coldstart run --format=json --show-output --ready-exit --timeout=1m -- ./case.sh");
    let report = ran.report();
    let status = report["failure"]["exitCode"].as_i64().unwrap_or(i64::from(ran.code));
    let notes = ran
        .stderr
        .lines()
        .position(|it| it.starts_with("warning: ") || it.starts_with("Saved the"));
    let printed = Vec::from_iter(ran.stderr.lines().take(notes.unwrap_or(usize::MAX)));
    assert_eq!(
        (status, printed.join("\n").trim_end().to_owned()),
        (i64::from(alone.code), alone.stdout.replace('\t', "    ").trim_end().to_owned()),
        "{script}"
    );
    ran
}

fn runtime_of(ran: &Ran) -> String {
    ran.report()["runtime"].as_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs a few seconds"]
fn python() {
    let folder = Folder::new();
    folder.write("sitecustomize.py", "print('customized')").write("broken.py", "1 / 0");
    for program in [
        "import broken",
        "import sys; sys.addaudithook(lambda event, _: event == 'open' and 1 / 0); import pwd; print('guarded')",
        "import os; os.write(1, b'gone'); os._exit(7)",
        "import os, sys; os.closerange(3, 1000); import json; print(os.open('case.sh', 0))",
        "import os, warnings; warnings.simplefilter('error'); import json; os.fork() or os._exit(0); print(os.wait()[1])",
        "import sys, threading; print(threading.active_count(), sys.path[1:], sys.gettrace(), sys.meta_path[2:])",
        "import multiprocessing as m; print(m.get_context('spawn').Pool(1).apply(abs, [-1]))",
        "import atexit, sys; atexit.register(print, 'last'); sys.exit('no settings')",
        "import os, signal; signal.signal(15, lambda *_: print('term')); os.kill(os.getpid(), 15)",
        "import os; os.chdir('out'); os.rmdir('../out'); os.execvp('echo', ['echo', 'replaced'])",
        "import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (4, 4)); import json, decimal; print('few')",
    ] {
        let ran = assert_unharmed(&folder, &format!("exec python3 -c \"{program}\""));
        assert_eq!(runtime_of(&ran), "python", "{program}");
    }
    assert_unharmed(&folder, "PYTHONPATH=$PYTHONPATH:. python3 -c pass");
    assert_unharmed(&folder, "cd out; rmdir ../out; python3 -c 'print(1)' 2>&1 | grep -v getcwd");
}

#[test]
#[ignore = "needs a few seconds"]
fn node() {
    let folder = Folder::new();
    folder.write("never.mjs", "await new Promise(() => {})");
    for program in [
        "process.on('exit', (code) => { console.log(code); process.exitCode = 4 })",
        "console.log(process.execArgv.length, process.getActiveResourcesInfo())",
        "try { require('./absent') } catch (error) { console.log(error.code) }",
        "new (require('worker_threads').Worker)('process.exit(5)', { eval: true }).on('exit', console.log)",
        "process.on('uncaughtException', (error) => console.log(error.message)); throw Error('caught')",
        "process.on('SIGINT', () => process.exit(6)); setInterval(() => {}, 1000); process.kill(process.pid, 'SIGINT')",
        "console.log(require('child_process').spawnSync('node', ['-p', '1 + 1']).output.join())",
        "process.umask(0o777); process.chdir('/'); import('node:os').then(() => console.log('imported'))",
    ] {
        let ran = assert_unharmed(&folder, &format!("exec node -e \"{program}\""));
        assert_eq!(runtime_of(&ran), "node", "{program}");
    }
    assert_unharmed(&folder, "node never.mjs");
    assert_unharmed(&folder, "node --frozen-intrinsics --no-warnings -p 1");
}

const JAVA: &str = r#"public class App {
  public static void main(String[] arguments) throws Exception {
    for (String it : arguments) {
      if (it.equals("throw")) throw new IllegalStateException("no settings");
      if (it.equals("halt")) Runtime.getRuntime().halt(9);
      if (it.equals("wait")) while (Thread.activeCount() > 1) Thread.sleep(10);
      if (it.equals("fill")) fill();
      if (it.equals("child")) new ProcessBuilder("java", "-version").inheritIO().start().waitFor();
      System.err.println(System.getProperty(it, System.getenv(it)));
    }
  }

  static Object[] held;

  static void fill() throws Exception {
    Thread.sleep(1);
    try {
      while (true) held = new Object[] {held};
    } catch (OutOfMemoryError e) {
      Thread.sleep(300);
      held = null;
    }
  }
}"#;

fn with_java(home: &str) -> Folder {
    let folder = Folder::new().with("JAVA_HOME", home);
    folder
        .write("App.java", JAVA)
        .sh("javac --release 8 App.java 2>&1; jar cf app.jar App.class")
        .exits(0);
    folder
}

fn home_of(release: u32) -> Option<String> {
    Some(java::java(release)?.strip_suffix("/bin/java")?.to_owned())
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_scripts_that_look_at_their_java() {
    let Some(reads_version) = sample("faults/reads-java-version.sh") else { return };
    for home in [8, 25].into_iter().filter_map(home_of) {
        let folder = with_java(&home);
        for script in [
            &format!("sh {reads_version} && exec java App user.dir"),
            r#""$JAVA_HOME/bin/java" -version 2>&1 | head -n 1; "$JAVA_HOME/bin/java" App JAVA_HOME java.home 2>&1 | cat"#,
            r#"for it in . lib bin; do ls "$JAVA_HOME/$it"; done; basename "$JAVA_HOME"; "$JAVA_HOME/bin/java" -Dstore="$JAVA_HOME/lib" App store"#,
            r#"home=$(dirname "$(dirname "$(readlink -f "$(which java)")")"); cat "$home/release"; "$home/bin/javac" -version 2>&1 | cat; "$home/bin/java" App"#,
        ] {
            assert_eq!(runtime_of(&assert_unharmed(&folder, script)), "jvm", "{script}");
        }
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_programs() {
    let Some(home) = home_of(25) else { return };
    let folder = with_java(&home).with("spring.profiles.active", "dotted");
    folder.write("flags", "-Dfrom=file App");
    for script in [
        "java App throw",
        "java App halt",
        "java App child",
        "java App wait",
        r#"PATH=$PWD/out:$PATH; python3 -c "import subprocess as s; print(s.getoutput('java -version'))"; java App"#,
        // The JDK's own library for agents complains of a class that is loaded into a full heap.
        "java -Xmx8m -XX:+UseSerialGC App fill 2>&1 | grep -v 'instrument ASSERTION'",
        "exec env a.b=c java App a.b",
        "java @flags from '' 'two words'",
        "JAVA_TOOL_OPTIONS=-Down=1 java App own JAVA_TOOL_OPTIONS",
        "java -m jdk.compiler/com.sun.tools.javac.Main -version; keytool 2>&1 | head -n 1",
        "java -Djava.security.manager App 2>&1 | grep -c .",
        "java -XX:ArchiveClassesAtExit=out/a.jsa -cp app.jar App; ls out; java -XX:SharedArchiveFile=out/a.jsa -Xshare:on -cp app.jar App",
        r#"ln -s "$JAVA_HOME/bin/java" out/java; readlink out/java; out/java App"#,
        &format!("{home}/bin/java App java.home"),
    ] {
        assert_unharmed(&folder, script);
    }
    let mut folder = folder.with("LC_ALL", "C");
    for name in ["a b", "é:="] {
        let odd = folder.write(&format!("{name}/x"), "").path(name);
        folder = folder.with("TMPDIR", odd.to_str().unwrap());
        assert_eq!(runtime_of(&assert_unharmed(&folder, "java App")), "jvm");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn a_jvm_that_the_probe_would_harm_is_left_alone_and_that_is_said() {
    let Some(home) = home_of(17) else { return };
    let folder = with_java(&home);
    let assert_said = |ran: Ran, why| {
        assert_eq!(ran.says(&[why]).report().warnings(), ["no-probe"]);
    };
    let script = format!("{home}/bin/java -version 2>&1 | head -n 1; exec {home}/bin/java App");
    assert_said(assert_unharmed(&folder, &script), "keeps the standard error");
    folder.write_baseline(&["--ready-exit"], &["./case.sh"]);
    folder.check_work(&["--ready-exit"], &["./case.sh"]).exits(2).says(&["has no trace"]);

    folder.sh(&format!("{home}/bin/jlink --add-modules java.base --output small")).exits(0);
    assert_said(assert_unharmed(&folder, "small/bin/java App"), "java.instrument");
    assert_said(folder.run(&[], &["small/bin/java", "App"]).exits(0), "java.instrument");

    // No script shows this one.
    let server = "class Server { public static void main(String[] a) throws Exception { new java.net.ServerSocket(0).accept(); } }";
    let starter = format!("import os; os.execv('{home}/bin/java', ['java', 'Server.java'])");
    folder.write("Server.java", server).write("start.py", starter);
    assert_said(
        folder.run(&["--ready-listen"], &["python3", "start.py"]).exits(0),
        "--attach javaagent",
    );
    let forking = r#"class Fork { public static void main(String[] a) throws Exception {
        new ProcessBuilder("java", "Server.java").start().waitFor(); } }"#;
    let forked =
        folder.write("Fork.java", forking).run_script(&["--ready-listen"], "java Fork.java");
    assert_said(forked.exits(0), "--attach javaagent");
}

const GO: &str = r#"package main

import ("net"; "os")

func main() {
	println("version 1")
	switch os.Args[len(os.Args)-1] {
	case "fail":
		os.Exit(5)
	case "serve":
		listener, _ := net.Listen("tcp", "127.0.0.1:0")
		listener.Accept()
	}
}
"#;

fn with_go() -> Option<Folder> {
    let (folder, go) = (Folder::new().with("CGO_ENABLED", "0"), runtime("go", "1.26")?);
    let arguments = ["build", "-o", "build/app", "main.go"];
    finish(folder.write("main.go", GO).program(&go).args(arguments).spawn().unwrap()).exits(0);
    folder.sh("mkdir bin; cp build/app bin/helper; cp build/app build/tool").exits(0);
    Some(folder)
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let Some(folder) = with_go() else { return };
    folder.write_script("inner.sh", "build/tool");
    for (script, traced, warnings) in [
        ("build/app fail", "go", &[][..]),
        ("build/tool >/dev/null 2>&1; v=$(ls absent 2>&1); exec build/app 2>&1", "go", &[]),
        ("check() { ls absent; }\ncheck 2>&1 | wc -l; build/app", "go", &[]),
        (
            r#"PATH=$PWD/out:$PATH; echo "[$(helper 2>&1)]"; exec build/app"#,
            "go",
            &["untraced-helper"],
        ),
        (r#"PATH=$PWD/bin:$PATH; echo "[$(helper 2>&1)]"; build/app"#, "other", &["no-probe"]),
        (r#"echo "[$(build/tool 2>&1)]"; exec build/app"#, "other", &["no-probe"]),
        (r#"T=build/tool; "$T" 2>out/log; wc -l <out/log"#, "other", &["no-probe"]),
        ("ask() {\n build/tool\n}\nask 2>&1 | wc -l", "other", &["no-probe"]),
        ("for n in 1 2; do build/tool; done 2>&1 | wc -l", "other", &["no-probe"]),
        ("./inner.sh 2>&1 | wc -l", "other", &["no-probe"]),
        ("exec 2>out/log; build/app; wc -l <out/log", "other", &["no-probe"]),
        ("build/tool 2>&1 | wc -l; node -p 1", "node", &["untraced-helper"]),
    ] {
        let ran = assert_unharmed(&folder, script);
        assert_eq!((&*runtime_of(&ran), &*ran.report().warnings()), (traced, warnings), "{script}");
    }
}

#[test]
#[ignore = "needs Go"]
fn a_go_program_is_found_from_its_scripts_folder_or_else_is_said_to_have_no_trace() {
    let Some(folder) = with_go() else { return };
    let run = |script| {
        folder.write_script("scripts/start.sh", script);
        let arguments = ["run", "--format=json", "--ready-listen", "--", "../../scripts/start.sh"];
        folder.coldstart_in("far/away", &arguments).exits(0)
    };
    folder.write_script("inner.sh", r#"cd "$(dirname "$0")"; exec build/app serve"#);
    for script in [
        r#"exec "$(dirname "$0")/../inner.sh""#,
        r#"cd "$(dirname "$0")/../build" && exec ./app serve"#,
        r#"ROOT=$(cd "$(dirname "$0")/.." && pwd); exec "${ROOT}/build/app" serve"#,
    ] {
        assert_eq!(runtime_of(&run(script)), "go", "{script}");
    }
    let hidden = run("exec ../../build/ap? serve").says(&["a Go process has no trace"]);
    assert_eq!(hidden.report().warnings(), ["no-probe"]);
}
