//! `check --against`. What is about the pairs runs on a fake launcher.

use coldstart::model::launch::Launch;
use serde_json::json;

use crate::gating::{allocating, compiling};
use crate::support::fake::{End, Fake, Planned};
use crate::support::report::{texts, warnings};
use crate::support::{Folder, Ran, assert_contains};

/// It allocates the megabytes that its files hold, and logs where it ran.
const APP: &str = r#"test -e broken && echo no database && exit 1
echo "start $PWD" >> $LOG
bytes=$(cat *.mb lib/*.mb 2>/dev/null | awk '{ sum += $1 } END { print sum }')000000
printf '@coldstart/1 1 1 1 fact work.allocatedBytes %s\n@coldstart/1 1 1 1 ready\n' $bytes >> $COLDSTART_EVENTS
"#;

/// The same as a fake.
fn app(launch: &Launch) -> Planned {
    let folder = launch.settings.cwd.as_ref().unwrap();
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "mb"));
    let sizes = files.map(|it| std::fs::read_to_string(it).unwrap().trim().parse::<i64>().unwrap());
    let end = if folder.join("broken").exists() { End::Crashes } else { End::Ready };
    allocating(sizes.sum(), 1000).and(end)
}

/// The repository is `repo`, on the branch `change`, and the program is in its folder `shop`.
struct Branch(Folder);

impl Branch {
    fn new() -> Self {
        let mut folder = Folder::new().with("PYTHONDONTWRITEBYTECODE", "");
        for (name, file) in [
            ("LOG", "log"),
            ("TMPDIR", "tmp"),
            ("GIT_CONFIG_GLOBAL", "gitconfig"),
            ("XDG_CACHE_HOME", "cache"),
        ] {
            let path = folder.path(file);
            folder = folder.with(name, path.to_str().unwrap());
        }
        // These tests are of counts, and the machine may be busy.
        let folder = folder.with("COLDSTART_MAX_BLOCKED", "1m");
        folder.write("gitconfig", "[user]\nname = a\nemail = a@example.com");
        folder.write("repo/shop/app.sh", APP).write("repo/shop/base.mb", "100\n");
        folder.write("repo/.gitignore", "ignored*\n__pycache__\n.venv");
        let script = "mkdir tmp; cd repo; git init -qb main; git add .; git commit -qm first";
        folder.sh(&format!("{script}; git checkout -qb change")).exits(0);
        Self(folder)
    }

    /// In `shop`, where `c` commits all, `base` makes that the merge base, and `check` makes one pair.
    fn sh(&self, script: &str) -> Ran {
        let helpers = "c() { git add -A; git commit -qm next; }; base() { c; git branch -f main; }
            check() { coldstart check --against main --runs=1 \"$@\"; }";
        self.0.sh(&format!("{helpers}\ncd repo/shop; {script}"))
    }

    fn on(&self, fake: &Fake, flags: &str) -> Ran {
        let folder = self.0.path("repo/shop");
        let flags = format!("--against=main --format=json --cwd={}{flags}", folder.display());
        fake.coldstart(&format!("check {flags} -- sh app.sh"))
    }
}

#[test]
fn a_clear_verdict_takes_two_pairs_and_is_against_the_merge_base_and_not_the_tip() {
    let (branch, fake) = (Branch::new(), Fake::new(|launch, _| app(launch)));
    let unchanged = branch.on(&fake, "").exits(0).changes("check");
    assert_eq!((fake.started(|_| ()).len(), warnings(&unchanged)), (4, vec!["no-change"]));

    let script = "git checkout -q main; echo 900 > later.mb; c; git checkout -q change
                  echo 50 > new.mb; c; git rev-parse HEAD^";
    let base = branch.sh(script).exits(0).stdout;
    let json = branch.on(&fake, " --prepare=reset").exits(1).changes("check");
    assert_eq!((texts(&json["gates"], "name"), fake.scripts().len()), (vec!["work"], 4));
    assert_eq!(
        json["against"],
        json!({"ref": "main", "commit": base.trim(), "subject": "first", "uncommittedFiles": 0, "reusedBuild": false})
    );
    let lengths = fake.started(|it| it.settings.cwd.as_ref().unwrap().as_os_str().len());
    assert_eq!(lengths, [lengths[0]; 4]);
    for (flags, starts) in
        [(" --fail-on=startup-time", 10), (" --fail-on=startup-time --runs=3", 6)]
    {
        branch.on(&fake, flags).exits(0);
        assert_eq!(fake.started(|_| ()).len(), starts);
    }
}

#[test]
fn a_pair_in_which_one_side_wrote_bytecode_is_a_warm_up_for_both() {
    let fake = Fake::new(|launch, at| if at == 0 { compiling(0) } else { app(launch) });
    let json = Branch::new().on(&fake, "").exits(0).changes("check");
    assert_eq!((fake.started(|_| ()).len(), &json["before"]["runs"]), (6, &2.into()));
}

#[test]
fn a_base_that_does_not_start_is_exit_2_and_a_checkout_exit_3_at_any_start() {
    let (branch, fake) = (Branch::new(), Fake::new(|launch, _| app(launch)));
    branch.sh("touch broken").exits(0);
    branch.on(&fake, "").exits(3).says(&["the checkout did not become ready"]);
    branch.sh("base").exits(0);
    branch.on(&fake, "").exits(2).says(&["the base", "did not become ready", "no database"]);

    branch.sh("rm broken; base; touch new").exits(0);
    for (has_new, code) in [(true, 3), (false, 2)] {
        let later = Fake::new(move |launch, at| {
            let is_it = launch.settings.cwd.as_ref().unwrap().join("new").exists() == has_new;
            app(launch).and(if at > 1 && is_it { End::Crashes } else { End::Ready })
        });
        branch.on(&later, "").exits(code);
    }
}

#[test]
#[ignore = "needs many seconds"]
fn what_is_not_committed_is_measured_and_the_checkout_is_left_as_it_is() {
    let branch = Branch::new();
    let script = "echo 7 > gone.mb; git init -q lib; (cd lib; echo 1 > a.mb; c); base 2> /dev/null
                  git config -f ../.gitmodules submodule.lib.path shop/lib; base
                  rm gone.mb; echo 200 > base.mb; echo 30 > 'a staged.mb'; git add 'a staged.mb'
                  echo 4000 > ../size; ln -s ../size link.mb; echo 50000 > lib/b.mb; echo 9 > ignored.mb";
    branch.sh(script).exits(0);
    let state = || branch.sh("git status -s; find .. -type f | sort").stdout;
    let before = state();
    let json = branch.sh("check --format=json -- sh app.sh").exits(1).changes("check");
    let bytes = ["before", "after"].map(|it| json["work"][it]["allocatedBytes"].as_i64().unwrap());
    assert_eq!(bytes, [108_000_000, 54_231_000_000]);
    assert_eq!((state(), branch.0.sh("ls tmp").stdout), (before, String::new()));
}

#[test]
#[ignore = "needs many seconds"]
fn the_bases_build_is_kept_by_its_commit_command_and_toolchain() {
    let branch = Branch::new();
    branch.0.write_script("bin/node", "echo v20").write_script("bin/make", "echo build >> $LOG");
    let builds = |script: &str| {
        branch.0.write("log", "");
        branch.sh(&format!("{script} -- sh app.sh")).exits(0);
        branch.0.read("log").matches("build\n").count()
    };
    assert_eq!([builds("check --build=make"), builds("touch a; check --build=make")], [2, 1]);
    assert_eq!(branch.0.sh("ls -d cache/coldstart-builds/*/").stdout.lines().count(), 1);
    assert_eq!(builds("check --build='make all'"), 2);
    branch.0.write_script("bin/node", "echo v22");
    assert_eq!([builds("check --build=make"), builds("base; check --build=make")], [2, 2]);
    let failed = branch.sh("check --build='echo no compiler; false' -- sh app.sh").exits(2);
    failed.says(&["the base", "cannot be measured", "no compiler"]);
}

#[test]
fn a_missing_merge_base_is_fetched_by_the_command_that_the_message_gives() {
    let branch = Branch::new();
    branch.sh("touch a; c; git clone -q --depth=1 file://$PWD/.. ../../clone").exits(0);
    let check = "cd ../../clone/shop; check -- sh app.sh";
    let refused = branch.sh(check).exits(2).says(&["no branch or commit `main`", "fetch-depth: 0"]);
    let fetch = refused.stderr.split('`').find(|it| it.starts_with("git fetch")).unwrap();
    branch
        .sh(&format!("(cd ../../clone; {fetch}); {check}"))
        .exits(0)
        .prints(&["with origin/main"]);
    branch.sh("coldstart check --against main base.mb").exits(2).says(&["takes no source"]);
}

#[test]
#[ignore = "needs many seconds"]
fn a_base_that_runs_the_checkouts_code_does_not_pass() {
    let branch = Branch::new();
    branch
        .sh("echo 'sh $COLDSTART_CHECKOUT/shop/app.sh' > start.sh; base; echo '#' >> app.sh")
        .exits(0);
    branch.sh("cp app.sh ignored.sh; check -- sh $PWD/ignored.sh").exits(2).says(&["not its own"]);
    branch.sh("check --build='cp app.sh $LOG.sh' -- sh $LOG.sh").exits(2).says(&["not its own"]);
    branch.sh("check -- true").exits(2).says(&["runs no file of the repository's"]);
    branch
        .sh("echo 'echo 50 > own.mb' | cat - app.sh > new; mv new app.sh; check -- sh $PWD/app.sh")
        .exits(1);
}

#[test]
#[ignore = "needs many starts of Python"]
fn an_editable_install_is_led_to_each_side_and_an_upgrade_that_was_not_installed_is_no_pass() {
    let branch = Branch::new();
    let script = "mkdir -p src/shop ../other; echo 'import tariffs' > src/shop/__init__.py; echo 'import shop' > main.py
        echo tariffs==1.0 | tee requirements.txt > ../other/requirements.txt; base
        python3 -m venv --without-pip .venv; src=$PWD/src; cd .venv/lib/*/site-packages; echo $src > shop.pth
        mkdir tariffs-2.dist-info; touch tariffs.py; echo tariffs.py,, > tariffs-2.dist-info/RECORD
        printf 'Name: tariffs\\nVersion: 2.0\\n' > tariffs-2.dist-info/METADATA";
    branch.sh(script).exits(0);
    let check = |change: &str| {
        branch.sh(&format!("{change}; check --max-blocked=1s -- $PWD/.venv/bin/python main.py"))
    };
    let slower = check(
        "echo tariffs==2.0 > ../other/requirements.txt; echo 'import time; time.sleep(3)' >> src/shop/__init__.py",
    );
    assert_contains(&slower.exits(1).says(&["first on PYTHONPATH"]).stdout, &["FAIL", "shop"]);
    check("git checkout -q src; echo tariffs==2.0 > requirements.txt").exits(2).says(&[
        "shop/requirements.txt changes tariffs from 1.0 to 2.0, but both sides loaded 2.0",
    ]);
}
