//! What `tune` gains, timed from outside, and how long it takes.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::measure::{
    COLDSTART, chosen, found_by, from_maven, in_project, java, json_of, median, rounds, texts, time,
};

const S3MOCK: &str = "com.adobe.testing:s3mock:4.11.0:jar:exec";

struct Service {
    name: &'static str,
    /// What follows `java`, with `PORT` in it.
    words: Vec<String>,
    /// Arguments of curl, each ending in a path.
    requests: &'static [&'static str],
}

fn orders() -> String {
    in_project("examples/orders/target/orders.jar").display().to_string()
}

fn services() -> [Service; 2] {
    let jar = from_maven(S3MOCK);
    let words = |flags: &str, jar: String| {
        flags.split(' ').map(str::to_owned).chain(["-jar".to_owned(), jar]).collect()
    };
    [
        Service {
            name: "orders",
            words: words(
                "-Dorders.tariff-delay=0 -Dorders.backlog-delay=0 -Dserver.port=PORT",
                orders(),
            ),
            requests: &[
                "/actuator/health",
                "/orders",
                "/orders/north-depot",
                "/turnover/SE",
                "-XPOST /orders",
                "/none",
            ],
        },
        Service {
            name: "S3Mock",
            words: words(
                "-Dserver.address=127.0.0.1 -Dserver.port=0 -Dcom.adobe.testing.s3mock.httpPort=PORT",
                jar.display().to_string(),
            ),
            requests: &[
                "/favicon.ico",
                "-XPUT /shop",
                "-XPUT -HContent-Type:text/plain -dtext /shop/a",
                "/shop/a",
                "/shop/b",
                "/shop?location",
                "-XDELETE /shop",
            ],
        },
    ]
}

fn tune(flags: &[&str], out: &Path, command: &[String]) -> Value {
    let (out, began) = (format!("--out={}", out.display()), Instant::now());
    let command = Vec::from_iter(command.iter().map(String::as_str));
    let tuned = json_of(&[&["tune", &out], flags, &["--"], &command].concat());
    let minutes = began.elapsed().as_secs_f64() / 60.0;
    println!("  {} starts in {minutes:.1} min, as given {} ns", tuned["starts"], tuned["totalNs"]);
    for it in tuned["trials"].as_array().unwrap() {
        let [name, verdict, ratio, pairs, remark] =
            ["remedy", "verdict", "ratio", "pairs", "remark"].map(|key| &it[key]);
        println!(
            "  {name}: {verdict} {:.2} in {pairs} pairs; {remark}",
            ratio.as_f64().unwrap_or(f64::NAN)
        );
    }
    println!("  best: {:?} {}", texts(&tuned["best"]["remedies"]), tuned["best"]["ratio"]);
    tuned
}

/// The seconds until the line's program has logged that it started, and its answers if they are asked for.
fn start(line: &str, port: u16, requests: &[&str]) -> (f64, Vec<String>) {
    let (mut shell, began) = (Command::new("sh"), Instant::now());
    let mut child = shell
        .args(["-c", &format!("exec {line}")])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line.contains("Application in ")).expect("it starts");
    let seconds = began.elapsed().as_secs_f64();
    let moments = regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.+Z]+").unwrap();
    let ask = |request: &&str| {
        let (flags, path) = request.split_at(request.rfind(' ').map_or(0, |at| at + 1));
        let mut curl = Command::new("curl");
        curl.args(["-sS", "-w", " %{http_code} %{content_type}"]).args(flags.split_whitespace());
        let output = curl.arg(format!("http://127.0.0.1:{port}{path}")).output().unwrap();
        assert!(output.status.success(), "{request}");
        moments.replace_all(&String::from_utf8_lossy(&output.stdout), "TIME").into_owned()
    };
    let answers = requests.iter().map(ask).collect();
    child.kill().unwrap();
    child.wait().unwrap();
    (seconds, answers)
}

pub fn run() {
    for (service, release) in services().iter().flat_map(|it| [25, 21, 17].map(|jdk| (it, jdk))) {
        if !chosen(&format!("{} {release}", service.name)) {
            continue;
        }
        println!("{}, JDK {release}", service.name);
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let words = service.words.iter().map(|word| word.replace("PORT", &port.to_string()));
        let given = Vec::from_iter([java(release)].into_iter().chain(words));
        let (folder, archive) =
            (tempfile::tempdir().unwrap(), if release < 25 { "cds" } else { "aot-cache" });
        let only = format!("--only={archive},spring-aot,c1-only");
        let tuned = tune(&[&only, "--allow=spring-aot,c1-only"], folder.path(), &given);

        // That flag shapes nothing that tune makes.
        let best = tuned["best"]["line"].as_str().unwrap();
        let plain = shlex::try_join(given.iter().map(String::as_str)).unwrap();
        let lines = [&plain, &best.replace(" -XX:TieredStopAtLevel=1", ""), best];
        let answers = lines.map(|line| start(line, port, service.requests).1);
        assert!(answers[0] == answers[1] && answers[0] == answers[2], "{answers:#?}");
        let times =
            Vec::from_iter((0..rounds(5)).map(|_| lines.map(|line| start(line, port, &[]).0)));
        let [without, with] = [1, 2].map(|at| median(times.iter().map(|it| it[at] / it[0])));
        let seconds = median(times.iter().map(|it| it[0]));
        println!(
            "  from outside: {seconds:.2} s; {without:.3} of it without c1-only, {with:.3} with it"
        );
        println!("  the same answers: {:.90?}", answers[0]);
    }
}

pub fn default() {
    let folder = tempfile::tempdir().unwrap();
    tune(&[], folder.path(), &[java(25), "-jar".to_owned(), orders()]);
}

/// Quarkus has a class loader of its own, and Micronaut's service is a plain jar.
pub fn beside_spring() {
    for [name, jar, port] in crate::frameworks::SERVICES {
        let project = in_project("bench").join(name);
        time(Command::new("mvn").args(["--batch-mode", "package"]).current_dir(&project));
        let jar = project.join("target").join(jar).display().to_string();
        println!("{name}");
        let (flags, folder) =
            (["--ready-listen", "--only=cds,aot-cache"], tempfile::tempdir().unwrap());
        tune(&flags, folder.path(), &[java(25), port.to_owned(), "-jar".to_owned(), jar]);
    }
}

/// `rewriting.py` has the programs in Python and Node.
pub fn rewriting() {
    let mut command = Command::new("python3");
    command.arg("-B").arg(in_project("bench/rewriting.py")).arg(COLDSTART);
    command.arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("rewriting"));
    command.arg(found_by("scripts/runtime", &["node", "24"]));
    assert!(command.status().unwrap().success(), "{command:?} failed");
}
