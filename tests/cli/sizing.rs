//! `size`

use serde_json::{Value, json};

use crate::support::fake::{End, Fake, taking};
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

/// It computes for a second, and waits for half of one.
fn computing() -> Fake {
    Fake::new(|launch, _| taking(500 + (1000.0 / launch.settings.cpus.unwrap().as_f64()) as i64))
}

fn limits_started(fake: &Fake) -> String {
    fake.started(|launch| launch.settings.cpus.unwrap().to_string()).join(" ")
}

#[test]
fn a_limit_that_times_out_is_a_row_and_the_rest_give_the_settings() {
    let arguments = "--limits=1,50m,200m --timeout=12s --budget=5s --cpus=200m --margin=50% \
                     --probe=periodSeconds=1,failureThreshold=5 app";
    let fake = computing();
    let ran = fake.coldstart(&format!("size {arguments}")).exits(0).prints(&[
        "1 is the smallest limit that meets the budget",
        "The pod would be killed at 50m, 200m",
        "timed out at 12.0 s",
        "a margin of 50%",
        "A start-up CPU boost to 1 (+400%)",
    ]);
    ran.says(&["warm-up at 1: 1.50 s", "run 1 of 3 at 50m: not ready after 12.0 s"]);
    assert_eq!(limits_started(&fake), "1 1 200m 50m 1 200m 1 200m");

    let sized = fake.coldstart(&format!("size --format=json {arguments}")).exits(0).valid("size");
    assert_eq!(column(&sized, "cpus"), json!([0.05, 0.2, 1.0]));
    assert_eq!(column(&sized, "runs"), json!([1, 3, 3]));
    assert_eq!(column(&sized, "meetsBudget"), json!([false, false, true]));
    assert_eq!(
        (&sized["limits"][0]["totalNs"], &sized["killedAtCpus"]),
        (&Value::Null, &json!(0.2))
    );
    // Its last try is 9 s after the first, which is the next second after 5.5 s and the margin.
    assert_eq!(
        sized["startupProbe"],
        json!({"tcpSocket": {"port": 8000}, "periodSeconds": 1, "timeoutSeconds": 1, "failureThreshold": 10})
    );
    assert_eq!(sized["resources"]["limits"], json!({"cpu": "200m"}));
}

#[test]
fn ctrl_c_keeps_the_limits_that_have_had_a_run() {
    let fake =
        Fake::new(|_, at| taking(100).and(if at == 3 { End::Interrupted } else { End::Ready }));
    let sized =
        fake.coldstart("size --format=json --limits=250m,500m,1 app").exits(130).valid("size");
    assert_eq!(column(&sized, "cpus"), json!([0.5, 1.0]));
}

#[test]
#[ignore = "needs a planted wait"]
fn a_real_limit_slows_what_computes_and_leaves_what_waits() {
    let program = "import socket, time\nwhile time.process_time() < 0.5: pass\ntime.sleep(0.5)\n\
                   server = socket.create_server(('127.0.0.1', 0))\ntime.sleep(600)";
    let (folder, flags) =
        (Folder::new(), "--limits=1,200m --ready-listen --throttle=pause -o size.json -o -");
    size(&folder, flags, &["python3", "-c", program])
        .exits(0)
        .prints(&["stays with any CPU: it waits for"]);
    let sized = crate::support::report::validated(&folder.read("size.json"), "size");
    assert!(ms(&sized["limits"][0]["totalNs"]) > 2000, "{}", sized["limits"]);
    assert!((900..1700).contains(&ms(&sized["floor"]["totalNs"])), "{}", sized["floor"]);
    assert!((400..900).contains(&ms(&sized["floor"]["blockedNs"])), "{}", sized["floor"]);
    assert!(sized["startupProbe"]["tcpSocket"]["port"].as_u64().is_some_and(|port| port != 8080));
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

/// The present probe's period, and the limit that the settings are for.
fn from_manifest(manifest: &str, flags: &str) -> Value {
    let folder = Folder::new();
    let file = folder.write("pod.yaml", manifest).path("pod.yaml");
    let arguments = format!("size --format=json --limits=1 --manifest={} {flags}", file.display());
    let sized = computing().coldstart(&arguments).exits(0).valid("size");
    json!([sized["presentProbe"]["periodSeconds"], sized["cpus"]])
}

#[test]
fn of_a_key_that_a_manifest_repeats_the_last_counts() {
    let manifest = "kind: Pod\nmetadata: {labels: {app: a, app: a}}\nspec:\n  containers:
    - startupProbe: {periodSeconds: 2}
      resources: {limits: {cpu: 200m, cpu: 400m}}
      startupProbe: {periodSeconds: 7}";
    assert_eq!(from_manifest(manifest, "app"), json!([7, 0.4]));
}

#[test]
fn a_native_sidecar_is_sized_when_it_is_named() {
    let manifest = "kind: Pod\nmetadata: {name: shop}\nspec:
  initContainers:
    - {name: migrate}
    - {name: proxy, restartPolicy: Always, startupProbe: {periodSeconds: 3}, resources: {limits: {cpu: 100m}}}
  containers:
    - {name: app, startupProbe: {periodSeconds: 7}}";
    assert_eq!(from_manifest(manifest, "--container=proxy app"), json!([3, 0.1]));
    for flags in ["app", "--container=shop app"] {
        assert_eq!(from_manifest(manifest, flags)[0], 7);
    }
    let folder = Folder::new();
    size(folder.write("pod.yaml", manifest), "--manifest=pod.yaml --container=migrate", &["true"])
        .exits(2)
        .says(&["--container: shop/app, shop/proxy."]);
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
    let fake = computing();
    fake.coldstart("size --limits=1 --budget=1s app").exits(1).prints(&["None of these limits"]);
    fake.coldstart("size --limits=500m,1 --timeout=1s app").exits(3).prints(&["Not ready at any"]);
    assert_eq!(limits_started(&fake), "1 500m");

    let fake = Fake::new(|_, _| taking(100).and(End::Crashes));
    fake.coldstart("size --limits=500m,1 app").exits(3).prints(&["no database"]);
    assert_eq!(limits_started(&fake), "1");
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
