//! A wait in a call that does not say for what is given to a peer or a thread only if that ended it.

use crate::entrypoints::longest_wait;
use crate::support::report::{list, ms};
use crate::support::runtimes::{project, runtime};
use crate::support::{Folder, Report};

fn time_in(report: &Report, kind: &str) -> i64 {
    list(&report["waits"]).iter().filter(|it| it["kind"] == kind).map(|it| ms(&it["selfNs"])).sum()
}

/// With a peer in another process, which answers each line after so many milliseconds as the line says.
fn beside_peer(folder: &Folder, command: &str) -> Report {
    let peer = "require('net').createServer((it) => it.on('data', (ms) => setTimeout(() => it.write('!'), +ms)))
                  .listen(0, '127.0.0.1', function () { console.log(this.address().port) })";
    folder.write("peer.js", peer);
    let script = format!(
        "exec 3< <(exec node peer.js); trap \"kill $!\" EXIT; read -u 3 PORT; export PORT; echo -n $PORT > port
         coldstart run --format=json --attach=none --ready-exit -- {command}"
    );
    folder.sh(&script).exits(0).report()
}

#[track_caller]
fn assert_waits_for_peer(folder: &Folder, command: &str) {
    let report = beside_peer(folder, command);
    let wait = longest_wait(&report, "network");
    assert_eq!(wait["on"], format!("127.0.0.1:{}", folder.read("port")), "{command}");
    assert!((300..700).contains(&time_in(&report, "network")), "{command}: {}", report["waits"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn an_event_loop_waits_for_the_peer_that_owes_an_answer_and_not_for_an_idle_one() {
    let node = "const it = require('net').connect(process.env.PORT, '127.0.0.1'); it.write('400');
                it.on('data', () => setTimeout(() => it.destroy(), 500));";
    let python = "
import asyncio, os
async def main():
    reader, writer = await asyncio.open_connection('127.0.0.1', os.environ['PORT'])
    writer.write(b'400')
    await reader.read(1)
    await asyncio.sleep(0.5)
asyncio.run(main())";
    let folder = project(&[("app.js", node), ("app.py", python)]);
    ["node app.js", "python3 app.py"].into_iter().for_each(|it| assert_waits_for_peer(&folder, it));
}

#[test]
#[ignore = "needs Go"]
fn so_does_the_main_of_a_go_program() {
    let Some(go) = runtime("go", "1.26") else { return };
    let main = r#"package main
import ("net"; "os"; "time")
func main() {
    done := make(chan bool)
    go func() {
        peer, _ := net.Dial("tcp", "127.0.0.1:" + os.Getenv("PORT"))
        peer.Write([]byte("400"))
        peer.Read(make([]byte, 1))
        done <- true
    }()
    <-done
    time.Sleep(500 * time.Millisecond)
}"#;
    let folder = project(&[("main.go", main)]).with("CGO_ENABLED", "0");
    folder.sh(&format!("{go} build -o app main.go")).exits(0);
    assert_waits_for_peer(&folder, "./app");
}

#[test]
#[ignore = "needs a planted wait"]
fn among_200_threads_the_one_that_is_waited_for_is_followed_and_one_in_the_background_is_not() {
    let script = "
import hashlib, sys, threading, time
never = threading.Event()
for _ in range(199):
    threading.Thread(target=never.wait, daemon=True).start()
def work(seconds):
    end = time.time() + seconds
    while time.time() < end:
        hashlib.pbkdf2_hmac('sha256', b'', b'', 20000)
worker = threading.Thread(target=work, args=[float(sys.argv[1])], daemon=True)
worker.start()
worker.join() if sys.argv[1] == '1' else never.wait(1)
open(__import__('os').environ['COLDSTART_EVENTS'], 'a').write('ready\\n')
never.wait()";
    let folder = project(&[("app.py", script)]);
    let [joined, beside] = ["1", "99"].map(|seconds| {
        time_in(
            &folder.run(&["--attach=none"], &["python3", "app.py", seconds]).exits(0).report(),
            "thread",
        )
    });
    assert!(joined > 500 && beside < 400, "{joined} ms, and {beside} ms");
}
