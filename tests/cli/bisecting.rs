//! `bisect`, on histories of a script that tells its work. The tests of the search leave that to a fake launcher.

use coldstart::model::launch::Launch;
use serde_json::{Value, json};

use crate::support::fake::{End, Fake, Planned};
use crate::support::report::{list, texts, warnings};
use crate::support::{Folder, Ran, await_stderr, finish, signal, skip};

/// It allocates the megabytes that its files hold.
const APP: &str = r#"test -e broken && exit 1
bytes=$(cat *.mb lib/*.mb 2>/dev/null | awk '{ sum += $1 } END { print sum }')000000
printf '@coldstart/1 1 1 1 fact work.allocatedBytes %s\n@coldstart/1 1 1 1 ready\n' $bytes >> $COLDSTART_EVENTS
"#;

const BUILD: &str = "--build=git rev-parse HEAD >> $LOG && ! test -e unbuildable";

/// The same as a fake. Its steps take 20 ms, and the milliseconds more that the files with their names hold.
fn app(launch: &Launch) -> Planned {
    let folder = launch.settings.cwd.as_ref().unwrap();
    let sum = |ending: &str| -> i64 {
        let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files = files.filter(|file| file.to_str().unwrap().ends_with(ending));
        files
            .map(|file| std::fs::read_to_string(file).unwrap().trim().parse::<i64>().unwrap())
            .sum()
    };
    Planned {
        steps: ["cache", "pool"].map(|step| (step, 20 + sum(step))).into(),
        facts: vec![format!("work.allocatedBytes {}000000", sum(".mb"))],
        end: if folder.join("broken").exists() { End::Crashes } else { End::Ready },
        ..Planned::default()
    }
}

/// The repository is `repo`, and the program is in its folder `shop`.
struct History(Folder);

impl History {
    fn new() -> Self {
        let folder = Folder::new();
        let [log, tmp, settings] =
            ["log", "tmp", "gitconfig"].map(|it| folder.path(it).display().to_string());
        let folder =
            folder.with("LOG", &log).with("TMPDIR", &tmp).with("GIT_CONFIG_GLOBAL", &settings);
        folder.write(
            "gitconfig",
            "[user]\nname = a\nemail = a@example.com\n[init]\ndefaultBranch = main",
        );
        folder.write("repo/shop/app.sh", APP).write("repo/shop/base.mb", "100\n");
        folder
            .sh("mkdir tmp; cd repo; git init -q; git add .; git commit -qm first; git tag good")
            .exits(0);
        Self(folder)
    }

    /// In `shop`, where `c NAME` commits all and tags it, and `idle N` makes so many commits that change nothing.
    fn git(&self, script: &str) -> String {
        let helpers = "c() { git add -A; git commit -q --allow-empty -m \"$1\"; git tag $1; }
            idle() { for n in $(seq $1); do git commit -q --allow-empty -m idle-$RANDOM; done; }";
        self.0.sh(&format!("{helpers}\ncd repo/shop; {script}")).exits(0).stdout.trim().to_owned()
    }

    fn hash(&self, name: &str) -> String {
        self.git(&format!("git rev-parse {name}"))
    }

    fn bisect(&self, flags: &[&str]) -> Ran {
        let ran = self
            .0
            .coldstart_in("repo/shop", &[&["bisect"], flags, &["--", "sh", "app.sh"]].concat());
        assert_eq!(self.0.sh("ls tmp").stdout, "");
        ran
    }

    fn found(&self, flags: &[&str]) -> Value {
        self.bisect(&[&["good", "HEAD", "--format=json", BUILD], flags].concat())
            .exits(0)
            .valid("bisect")
    }

    fn on(&self, fake: &Fake, arguments: &str) -> Ran {
        let folder = self.0.path("repo/shop");
        fake.coldstart(&format!("bisect --cwd={} {arguments} -- app", folder.display()))
    }

    fn searched(&self, arguments: &str) -> Value {
        let fake = Fake::new(|launch, _| app(launch));
        self.on(&fake, &format!("--format=json {arguments}")).exits(0).valid("bisect")
    }

    fn state(&self) -> String {
        self.git("cd ..; find . -type f | sort | xargs sha1sum")
    }
}

#[test]
fn it_finds_more_work_in_few_starts_and_touches_nothing() {
    let history = History::new();
    history.git("idle 14; touch unbuildable; c a; idle 1; rm unbuildable; c b; idle 4; echo 3 > new.mb; c culprit; idle 10");
    history.git(
        "git -C .. bisect start; git -C .. bisect bad; echo 50 > unsaved.mb; echo 7 > base.mb; git add base.mb",
    );
    let before = history.state();
    let index = history.0.path("repo/.git/index").display().to_string();
    let history = History(history.0.with("GIT_INDEX_FILE", &index));
    let found = history.found(&["--prepare=touch prepared"]);
    assert_eq!(history.state(), before);

    assert_eq!(found["commit"], history.hash("culprit"), "{found}");
    assert_eq!(
        [&found["measure"], &found["culprits"][0]["share"]],
        [&json!("allocatedBytes"), &json!(1.0)]
    );
    assert!(
        found["starts"].as_u64().unwrap() <= 12 && !list(&found["skipped"]).is_empty(),
        "{found}"
    );
    assert_eq!(history.0.sh("sort log | uniq -d").stdout, "", "each is built once");
    history
        .bisect(&["good", "HEAD", "--format=markdown"])
        .exits(0)
        .prints(&[
            "added work to the start",
            "100 MB → 103 MB",
            "100% of the whole change",
            "culprit",
        ])
        .says(&["16 commits left, and about"]);
}

#[test]
fn skipped_commits_leave_a_range() {
    let history = History::new();
    history.git(
        "idle 3; c before; touch broken; c a; echo 9 > new.mb; c b; rm broken; c after; idle 3",
    );
    let found = history.searched("good HEAD");
    let commits = ["a", "b", "after"].map(|it| history.hash(it));
    assert_eq!(found["range"], json!({"good": history.hash("before"), "commits": commits}));
    assert_eq!((&found["commit"], &found["skipped"]), (&Value::Null, &json!(commits[..2])));
}

#[test]
fn two_regressions_are_found_and_a_creep_is_pinned_on_none() {
    let history = History::new();
    history.git("idle 3; echo 4 > a.mb; c small; idle 9; echo 6 > b.mb; c large; idle 5");
    let found = history.searched("good HEAD");
    assert_eq!(texts(&found["culprits"], "commit"), ["large", "small"].map(|it| history.hash(it)));
    assert_eq!([0, 1].map(|at| found["culprits"][at]["share"].as_f64().unwrap()), [0.6, 0.4]);

    let history = History::new();
    history.git("for n in $(seq 16); do echo 1 > $n.mb; c n$n; done");
    let found = history.searched("good HEAD");
    assert_eq!((&found["commit"], list(&found["range"]["commits"]).len()), (&Value::Null, 16));
}

#[test]
fn a_merge_is_followed_into_its_branch_unless_it_did_the_harm_itself() {
    let history = History::new();
    history.git(
        "git checkout -qb topic; idle 2; c side; echo 5 > a.mb; c culprit; idle 2; git checkout -q main; idle 3
         git merge -q --no-ff topic -m merge; git tag merge; idle 2; c calm
         git checkout -qb other; idle 2; git checkout -q main; git merge -q --no-ff --no-commit other; echo 9 > b.mb; c evil",
    );
    let found = history.searched("good HEAD");
    assert_eq!(texts(&found["culprits"], "commit"), ["evil", "culprit"].map(|it| history.hash(it)));
    assert_eq!(found["culprits"][1]["merge"], history.hash("merge"));
    let from_the_side = history.searched("side calm");
    assert_eq!(from_the_side["commit"], history.hash("culprit"));
}

#[test]
fn submodules_are_checked_out_at_each_commit() {
    let history = History::new();
    history.git(
        "git init -q ../../lib; (cd ../../lib; echo 1 > a.mb; c one; echo 9 > a.mb; c two)
         git -C .. -c protocol.file.allow=always submodule -q add ../lib shop/lib; git -C lib checkout -q one; c added; idle 2
         git -C lib checkout -q two; c bumped; idle 2; rm -rf ../../lib",
    );
    let before = history.state();
    assert_eq!(history.found(&[])["commit"], history.hash("bumped"));
    assert_eq!(history.state(), before);
}

#[test]
fn a_shallow_clone_serves_as_far_as_it_goes() {
    let history = History::new();
    history.git("idle 3; c recent; idle 2; echo 9 > a.mb; c culprit; idle 2");
    history.0.sh("mv repo whole; git clone -q --depth 7 file://$PWD/whole repo").exits(0);
    let found = history.bisect(&["recent", "HEAD", "--format=json"]).exits(0).valid("bisect");
    assert_eq!(found["commit"], history.hash("culprit"));
    history.bisect(&["good", "HEAD"]).exits(2).says(&["no commit `good`", "--unshallow"]);
}

#[test]
fn a_shallow_partial_clone_fetches_with_its_own_settings_and_keeps_its_tags() {
    let history = History::new();
    history.git(
        "idle 3; echo 1 > a.mb; c recent; echo 9 > a.mb; c culprit; idle 2; echo '#' >> app.sh; c last
         git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true",
    );
    // Only a setting of the clone leads to its remote, as a token there does.
    let clone = "mv repo whole; git clone -q --depth 6 --filter=blob:none file://$PWD/whole repo
        git -C repo config remote.origin.url file://$PWD/absent; git -C repo config url.file://$PWD/whole.insteadOf file://$PWD/absent";
    history.0.sh(clone).exits(0);
    let before = history.state();
    let ran = history.bisect(&["recent", "HEAD", "--format=json", "--build=git describe --tags"]);
    assert_eq!(ran.exits(0).valid("bisect")["commit"], history.hash("culprit"));
    assert_eq!(history.state(), before);
}

#[test]
fn another_users_checkout_serves_where_git_is_told_that_it_is_safe() {
    let history = History::new();
    history.git("idle 1; echo 9 > a.mb; c culprit; idle 1");
    let culprit = history.hash("culprit");
    if history.0.sh("chown -R nobody repo").code != 0 {
        return skip("only root can give a checkout away");
    }
    history.bisect(&["good", "HEAD"]).exits(2).says(&["safe.directory"]);
    history.0.sh("git config --global safe.directory $(pwd -P)/repo").exits(0);
    assert_eq!(history.found(&[])["commit"], culprit);
}

#[test]
fn ends_that_do_not_differ_name_no_commit() {
    let history = History::new();
    history.git("idle 2; echo 9 > a.mb; c up; idle 2; rm a.mb; c down");
    let found = history.searched("good HEAD");
    assert_eq!((&found["commit"], list(&found["culprits"]).len()), (&Value::Null, 0));
    let found = history.searched("good HEAD --measure=allocation");
    assert_eq!((&found["ends"]["verdict"], &found["starts"]), (&json!("same"), &json!(4)));
}

/// `$top` is the user's checkout, in which the script runs.
fn bisect_by(history: &History, script: &str) -> Ran {
    history.0.sh(&format!(
        "cd repo; top=$(pwd -P); bisect() {{ coldstart bisect good HEAD --format=json --runs=1 \"$@\"; }}\n{script}"
    ))
}

#[test]
fn a_path_into_the_users_checkout_leads_to_each_commits_own_file() {
    let history = History::new();
    history.git("printf 'cd \"$(dirname \"$0\")\"; . ./app.sh' > own.sh; git add .; git commit -q --amend -m first");
    history.git("git tag -f good; echo 9 > a.mb; c up; ln -s repo ../../link; cp \"$(command -v sh)\" ../../shell");
    for script in [
        "bisect -- sh $top/shop/own.sh",
        "bisect -- sh -c \"cd $top && $top/../shell shop/own.sh\"",
        "bisect -- sh ${top%repo}link/shop/own.sh",
        "APP=$top/shop/own.sh bisect -- sh -c 'test -d $COLDSTART_CHECKOUT/.git/logs && sh $APP'",
        "bisect --build='cp shop/own.sh shop/built.sh' -- sh $top/shop/built.sh",
    ] {
        let found = bisect_by(&history, script).exits(0).valid("bisect");
        assert_eq!(found["commit"], history.hash("up"), "{script}");
        assert!(!warnings(&found).contains(&"own-checkout"), "{script}");
    }
}

#[test]
fn code_that_is_the_same_for_every_commit_is_refused_unless_it_only_starts_the_program() {
    let history = History::new();
    history.git("echo 9 > a.mb; c up");
    history
        .git("printf 'cd \"$(dirname \"$0\")\"; . ./app.sh' > own.sh; echo 'sh app.sh' > start.sh");
    let bisect =
        |rest| bisect_by(&history, &format!("cd shop; bisect --measure=allocation {rest}"));
    bisect("-- sh $top/shop/own.sh").exits(2).says(&["both ran", "/repo/shop/own.sh", "--build"]);
    let found = bisect("-- sh $top/shop/start.sh").exits(0).valid("bisect");
    assert_eq!(found["commit"], history.hash("up"));

    let into_one_folder =
        "--build=\"cp *.mb app.sh $top/shop/own.sh $top/..\" -- sh $top/../own.sh";
    bisect(into_one_folder)
        .exits(2)
        .says(&["/own.sh, which is your checkout's or another commit's"]);
    // The path is in no word of the command, and so only the living process shows it.
    let server = "--ready-log=up -- sh -c 'cd $COLDSTART_CHECKOUT; exec sh -c \"echo up; sleep 600; :\" $PWD/shop/app.s?'";
    bisect(server).exits(2).says(&["it ran", "/repo/shop/app.sh"]);
}

/// `shop` is a package in `src`, of which the commit `up` imports more.
fn python_package() -> History {
    let history = History::new();
    history.git(
        "cd ..; mkdir -p src/shop; touch src/shop/__init__.py; echo 'import shop' > main.py; echo '*.pyc' > .gitignore
         git add .; git commit -q --amend -m first; git tag -f good
         echo 'import json' > src/shop/__init__.py; c up; idle 1; python3 -m venv --without-pip .venv",
    );
    history
}

#[test]
#[ignore = "needs many starts of Python"]
fn an_editable_install_or_an_absolute_python_path_measures_each_commit() {
    let history = python_package();
    let bisect = "bisect --measure=loaded -- $top/.venv/bin/python main.py";
    let install = "echo $PWD/src > $(echo $COLDSTART_CHECKOUT/.venv/lib/*/site-packages)/shop.pth";
    for script in [
        format!("PYTHONPATH=$top/src {bisect}"),
        bisect.replace(" -- ", " -- env PYTHONPATH=$top/src "),
        format!("COLDSTART_CHECKOUT=$top; {install}; {bisect}"),
        bisect.replace(" -- ", &format!(" --build='{install}' -- ")),
    ] {
        let found = bisect_by(&history, &script).exits(0).valid("bisect");
        assert_eq!(found["commit"], history.hash("up"), "{script}");
    }
    // The environment and a script are the user's, and that is no reason to doubt ends that are alike.
    history.git("git tag -f good up; echo '\"$@\"' > start.sh");
    let found = bisect_by(&history, &bisect.replace(" -- ", " -- sh $top/shop/start.sh "))
        .exits(0)
        .valid("bisect");
    assert!(found["commit"].is_null() && !warnings(&found).contains(&"own-checkout"));
}

#[test]
#[ignore = "needs many starts of Python"]
fn a_copy_that_was_installed_from_the_users_checkout_is_refused() {
    let script = r#"(cd .venv/lib/*/site-packages; cp -r $top/src/shop .; mkdir shop-1.dist-info; cd shop-1.dist-info
        echo 'Name: shop' > METADATA; echo shop/__init__.py,, > RECORD
        echo "{\"url\": \"file://$top\", \"dir_info\": {}}" > direct_url.json)
        bisect --measure=loaded -- $top/.venv/bin/python main.py"#;
    bisect_by(&python_package(), script).exits(2).says(&["/repo, which is your checkout's"]);
}

#[test]
#[ignore = "needs Node"]
fn a_workspaces_link_into_the_users_checkout_is_refused_and_a_shared_library_is_not() {
    let history = History::new();
    history.git(
        r#"cd ..; mkdir -p lib node_modules/other; touch lib/index.js node_modules/other/index.js; ln -s ../lib node_modules/lib
         echo 'require("other"); require("lib")' > main.js; echo node_modules > .gitignore
         git add .; git commit -q --amend -m first; git tag -f good
         touch lib/more.js; echo 'require("./more")' > lib/index.js; c up; idle 1"#,
    );
    let bisect = |how| {
        let build = format!("--build='{how}'").replace("YOURS", "$COLDSTART_CHECKOUT/node_modules");
        bisect_by(&history, &format!("bisect --measure=loaded {build} -- node main.js"))
    };
    bisect("ln -s YOURS .").exits(2).says(&["/repo/lib/index.js", "npm ci"]);
    let found = bisect("mkdir node_modules; ln -s YOURS/other ../lib node_modules").exits(0);
    let found = found.valid("bisect");
    assert_eq!(found["commit"], history.hash("up"));
    assert!(!warnings(&found).contains(&"own-checkout"));
}

#[test]
fn time_alone_is_found_in_pairs_beside_a_little_more_work() {
    let history = History::new();
    history.git("echo 3 > a.mb; c harmless; idle 4; echo 40 > pool; c culprit; idle 3");
    let fake = Fake::new(|launch, _| app(launch));
    let ran = history.on(&fake, "good HEAD --format=json --build=make --prepare=clean");
    let found = ran.exits(0).valid("bisect");
    assert_eq!([&found["commit"], &found["measure"]], [&history.hash("culprit"), "totalNs"]);
    assert!((found["culprits"][0]["low"].as_f64().unwrap() - 2.0).abs() < 1e-9, "{found}");
    let times = |name: &str| fake.scripts().iter().filter(|it| *it == name).count();
    assert_eq!(
        json!([times("build"), times("prepare")]),
        json!([list(&found["commits"]).len(), found["starts"]])
    );
}

#[test]
fn the_seed_decides_the_order_of_the_starts() {
    let history = History::new();
    history.git("idle 1; echo 40 > pool; c culprit");
    let (fake, culprit) = (Fake::new(|launch, _| app(launch)), history.hash("culprit"));
    let order = |seed| {
        let ran = history.on(&fake, &format!("good HEAD --format=json --seed={seed}"));
        assert_eq!(ran.exits(0).valid("bisect")["commit"], culprit);
        fake.started(|launch| {
            launch.settings.cwd.as_ref().unwrap().iter().nth_back(1).unwrap().to_owned()
        })
    };
    let first = order(1);
    assert!(first == order(1) && first != order(2));
}

#[test]
fn a_commit_that_has_started_before_gets_a_second_try_and_no_third() {
    let history = History::new();
    history.git("idle 2; echo 9 > a.mb; c culprit; idle 2");
    let failing = |starts: &'static [usize]| {
        let fake = Fake::new(move |launch, at| {
            app(launch).and(if starts.contains(&at) { End::Crashes } else { End::Ready })
        });
        history.on(&fake, "good HEAD --format=json")
    };
    assert_eq!(failing(&[2]).exits(0).valid("bisect")["commit"], history.hash("culprit"));
    failing(&[2, 3]).exits(3).says(&["did not become ready"]);
}

#[test]
fn max_time_ends_with_the_range_so_far() {
    let history = History::new();
    history.git("idle 3; c middle; idle 3; echo 9 > a.mb; c end");
    // A start takes 40 ms, so this is for the ends and one commit more.
    let fake = Fake::new(|launch, _| app(launch));
    let found =
        history.on(&fake, "--format=json good HEAD --max-time=220ms").exits(2).valid("bisect");
    assert_eq!((&found["commit"], warnings(&found)), (&Value::Null, vec!["out-of-time"]));
    let range = &found["range"];
    assert_eq!(
        [&range["good"], &range["commits"][3]],
        [&history.hash("middle"), &history.hash("end")]
    );
}

#[test]
fn one_step_can_be_followed() {
    let history = History::new();
    history.git("echo 200 > pool; c other; idle 2; echo 150 > cache; c culprit; idle 1");
    let found = history.searched("good HEAD --step=cache");
    assert_eq!(texts(&found["culprits"], "commit"), [history.hash("culprit")]);
    let ran = history.on(&Fake::new(|launch, _| app(launch)), "good HEAD --step=cahce");
    ran.exits(2).says(&["The nearest is `cache`"]);
}

#[test]
fn the_history_names_the_ends_and_trend_prints_the_command() {
    let history = History::new();
    let write = "coldstart baseline --runs=2 -- sh app.sh > /dev/null";
    history.bisect(&[]).exits(2).says(&["there is no history"]);
    history.git(&format!("{write}; idle 2; echo 9 > a.mb; git add a.mb; git commit -qm culprit; git tag culprit; idle 2; {write}"));
    let command =
        format!("coldstart bisect {} {}", &history.hash("good")[..7], &history.hash("HEAD")[..7]);
    history.0.coldstart_in("repo/shop", &["trend"]).exits(0).prints(&[&command]);
    assert_eq!(
        history.bisect(&["--format=json"]).exits(0).valid("bisect")["commit"],
        history.hash("culprit")
    );
}

#[test]
fn what_cannot_be_searched_is_said() {
    let history = History::new();
    history.git("idle 1; touch broken; c broken; git checkout -qb other good; c aside");
    history
        .bisect(&["broken", "good"])
        .exits(2)
        .says(&["is no ancestor", "The earlier one comes first"]);
    history.bisect(&["aside", "broken"]).exits(2).says(&["The last commit that they share"]);
    history.bisect(&["good", "good"]).exits(2).says(&["both ends are"]);
    history
        .bisect(&["good", "aside", "--build=echo no compiler; false"])
        .exits(2)
        .says(&["no compiler"]);
    history.bisect(&["good", "broken"]).exits(3).says(&["did not become ready"]);
    history
        .0
        .coldstart(&["bisect", "a", "b", "--", "true"])
        .exits(2)
        .says(&["not a git repository"]);
}

#[test]
fn max_time_and_ctrl_c_stop_a_build_and_leave_nothing() {
    let history = History::new();
    history.git("idle 4; touch slow; c slow; idle 1; rm slow; echo 9 > a.mb; c end");
    let build = "--build=! test -e slow || sleep 600";
    let ran = history.bisect(&["slow", "HEAD", build, "--max-time=1s", "--format=json"]);
    assert_eq!(warnings(&ran.exits(2).valid("bisect")), ["out-of-time"]);

    let mut command = history.0.command(&["bisect", "good", "HEAD", build, "--", "sh", "app.sh"]);
    let mut child = command.current_dir(history.0.path("repo/shop")).spawn().unwrap();
    await_stderr(&mut child, "left, and about");
    signal(child.id(), "INT");
    finish(child).exits(130).prints(&["The search ended with"]);
    assert_eq!(history.0.sh("ls tmp").stdout, "");
}
