//! What a collector gets from `--otlp-endpoint`, and what comes of its answers.

use std::collections::HashSet;
use std::io::{BufRead, BufReader};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;

use crate::support::server::serve;
use crate::support::{Folder, Owned, Ran, dump};

fn send(folder: &Folder, url: &str) -> Ran {
    folder.coldstart(&["show", "input", "--otlp-endpoint", url])
}

fn with_input(variables: &[(&str, &str)]) -> Folder {
    let folder = variables.iter().fold(Folder::new(), |folder, (option, value)| {
        folder.with(&format!("OTEL_EXPORTER_OTLP_{option}"), value)
    });
    folder.write("input", dump::worked());
    folder
}

#[test]
#[ignore = "needs many seconds"]
fn a_trace_past_20_mib_goes_in_several_requests_with_each_span_once() {
    let names: Vec<_> = (0..12_000).map(|number| format!("{}{number}", "ab".repeat(400))).collect();
    let beans: Vec<_> = names.iter().map(|name| (name.as_str(), 1)).collect();
    let (folder, server) = (with_input(&[("TIMEOUT", "120000")]), serve("200 OK", "{}"));
    send(folder.write("input", dump::of_beans(&beans)), &server.url).exits(0).says(&["1 trace"]);

    let (mut bytes, mut spans) = (0, Vec::new());
    for request in server.requests.try_iter() {
        let body = &request[request.find('{').unwrap()..];
        assert!(body.len() <= 4 << 20);
        bytes += body.len();
        let mut request: ExportTraceServiceRequest = serde_json::from_str(body).unwrap();
        assert!(request.resource_spans[0].resource.is_some());
        spans.append(&mut request.resource_spans[0].scope_spans[0].spans);
    }
    assert!(bytes > 20 << 20, "{bytes}");
    assert_eq!(spans.iter().filter(|span| span.name.starts_with("abab")).count(), names.len());
    assert_eq!(HashSet::<_>::from_iter(spans.iter().map(|span| &span.span_id)).len(), spans.len());
    assert!(spans.iter().all(|span| span.trace_id == spans[0].trace_id));
}

#[test]
fn each_answer_has_its_result_and_shows_the_collectors_message() {
    let partial = |rejected: &str| {
        format!(
            r#"{{"partialSuccess": {{"rejectedSpans": {rejected}, "errorMessage": "too old"}}}}"#
        )
    };
    for (status, body, code, said) in [
        ("200 OK", "", 0, "Sent 1 trace"),
        ("200 OK", r#"{"partialSuccess": {}}"#, 0, "Sent 1 trace"),
        ("200 OK", &partial("0"), 0, "took every span, and warns: too old"),
        ("200 OK", &partial("\"2\""), 0, "rejected 2 spans: too old"),
        ("200 OK", &partial("9999"), 2, "rejected every span: too old"),
        ("200 OK", "\n<!doctype html><title>Log in</title>", 2, "with a web page"),
        ("200 OK\r\nContent-Type: text/html; charset=utf-8", "Log in", 2, "with a web page"),
        ("400 Bad", r#"{"code": 3, "message": "no tenant"}"#, 2, "400 Bad Request: no tenant"),
        ("503 Busy\r\nRetry-After: 3600", r#"{"message": "queue is full"}"#, 2, ": queue is full"),
        ("401 No", "unknown-zebra is unknown\n", 2, "401 Unauthorized: ****** is unknown"),
    ] {
        let (folder, server) =
            (with_input(&[("HEADERS", "api-key=unknown-zebra")]), serve(status, body));
        let ran = send(&folder, &server.url).exits(code).says(&[said]);
        assert_eq!(ran.stderr.contains("Sent"), code == 0, "{body}");
        assert_eq!(server.requests.try_iter().count(), 1, "{body}");
    }
}

/// It asks for the client's certificate, and prints the encoding and the first key of each request.
const SECURE_COLLECTOR: &str = r#"
import gzip, http.server, json, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        encoding = self.headers["Content-Encoding"]
        print(encoding, *json.loads(gzip.decompress(body) if encoding else body), flush=True)
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem", "server.key")
context.load_verify_locations("ca.pem")
context.verify_mode = ssl.CERT_REQUIRED
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_address[1], flush=True)
server.serve_forever()
"#;

#[test]
fn the_variables_give_an_authority_a_client_certificate_and_compression() {
    let files = Folder::new();
    let script = "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -keyout ca.key -out ca.pem -subj /CN=authority
        for name in server client; do
          $new -keyout $name.key -out $name.pem -subj /CN=$name -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        done";
    files.write("collector.py", SECURE_COLLECTOR).sh(script).exits(0);
    let mut server = Owned(files.shell("exec python3 collector.py").spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let url = format!("https://127.0.0.1:{}", lines.next().unwrap());
    let send_with = |[authority, certificate, key]: [&str; 3], compression| {
        let path = |name: &str| match name {
            "" => String::new(),
            name => files.path(name).display().to_string(),
        };
        let folder = with_input(&[
            ("CERTIFICATE", &path(authority)),
            ("CLIENT_CERTIFICATE", &path(certificate)),
            ("TRACES_CLIENT_KEY", &path(key)),
            ("COMPRESSION", compression),
        ]);
        send(&folder, &url)
    };

    let good = ["ca.pem", "client.pem", "client.key"];
    send_with(good, "gzip").exits(0);
    assert_eq!(lines.next().unwrap(), "gzip resourceSpans");
    send_with(good, "zstd").exits(0).says(&["neither gzip nor none"]);
    assert_eq!(lines.next().unwrap(), "None resourceSpans");
    for (files, said) in [
        (["", "client.pem", "client.key"], "certificate"),
        (["absent.pem", "", ""], "OTEL_EXPORTER_OTLP_CERTIFICATE names"),
        (["ca.key", "", ""], "holds no certificate"),
        (["ca.pem", "client.pem", ""], "set both"),
        (["ca.pem", "client.pem", "client.pem"], "holds no unencrypted key"),
        (["ca.pem", "client.pem", "server.key"], "cannot sign"),
    ] {
        send_with(files, "none").exits(2).says(&[said]);
    }
}
