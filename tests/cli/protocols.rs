//! Lambda functions on AWS's own runtime clients, and MCP servers on the protocol's own libraries.

use crate::docs::commands_of;
use crate::docs_output::assert_prints;
use crate::support::image::{Engine, Image};
use crate::support::report::{ms, texts};
use crate::support::runtimes::{from_npm, project, python_with, runtime};
use crate::support::{Folder, Report};

const LAMBDA_CLIENT: &str = "awslambdaric==4.2.3";
const SLEEPS: &str = "import time; time.sleep(0.6)";
const EVENT: &str = "\u{feff}{\"name\": \"café\"}\r\n";

/// `planted` are the culprits of the start and of the first request.
#[track_caller]
fn assert_on_their_own_sides(report: &Report, path: &str, planted: [&str; 2]) {
    let (start, request) = (texts(&report["culprits"], "label"), &report["firstRequest"]);
    assert!(start[..3].contains(&planted[0]) && !start.contains(&planted[1]), "{start:?}");
    assert_eq!((&request["path"], report.warnings()), (&path.into(), vec![]));
    assert!(ms(&request["firstNs"]) >= 600 && ms(&request["warmNs"]) < 300, "{request}");
    assert_eq!(texts(&request["culprits"], "label").first().unwrap_or(&""), &planted[1]);
}

fn function() -> Folder {
    let app = "import at_init\ndef handler(event, context):\n    import in_call\n    \
               assert context.get_remaining_time_in_millis() > 0\n    return {'café': 1}[event['name']]";
    project(&[
        ("app.py", app),
        ("at_init.py", SLEEPS),
        ("in_call.py", SLEEPS),
        ("event.json", EVENT),
    ])
}

#[test]
#[ignore = "needs Python's packages"]
fn a_python_function_has_its_init_its_first_call_and_its_errors() {
    let (Some(python), folder) = (python_with(&[LAMBDA_CLIENT]), function()) else { return };
    let run = |event| {
        folder.run(
            &["--ready-lambda", "--event", event],
            &[&python, "-m", "awslambdaric", "app.handler"],
        )
    };
    assert_on_their_own_sides(
        &run("event.json").exits(0).report(),
        "event.json",
        ["at_init", "in_call"],
    );
    let command = commands_of("docs/protocols.md").remove(0);
    assert_prints(
        "docs/protocols.md",
        &command,
        &folder.sh(&command.replace("python", &python)).exits(0),
    );

    folder.write("other.json", r#"{"name": "tea"}"#);
    run("other.json").exits(0).says(&["the handler reported KeyError: 'tea'"]);
    folder.write("at_init.py", "def connect():\n    raise ValueError('no table')\nconnect()");
    let failure = &run("event.json").exits(3).report()["failure"];
    assert_eq!(failure["exception"][0], "ValueError: no table");
    assert!(failure["stack"][0].as_str().unwrap().ends_with("at_init.py:2)"), "{failure}");
}

#[test]
#[ignore = "needs Go and a container engine"]
fn a_go_function_has_them_too_also_in_a_container() {
    let (Some(engine), Some(go)) = (Engine::new(), runtime("go", "1.26")) else { return };
    let main = r#"package main
import ("sync"; "time"; "github.com/aws/aws-lambda-go/lambda")
func wait() { time.Sleep(600 * time.Millisecond) }
func init() { wait() }
func main() {
    var once sync.Once
    lambda.Start(func(event map[string]string) (string, error) { once.Do(wait); return event["name"], nil })
}"#;
    let module = "module function\ngo 1.26\nrequire github.com/aws/aws-lambda-go v1.55.1\n";
    let folder =
        engine.folder.write("main.go", main).write("go.mod", module).write("event.json", EVENT);
    folder.sh(&format!("CGO_ENABLED=0 {go} build -mod=mod -o bootstrap .")).exits(0);
    let image =
        Image::build(folder, "FROM scratch\nCOPY bootstrap /\nENTRYPOINT [\"/bootstrap\"]", "sh")
            .unwrap();
    let flags = "run --format=json --ready-lambda --event=event.json";
    for ran in [
        folder.sh(&format!("coldstart {flags} -- ./bootstrap")),
        engine.coldstart(flags, "docker", "", &image),
    ] {
        assert_on_their_own_sides(&ran.exits(0).report(), "event.json", ["main", ""]);
    }
}

#[test]
fn an_event_must_be_json_and_for_a_function() {
    let folder = project(&[("event.json", "{\"a\": }")]);
    folder
        .run(&["--ready-lambda", "--event=event.json"], &["true"])
        .exits(2)
        .says(&["not JSON", "line 1"]);
    folder.run(&["--event=event.json"], &["true"]).exits(2).says(&["Add --ready-lambda"]);
    folder
        .run(&["--ready-lambda"], &["true"])
        .exits(3)
        .prints(&["did not ask Lambda's Runtime API"]);
}

#[test]
#[ignore = "needs Python's packages"]
fn a_server_on_the_python_library_has_its_start_and_its_list_of_tools() {
    let Some(python) = python_with(&["mcp==2.4.1"]) else { return };
    let server = "import at_init\nfrom mcp.server.mcpserver import MCPServer\n\
                  class Server(MCPServer):\n    async def list_tools(self):\n        import in_call\n        return await super().list_tools()\n\
                  Server('a').run()";
    let folder = project(&[("server.py", server), ("at_init.py", SLEEPS), ("in_call.py", SLEEPS)]);
    let report = folder.run(&["--ready-mcp"], &[&python, "server.py"]).exits(0).report();
    assert_on_their_own_sides(&report, "tools/list", ["at_init", "in_call"]);

    let command = commands_of("docs/protocols.md").remove(1);
    let ran = folder
        .write("at_init.py", "print('Loading', end='', flush=True)")
        .sh(&command.replace("uvx some-server", &format!("{python} server.py")));
    assert_prints(
        "docs/protocols.md",
        &command,
        &ran.exits(0).says(&["printed `Loading` on standard output", "[not-protocol]"]),
    );
}

#[test]
#[ignore = "needs Node's packages"]
fn a_server_on_the_typescript_library_has_them_in_either_generation() {
    let (Some(node), Some(home)) =
        (runtime("node", "24"), from_npm("@modelcontextprotocol/server@2.6.0", ""))
    else {
        return;
    };
    let server = "require('./at-init.js');
        const { Server } = require('@modelcontextprotocol/server');
        require('@modelcontextprotocol/server/stdio').serveStdio(() => {
          const server = new Server({ name: 'a', version: '1' }, { capabilities: { tools: {} } });
          server.setRequestHandler('tools/list', () => (require('./in-call.js'), { tools: [] }));
          return server;
        }, { legacy: process.argv[2] });";
    let waits = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600)";
    let folder = project(&[("server.js", server), ("at-init.js", waits), ("in-call.js", waits)]);
    std::os::unix::fs::symlink(home, folder.path("node_modules")).unwrap();
    for legacy in ["serve", "reject"] {
        let report = folder.run(&["--ready-mcp"], &[&node, "server.js", legacy]).exits(0).report();
        assert_on_their_own_sides(&report, "tools/list", ["at-init.js", "in-call.js"]);
    }
}

#[test]
fn a_server_that_refuses_or_only_exits_is_not_ready() {
    let folder = Folder::new();
    let refuses = r#"for id in 1 2; do read -r request; echo '{"jsonrpc":"2.0","id":'$id',"error":{"message":"no key"}}'; done"#;
    folder
        .run_script(&["--ready-mcp"], refuses)
        .exits(3)
        .prints(&["refused initialize (no key) and server/discover"]);
    let report = folder.run_script(&["--ready-mcp"], "echo usage: server KEY").exits(3).report();
    assert_eq!(
        (report.warnings(), &report["failure"]["output"][0]),
        (vec!["not-protocol"], &"usage: server KEY".into())
    );
}
