//! `--first-request`

use serde_json::{Value, json};

use crate::support::report::{find, list, ms};
use crate::support::runtimes::{project, runtime};
use crate::support::server::{serve, serve_each};
use crate::support::{Folder, Ran, java};
use crate::tuning::{trial, tune};

const SERVER: &str = "
import http.server, os, time
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == '/report':
            import reports
        self.send_response(404 if self.path == os.environ.get('LOST') else 204)
        self.end_headers()
if 'EAGER' in os.environ:
    import reports
http.server.ThreadingHTTPServer(('127.0.0.1', 0), Handler).serve_forever()
";

const LAZY: &str = "-Dspring.main.lazy-initialization=true";

fn shop() -> Folder {
    let reports = "import os, time\ntime.sleep(float(os.environ.get('DELAY', 0.5)))";
    project(&[("server.py", SERVER), ("reports.py", reports)])
}

/// It stays until it is stopped, and whoever the URL names answers for it.
fn asking(flags: &[&str]) -> Ran {
    Folder::new().run_script(flags, "echo ready >> $COLDSTART_EVENTS; exec sleep 600")
}

#[track_caller]
fn assert_first(request: &Value, label: &str, kind: &str, planted: i64) {
    let first = &request["culprits"][0];
    assert_eq!([&first["label"], &first["kind"]], [label, kind], "{request}");
    assert!((planted * 7 / 10..planted * 3).contains(&ms(&first["selfNs"])), "{request}");
    assert!(
        ms(&request["firstNs"]) >= planted && ms(&request["warmNs"]) < planted / 2,
        "{request}"
    );
}

#[test]
fn it_takes_headers_and_stores_no_secret() {
    let (server, folder) = (serve("200 OK", "fine"), Folder::new());
    let url = format!("{}?token=hunter2hunter2", server.url);
    let flags = ["--first-request", &url, "--request-header=Authorization: Bearer swordfish1"];
    let report = folder
        .run_script(&flags, "echo ready >> $COLDSTART_EVENTS; exec sleep 600")
        .exits(0)
        .report();
    let (request, sent) = (&report["firstRequest"], Vec::from_iter(server.requests.try_iter()));
    assert_eq!(request["path"], "/actuator/startup?token=******");
    assert_eq!(request["warmRequests"], sent.len() - 1);
    assert!(request["firstNs"].is_i64() && request["warmNs"].is_i64() && sent.len() > 3);
    assert!(sent.iter().all(|it| it.contains("Bearer swordfish1") && it.contains("hunter2")));
    assert!(!["hunter2", "swordfish"].iter().any(|it| folder.read("coldstart.json").contains(it)));
    assert_eq!(folder.json("show").report()["firstRequest"], *request);
}

#[test]
fn what_is_no_success_has_no_time() {
    let failure = |ran: Ran| {
        let report = ran.exits(0).report();
        assert_eq!(report["warnings"][0]["code"], "request-failed");
        let request = &report["firstRequest"];
        json!([
            request["status"],
            request["firstNs"].is_i64(),
            request["warmNs"],
            request["failure"]
        ])
    };
    let of = |url: &str| failure(asking(&["--first-request", url]));
    assert_eq!(
        of(&serve("302 Found", "").url),
        json!([302, false, null, "the answer was 302 Found"])
    );
    assert_eq!(
        of(&serve_each(&["200 OK", "429 Too Many Requests"], "").url),
        json!([200, true, null, "when it was sent again, the answer was 429 Too Many Requests"])
    );
    assert_eq!(of("/")[3], "the program was not seen to listen on a port, so it takes a whole URL");

    let server = serve("200 OK", "");
    let exited = Folder::new().run(&["--first-request", &server.url], &["true"]);
    assert_eq!(failure(exited)[3], "the program had exited");
    assert_eq!(server.requests.try_iter().count(), 0);
    asking(&["--first-request=orders"]).exits(2).says(&["a URL or a path"]);
    asking(&["--first-request=/a", "--first-request=/a"]).exits(2).says(&["given twice"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn an_import_inside_a_handler_is_the_requests_and_not_the_starts() {
    let flags = ["--ready-listen", "--first-request=/health", "--first-request=/report"];
    for python in ["3.9", "3.15"].into_iter().filter_map(|it| runtime("python", it)) {
        let folder = shop();
        let report = folder.run(&flags, &[&python, "server.py"]).exits(0).report();
        let request = find(&report["firstRequests"], "path", "/report");
        assert_first(request, "reports", "module", 500);
        assert_eq!(request["code"][0]["label"], "reports.<module>");
        assert_eq!(
            (&request["loaded"], &report["firstRequest"]["path"]),
            (&json!(1), &json!("/health"))
        );
        assert!(list(&report["steps"]).iter().all(|it| it["label"] != "reports"));
        folder.coldstart(&["show"]).prints(&[
            "The first request for /report takes",
            "loads 1 module",
            "What it set off",
        ]);
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn check_gates_it_and_still_sees_an_import_that_moves_into_the_start() {
    let (folder, flags) = (shop(), ["--ready-listen", "--first-request=/report"]);
    let command = |variable| ["env", variable, "python3", "server.py"];
    let check = |more: &[&str], variable| {
        folder.coldstart(
            &[&["check", "--runs=1"], &flags[..], more, &["--"], &command(variable)].concat(),
        )
    };
    let gate = ["--fail-on=first-request"];
    folder.write_baseline(&flags[..1], &command("DELAY=0"));
    check(&gate, "DELAY=0").exits(2).says(&["the baseline has no first request"]);

    folder.write_baseline(&flags, &command("DELAY=0"));
    check(&gate, "DELAY=0").exits(0).prints(&["First requests"]);
    check(&gate, "DELAY=2").exits(1).prints(&["s in reports; that reaches 200 ms and 50%"]);
    check(&gate, "LOST=/report").exits(2).says(&["404 Not Found"]);
    check(&["--budget=first-request=1s"], "DELAY=2").exits(1).prints(&["over 1.00 s"]);
    folder.check_work(&flags, &command("EAGER=1")).exits(1).prints(&["reports is new"]);

    // The gate on time has two seconds to spare for a busy machine, and the request would use them up.
    folder.write_baseline(&flags, &["env", "EAGER=1", "DELAY=2", "python3", "server.py"]);
    check(&["--fail-on=startup-time"], "DELAY=5").exits(0);
}

#[test]
#[ignore = "needs a planted wait"]
fn python_a_thread_that_a_request_starts_and_that_idles_is_not_its_cost() {
    let server = "import http.server, queue, threading, time
def reap(depth):
    reap(depth - 1) if depth else queue.Queue().get()
def price():
    time.sleep(0.8)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if threading.active_count() == 1:
            threading.Thread(target=reap, args=[40], daemon=True).start()
            price()
        self.send_response(204)
        self.end_headers()
http.server.HTTPServer(('127.0.0.1', 0), Handler).serve_forever()";
    let flags = ["--ready-listen", "--first-request=/"];
    let ran = project(&[("server.py", server)]).run(&flags, &["python3", "server.py"]);
    let request = &ran.exits(0).report()["firstRequest"];
    assert_first(request, "server.py#price", "method", 800);
    assert!(!request.to_string().contains("reap"), "{request}");
}

#[test]
#[ignore = "needs a planted wait"]
fn node_has_its_modules_and_its_code() {
    let server =
        "let done; function render() { for (const end = Date.now() + 400; Date.now() < end; ); }
        require('http').createServer((request, response) => {
          if (request.url === '/lazy') require('./lazy.js'); else done ??= render() ?? 1;
          response.end();
        }).listen(0, '127.0.0.1');";
    let folder = project(&[
        ("server.js", server),
        ("lazy.js", "for (const end = Date.now() + 400; Date.now() < end; );"),
    ]);
    let flags = ["--ready-listen", "--first-request=/lazy", "--first-request=/code"];
    for node in ["20", "24"].into_iter().filter_map(|it| runtime("node", it)) {
        let report = folder.run(&flags, &[&node, "server.js"]).exits(0).report();
        assert_first(&report["firstRequests"][0], "lazy.js", "module", 399);
        assert_first(&report["firstRequests"][1], "server.js#render", "method", 399);
        assert!(
            !report["code"].to_string().contains("render"),
            "a request is no part of the start"
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_thread_that_a_request_starts_and_that_idles_is_not_its_cost() {
    let folder = Folder::quick();
    folder.write(
        "Shop.java",
        r#"class Shop {
           static void pause(long millis) { try { Thread.sleep(millis); } catch (InterruptedException e) {} }
           static void reap(int depth) { if (depth > 0) reap(depth - 1); else for (;;) pause(50); }
           static void price() throws Exception { Thread.sleep(800); }
           static boolean isWarm;
           public static void main(String[] args) throws Exception {
             var server = com.sun.net.httpserver.HttpServer.create(new java.net.InetSocketAddress("127.0.0.1", 0), 0);
             server.createContext("/", exchange -> {
               try {
                 if (!isWarm) { isWarm = true; new Thread(() -> reap(60)).start(); price(); }
               } catch (Exception e) {}
               exchange.sendResponseHeaders(204, -1);
               exchange.close();
             });
             server.start();
           }
         }"#,
    );
    folder.sh("javac Shop.java").exits(0);
    let flags = ["--ready-listen", "--first-request=/"];
    let report = folder.run(&flags, &["java", "-cp", ".", "Shop"]).exits(0).report();
    assert_first(&report["firstRequest"], "Shop.price", "method", 800);
    assert!(!report["firstRequest"].to_string().contains("Shop.pause"));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_lazy_bean_and_a_method_are_named() {
    for (release, boot) in [(8, "2.7.18"), (25, "4.2.0")] {
        let (folder, Some(java)) = (Folder::quick(), java::java(release)) else { continue };
        let planted = ["-Dsmall.scenario=counter", "-Dsmall.greeting=200", "-Dsmall.prices=700"];
        let jar = java::small("plain", boot);
        let command = [&[&*java, LAZY][..], &planted, &["-jar", &jar]].concat();
        let report = folder.run(&["--first-request=/prices"], &command).exits(0).report();
        let request = &report["firstRequest"];
        assert_first(request, "priceList", "bean", 700);
        let pause = find(&request["culprits"], "label", "com.example.small.Scenario.pause");
        assert!((100..600).contains(&ms(&pause["selfNs"])), "{request}");
        assert!(request["loaded"].as_i64().unwrap() > 10);
        assert_eq!(report["totalNs"], report["instants"]["ownReadyNs"]);
        assert!(list(&report["steps"]).iter().all(|it| it["label"] != "priceList"));
        assert_eq!(folder.json("show").report()["firstRequest"], *request);
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_bare_path_goes_to_springs_own_port() {
    let jar = java::small("web", "3.5.16");
    let ports = ["--management.server.port=0", "--management.server.address=127.0.0.1"];
    let folder = Folder::quick();
    let files =
        format!("--spring.web.resources.static-locations=file:{}", folder.path("").display());
    let command = [&["java", "-jar", &jar][..], &ports, &[&files]];
    let report = folder
        .write("a.txt", "a")
        .run(&["--first-request=/a.txt"], &command.concat())
        .exits(0)
        .report();
    assert_eq!(report["firstRequest"]["status"], 200, "{}", report["firstRequest"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_tune_shows_the_price_of_lazy_beans() {
    let command =
        ["java", "-Dsmall.scenario=counter", "-Dsmall.prices=3000", "-jar", &java::plain()];
    let flags = ["--only=lazy-beans", "--first-request=/prices"];
    let tuned = tune(&Folder::quick(), &flags, &command).exits(0).valid("tune");
    let request = &trial(&tuned, "lazy-beans")["firstRequest"];
    assert!(ms(&request["firstNs"]) >= 3000 && ms(&request["withoutNs"]) < 2000, "{request}");
}
