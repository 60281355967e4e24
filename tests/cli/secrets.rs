//! No planted secret is in any output or file.

use coldstart::analysis::regression::summarize::summarize;
use coldstart::baseline::{self, Update};
use proptest::prelude::*;
use serde_json::json;

use crate::properties::seeded;
use crate::support::{BASELINE, Folder, Ran, assert_contains, in_project};

const REPORTS: &str = "-o out/r.txt -o out/r.json -o out/r.md -o out/r.html";
const EXPORTS: &str = "-o out/r.perfetto.json -o out/r.speedscope.json -o out/r.otlp.json \
                       -o out/r.folded -o out/r.csv";

/// What was printed, and each file in `out`.
fn all_written(folder: &Folder, ran: &Ran) -> String {
    let files = std::fs::read_dir(folder.path("out")).unwrap();
    let files = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    files.chain([ran.stdout.clone(), ran.stderr.clone()]).collect()
}

#[track_caller]
fn assert_lacks(text: &str, secret: &str) {
    let leak = text.lines().find(|line| line.contains(secret));
    assert_eq!(leak, None, "{secret}");
}

fn with_the_faults() -> Folder {
    let folder = Folder::new();
    for name in ["made-up.env", "repeats-secrets.sh"] {
        let fixture = in_project(&format!("tests/fixtures/faults/{name}"));
        folder.write(name, std::fs::read(fixture).unwrap());
    }
    std::fs::create_dir(folder.path("out")).unwrap();
    folder
}

#[test]
fn a_program_that_repeats_its_secrets_leaks_none() {
    let folder = with_the_faults();
    let flags = format!("--env-file made-up.env --show-output --save out/saved.json {REPORTS}");
    let ran = folder.sh(&format!("coldstart run {flags} -- sh repeats-secrets.sh")).exits(3);
    let all = all_written(&folder, &ran);
    assert_lacks(&all, "MADEUP");
    assert_contains(&all, &["paid with ******", "login failed for ******", "User:a"]);
}

#[test]
fn nor_does_a_hook() {
    for hook in ["setup", "prepare"] {
        let folder = with_the_faults();
        let settings = format!(
            r#"env-file = "made-up.env"
               {hook} = "echo MADEUP12; COLDSTART_EVENTS=/dev/null sh repeats-secrets.sh"
               [targets.a]
               command = ["true", "--token", "MADEUP12"]
               [targets.b]
               command = ["true"]"#
        );
        folder.write("coldstart.toml", settings);
        let start = "@coldstart/1 1 7 1 process 0\n@coldstart/1 9000000 7 1 ready\n";
        let record = "for it in a b; do coldstart baseline --target $it start; done";
        folder.write("start", start).sh(record).exits(0);
        let ran = folder.sh(&format!("coldstart check {REPORTS} -o out/r.xml")).exits(2);
        assert_lacks(&all_written(&folder, &ran), "MADEUP");
        assert_contains(&folder.read("out/r.xml"), &["login failed for ******"]);
    }
}

#[test]
fn a_recording_that_holds_a_secret_is_masked_as_it_is_read() {
    let folder = Folder::new();
    folder.run_script(&[], "echo planted; exit 1").exits(3);
    let saved = folder.read("coldstart.json").replace("planted", "{Password:MADEUP}");
    assert_lacks(&folder.show(saved).prints(&["{Password:******}"]).stdout, "MADEUP");
}

#[test]
fn the_value_of_any_header_is_a_secret() {
    let folder = Folder::new();
    let headers = ["--request-header", "X-Team: MADEUP12", "--request-header=X-Id: v=MADEUP34"];
    let ran = folder.run_script(&headers, "echo MADEUP12 MADEUP34; exit 1").exits(3);
    assert_lacks(&(ran.stdout + &folder.read("coldstart.json")), "MADEUP");
    let ran = folder.run(&["--request-header", "X-Team MADEUP12"], &["true"]).exits(2);
    assert_lacks(&ran.says(&["NAME: VALUE"]).stderr, "MADEUP");
}

/// The event lines of a JVM with these flags.
fn jvm_with(flags: &[&str]) -> String {
    let facts = flags.iter().map(|flag| format!("fact jvm.flag {flag}"));
    let events = ["process 0", "fact jvm.startAt 0"].map(str::to_owned).into_iter().chain(facts);
    let lines = String::from_iter(events.map(|event| format!("@coldstart/1 1 7 1 {event}\n")));
    lines + "@coldstart/1 9000000 7 1 ready\n"
}

#[test]
fn an_old_baseline_is_like_the_same_start_and_loses_its_values_when_it_is_rewritten() {
    let flags = [
        "-Xmx1g",
        "-Dspring.main.lazy-initialization=true",
        "-Dquarkus.profile=eu",
        "-Dlogin=MADEUP1",
        "-XX:OnError=tell MADEUP2",
        "-Dtoken.enabled=true",
        "-javaagent:x.jar=MADEUP3",
    ];
    let folder = Folder::new();
    folder.write("same", jvm_with(&flags)).json("baseline same").exits(0);
    assert_lacks(&folder.read(BASELINE), "MADEUP");
    let mut old = folder.baseline();
    let environment = &mut old["reference"]["environment"];
    environment["jvmFlags"] = json!([&flags[..5], &["-Dtoken.enabled=******"]].concat());
    (environment["agents"], environment["later"]) = (json!(flags[6..]), json!("stays"));
    old["reference"]["steps"]["call ghp_MADEUP4"] = json!({"selfNs": 0, "kind": "span"});
    old["trendHistory"][0]["note"] = json!("with --db-pw=MADEUP5");
    old["trendHistory"][0]["topSelfMs"]["call ghp_MADEUP4"] = json!(1);

    let other = jvm_with(&[&flags[..], &["-Dnew=MADEUP6"]].concat());
    folder.write(
        "other",
        other.replace("1g", "2g").replace("=eu", "=us").replace("n=true", "n=false"),
    );
    for rewrite in
        ["baseline --history-only same", "baseline same", "baseline --import old --baseline new"]
    {
        folder.write(BASELINE, old.to_string()).write("old", old.to_string());
        assert_eq!(folder.json("check same").exits(0).changes("check")["environment"], json!([]));
        folder.json(rewrite).exits(0);
        let written = folder.read(if rewrite.ends_with("new") { "new" } else { BASELINE });
        assert_lacks(&written, "MADEUP");
        assert_eq!(written.contains("stays"), rewrite.contains("--history-only"));
    }
    let ran = folder.json("check other").exits(0);
    let after = "-Xmx2g -Dspring.main.lazy-initialization=false -Dquarkus.profile=us -Dnew=******";
    assert_eq!(ran.changes("check")["environment"][0]["after"], after);
    assert_lacks(&ran.stdout, "MADEUP");
}

#[test]
fn a_sign_of_ready_is_the_same_whatever_was_masked_of_it() {
    let (folder, start) =
        (Folder::new(), "--runs=1 --ready-log auth=none -- sh -c 'echo auth=none; exec sleep 60'");
    folder.sh(&format!("coldstart baseline {start}")).exits(0);
    assert_contains(&folder.read(BASELINE), &["auth=none"]);
    folder.write(BASELINE, folder.read(BASELINE).replace("auth=none", "auth=******"));
    folder.sh(&format!("coldstart check --max-blocked 1m {start}")).exits(0);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_value_of_any_property_is_in_a_baseline(
        key in prop_oneof![
            "-D[a-zA-Z][a-zA-Z0-9._-]{0,20}",
            "-D(spring.profiles.active|quarkus.profile|spring.aot.enabled|file.encoding|server.port)",
            "-javaagent:/opt/a.jar|-agentlib:a|-agentpath:a.so|-Xlog:gc:file",
        ],
        secret in "[A-Z][0-9][a-zA-Z0-9]{4,30}|[0-9]{9}|[q-z]{9}",
        form in "%|true,%|% %|https://host/%|/%/%|a=%|%=a|\\{\"a\": \"%\"\\}",
    ) {
        // A profile's name is needed, and is a word.
        prop_assume!(!(key.contains("profile") && secret.starts_with(char::is_lowercase)));
        let events = jvm_with(&[&format!("{key}={}", form.replace('%', &secret))]);
        let summary = summarize(&coldstart::read::recording(events.as_bytes()).unwrap());
        let folder = Folder::new();
        let update = Update { reference: Some(summary), ..Update::default() };
        baseline::write(&folder.path(BASELINE), update).unwrap();
        let written = folder.read(BASELINE);
        prop_assert!(written.contains("=******") && !written.contains(&secret), "{written}");
    }
}

/// Ways to hand the secret `%` to a program, which then repeats it bare.
const VARIABLES: [&str; 13] = [
    "A_PASSWORD=%",
    "B_SECRET_KEY=/%",
    "C_SECRET=\"one\n%\nthree\"",
    "D_URL=amqp://me:other@a,amqp://me:%@b",
    "E_OPTS=-Xmx1g -Ddb.password=% -Da=b",
    r#"F_JSON={"db":{"user":"me","password":"%"}}"#,
    "G_DSN=me:%@tcp(db:3306)/x",
    "H_REMOTE=https://%@host/r.git",
    "I_AUTHORIZATION=Custom %",
    "DBPASS=%",
    "DB_PW=%",
    "GH_PAT=%",
    "OTEL_EXPORTER_OTLP_TRACES_HEADERS=x-team=%,x-set=a",
];
const WORDS: [&[&str]; 11] = [
    &["--bearer", "%"],
    &["-p%"],
    &["--db-pw=%"],
    &["-H", "Cookie: theme=dark; sid=%"],
    &["mysql", "-p%"],
    &["--token", "%"],
    &["-Dapi.key=%"],
    &["-u", "me:%"],
    &["-H", "Authorization: Custom %"],
    &["-c", "exec app --password '%' --port 80"],
    &["-c", "curl -u me:% host; app --pass %"],
];

/// Ways to print a secret that coldstart has not seen before.
const PRINTED: [&str; 11] = [
    "Cookie: sid=%",
    "ghp_%",
    "sk_live_%",
    "{'password': '%'}",
    "&{User:me Password:%}",
    "map[Authorization:[Custom %]]",
    "Proxy-Authorization: Custom %",
    "https://%@host",
    "me:%@tcp(db)/x",
    "curl --user me:% host",
    r#"{"apiKey": "%"}"#,
];

/// Every event with text. `_` is the text as one word.
const EVENTS: [&str; 14] = [
    "thread %",
    "mark %",
    "begin 1 %",
    "tag 1 note %",
    "tag 1 _ value",
    "end 1",
    "fact profile %",
    "fact jvm.flag -Dnote=%",
    "fact module %",
    "fact probe.error %",
    "bean _ type=_ alias=_",
    "edge _ other point=_",
    "condition _ matched %",
    "wait deadlocked _ _ _",
];

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(4) })]

    #[test]
    fn no_planted_secret_is_in_any_output_or_file(
        secrets in prop::collection::vec("[A-Z][0-9][a-zA-Z0-9]{8}[-+._a-z]{0,3}[a-z]", 35),
        around in "[a-z]{1,6} ",
        is_ready in any::<bool>(),
    ) {
        let mut unused = secrets.iter();
        let mut plant = |forms: &[&str]| -> Vec<String> {
            let secret = unused.next().unwrap();
            forms.iter().map(|form| form.replace('%', secret)).collect()
        };
        let variables = VARIABLES.map(|form| plant(&[form])).concat();
        let words = WORDS.map(&mut plant).concat();
        let mut texts = PRINTED.map(|form| plant(&[form])).concat();
        let given = &secrets[..VARIABLES.len() + WORDS.len()];
        texts.extend(given.iter().map(|secret| format!("{around}/{secret}")));

        let (mut events, all_texts) = (String::new(), texts.join(" and "));
        let mut say = |event: &str, text: &str| {
            let event = event.replace('_', "\0").replace('%', text);
            let event = event.replace('\0', &text.replace(' ', r"\s"));
            events += &format!("@coldstart/1 1 7 1 {event}\n");
        };
        texts.iter().for_each(|text| EVENTS.iter().for_each(|event| say(event, text)));
        let last = if is_ready { "ready %" } else { "failed %" };
        for event in ["fact wiring", "stack %", last, "done"] {
            say(event, &all_texts);
        }

        let folder = Folder::new();
        folder.write("a.env", variables.join("\n")).write("events", events);
        folder.write("texts", texts.join("\n") + "\n").write("out/nothing", "");
        let flags = format!("run --env-file a.env --show-output --save out/s {REPORTS} {EXPORTS}");
        let script = r#"cat texts; cat events >> "$COLDSTART_EVENTS""#;
        let arguments = flags.split(' ').chain(["--setup=cat texts", "--", "sh", "-c", script]);
        let arguments: Vec<_> = arguments.chain(words.iter().map(String::as_str)).collect();
        let ran = folder.coldstart(&arguments).exits(if is_ready { 0 } else { 3 });
        let all = all_written(&folder, &ran);
        secrets.iter().for_each(|secret| assert_lacks(&all, &secret[..10]));
        assert_contains(&folder.read("out/s"), &["me:******@tcp(db)/x", &around]);
    }
}
