//! `size`

use serde_json::{Value, json};

use crate::support::report::{list, ms};
use crate::support::{Folder, Ran, finish, in_project};

const DEPLOYMENT: &str = "
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      containers:
        - name: proxy
          image: proxy
        - name: app
          resources: {limits: {cpu: 0.3}}
          readinessProbe: &health
            httpGet: {path: /health, port: http}
            periodSeconds: 1
          livenessProbe:
            <<: *health
            failureThreshold: 2
";

fn size(folder: &Folder, flags: &str, command: &[&str]) -> Ran {
    let flags = Vec::from_iter(flags.split(' '));
    folder.coldstart(&[&["size", "--runs=1", "--warmup=0"], &flags[..], &["--"], command].concat())
}

fn column(sized: &Value, key: &str) -> Value {
    list(&sized["limits"]).iter().map(|it| it[key].clone()).collect()
}

#[test]
#[ignore = "needs a planted wait"]
fn a_limit_that_times_out_is_a_row_and_the_rest_give_the_settings() {
    let program = "import socket, time\nwhile time.process_time() < 1: pass\ntime.sleep(0.5)\n\
                   server = socket.create_server(('127.0.0.1', 0))\nprint(server.getsockname()[1], file=open('port', 'w'), flush=True)\ntime.sleep(600)";
    let flags = "--limits=1,50m,200m --ready-listen --timeout=12s --budget=5s --cpus=200m --margin=50% \
                 --probe=periodSeconds=1,failureThreshold=5 --throttle=pause -o size.json -o -";
    let folder = Folder::new();
    size(&folder, flags, &["python3", "-c", program]).exits(0).prints(&[
        "1 is the smallest limit that meets the budget",
        "The pod would be killed at 50m, 200m",
        "timed out at 12.00 s",
        "stays with any CPU: it waits for",
        "a margin of 50%",
        "A start-up CPU boost to 1 (+400%)",
    ]);
    let sized = crate::support::report::validated(&folder.read("size.json"), "size");
    assert_eq!(column(&sized, "cpus"), json!([0.05, 0.2, 1.0]));
    assert_eq!(column(&sized, "meetsBudget"), json!([false, false, true]));
    assert_eq!(
        (&sized["limits"][0]["totalNs"], &sized["killedAtCpus"]),
        (&Value::Null, &json!(0.2))
    );
    assert!((1400..2200).contains(&ms(&sized["floor"]["totalNs"])), "{}", sized["floor"]);
    assert!((400..900).contains(&ms(&sized["floor"]["blockedNs"])), "{}", sized["floor"]);

    let probe = &sized["startupProbe"];
    let waits = (probe["failureThreshold"].as_i64().unwrap() - 1)
        * probe["periodSeconds"].as_i64().unwrap();
    assert!(
        (0..1002).contains(&(waits * 1000 - ms(&sized["limits"][1]["totalNs"]) * 3 / 2)),
        "{probe}"
    );
    assert!(probe["tcpSocket"]["port"].as_u64().is_some_and(|port| port != 8080));
    assert_eq!(sized["resources"]["limits"], json!({"cpu": "200m"}));
}

#[test]
fn a_manifest_gives_the_probe_the_handler_and_the_limit() {
    let folder = Folder::new();
    folder
        .write("a.yaml", DEPLOYMENT)
        .write("b.yaml", format!("\u{feff}{}", DEPLOYMENT.replace('\n', "\r\n")));
    for file in ["a.yaml", "b.yaml"] {
        let flags = format!("--format=json --limits=1 --manifest={file} --container=app");
        let sized = size(&folder, &flags, &["true"]).exits(0).valid("size");
        assert_eq!(
            sized["presentProbe"],
            json!({"initialDelaySeconds": 0, "periodSeconds": 1, "failureThreshold": 2})
        );
        assert_eq!((column(&sized, "cpus"), &sized["cpus"]), (json!([0.3, 1.0]), &json!(0.3)));
        assert_eq!(sized["startupProbe"]["httpGet"], json!({"path": "/health", "port": "http"}));
    }
    size(&folder, "--limits=1 --manifest=a.yaml --container=shop/proxy", &["true"])
        .exits(0)
        .prints(&["so no start is killed", "No port was seen"]);
}

#[test]
fn a_manifest_in_json_may_escape_an_emoji() {
    let folder = Folder::new();
    let container =
        r#"{"name": "app", "args": ["\ud83d\ude80"], "startupProbe": {"periodSeconds": 7}}"#;
    folder.write(
        "pod.json",
        format!(r#"{{"kind": "Pod", "spec": {{"containers": [{container}]}}}}"#),
    );
    let sized = size(&folder, "--format=json --limits=1 --manifest=pod.json", &["true"]);
    assert_eq!(sized.exits(0).valid("size")["presentProbe"]["periodSeconds"], 7);
}

#[test]
fn what_cannot_be_sized_is_said_before_any_start() {
    let folder = Folder::new();
    folder.write("a.yaml", DEPLOYMENT).write("values.yaml", "replicas: 2");
    folder
        .write("chart.yaml", DEPLOYMENT.replace("Threshold: 2", "Threshold: {{ .Values.tries }}"));
    for (flags, cause) in [
        ("--manifest=a.yaml", "--container: shop/proxy, shop/app"),
        ("--manifest=a.yaml --container=db", "it has no container db"),
        ("--manifest=values.yaml", "it has no containers"),
        ("--manifest=chart.yaml --container=app", "helm template"),
        ("--manifest=a.yaml -o a.yaml --format=text", "would replace"),
        ("--probe=period=3", "periodSeconds"),
        ("--limits=1,9999", "the limit 9999: this machine has only"),
    ] {
        size(&folder, flags, &["touch", "started"]).exits(2).says(&[cause]);
    }
    assert!(!folder.has("started"));
}

#[test]
fn the_exit_code_tells_a_failure_from_a_missed_budget() {
    let folder = Folder::new();
    size(&folder, "--limits=1 --budget=1ms", &["sleep", "0.05"])
        .exits(1)
        .prints(&["None of these limits"]);
    size(&folder, "--limits=500m,1 --timeout=50ms", &["sleep", "600"])
        .exits(3)
        .prints(&["Not ready at any"]);
    size(&folder, "--limits=500m,1", &["sh", "-c", "echo no database; exit 1"])
        .exits(3)
        .prints(&["no database"]);
}

#[test]
#[ignore = "needs Kubernetes' schema"]
fn the_yaml_is_valid_by_kubernetes_own_schema() {
    let (folder, server) = (
        Folder::new(),
        "import http.server as h, sys\nh.HTTPServer(('127.0.0.1', int(sys.argv[1])), h.SimpleHTTPRequestHandler).serve_forever()",
    );
    let port = crate::support::server::free_port();
    let validate = |fields: &str| {
        let fields = String::from_iter(fields.lines().map(|line| format!("      {line}\n")));
        let pod =
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n    - name: a\n";
        let mut validator = folder
            .write("pod.yaml", format!("{pod}{fields}"))
            .program(&in_project("target/tools/python/bin/kubernetes-validate"));
        finish(validator.args(["--strict", "pod.yaml"]).spawn().expect("`make test` installs it"))
            .code
    };
    for flags in [
        format!("--limits=1 --ready-http=http://127.0.0.1:{port}/?a=b"),
        "--limits=900m --ready-listen".to_owned(),
    ] {
        let sized =
            size(&folder, &format!("--format=json {flags}"), &["python3", "-c", server, &port])
                .exits(0)
                .valid("size");
        let yaml = sized["yaml"].as_str().unwrap();
        assert!(yaml.contains(&format!("port: {port}")) && yaml.contains("memory: "), "{yaml}");
        assert_eq!(validate(yaml), 0, "{yaml}");
        assert_ne!(validate(&yaml.replace("failureThreshold", "failures")), 0);
    }
}
