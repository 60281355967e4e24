//! `tune`'s patch for Python. Each library sleeps as it is imported, so that one pair shows its gain.

use serde_json::Value;

use crate::support::report::list;
use crate::support::runtimes::{project, runtime};
use crate::support::{Folder, assert_contains};

const TUNE: &str =
    "coldstart tune --format json --runs 1 --warmup 0 --only defer-imports --allow defer-imports";

/// The libraries are installed in `site-packages`, and the project is in `app`.
fn with_libraries(libraries: &[(&str, &str)], files: &[(&str, &str)]) -> Folder {
    let folder = project(&[]);
    for (name, text) in libraries {
        let heavy = "import time; time.sleep(0.3); sum(range(3_000_000))\nclass Thing: pass\ndef make(): return 7\n";
        folder.write(&format!("site-packages/{name}.py"), format!("{heavy}{text}"));
    }
    files.iter().for_each(|(name, text)| _ = folder.write(&format!("app/{name}"), text));
    let path = folder.path("site-packages");
    folder.with("PYTHONPATH", path.to_str().unwrap())
}

/// With its patch applied.
fn tuned(folder: &Folder, flags: &str, command: &str) -> Value {
    let tuned = folder
        .sh(&format!("cd app; git init -q; git add -A; {TUNE} {flags} -- {command}"))
        .exits(0)
        .valid("tune");
    folder.sh("cd app; git diff --exit-code").exits(0);
    if let Some(patch) = tuned["best"]["patch"].as_str() {
        folder.sh(&format!("cd app; git apply {patch}")).exits(0);
    }
    tuned
}

fn notes(tuned: &Value) -> String {
    Vec::from_iter(list(&tuned["notes"]).iter().map(|it| it.as_str().unwrap())).join("\n")
}

const MAIN: &str = r#""""A command."""
import sys

import based
from tables import Thing, make

from shop import report


class Own(based.Thing):
    pass


def main(thing: Thing = None):
    """It's the one."""
    if sys.argv[1:]:
        # All of them.
        print(make(), report.show(thing))
    for make_again in []:
        pass
    print("done")


main()
"#;

const PATCHED: &str = r#""""A command."""
import sys

import based

from shop import report

TYPE_CHECKING = False

if TYPE_CHECKING:
    from tables import Thing


class Own(based.Thing):
    pass


def main(thing: "Thing" = None):
    """It's the one."""
    if sys.argv[1:]:
        from tables import make

        # All of them.
        print(make(), report.show(thing))
    for make_again in []:
        pass
    print("done")


main()
"#;

#[test]
#[ignore = "needs Python and a planted wait"]
fn all_importers_of_a_library_are_patched_and_the_line_that_needs_another_is_named() {
    let report = "import tables\r\n\r\n\r\ndef show(tables=None):\r\n    return other()\r\ndef other():\r\n    return tables.make()";
    for version in ["3.9", "3.15"] {
        let Some(python) = runtime("python", version) else { return };
        let files = [("main.py", MAIN), ("shop/__init__.py", ""), ("shop/report.py", report)];
        let folder = with_libraries(&[("tables", ""), ("based", "")], &files);
        let tuned = tuned(&folder, "", &format!("{python} main.py"));
        assert_contains(
            &notes(&tuned),
            &[
                "defers the imports of tables.",
                "based takes",
                "main.py:10 needs it as it is imported",
            ],
        );
        match version {
            "3.9" => assert_eq!(folder.read("app/main.py"), PATCHED),
            _ => assert_eq!(
                folder.read("app/main.py"),
                MAIN.replace("from tables", "lazy from tables")
            ),
        }
        folder.sh("app/coldstart-tuned/start.sh all").exits(0).prints(&["7 7\ndone"]);
        assert_eq!(
            folder.sh("ls app/coldstart-tuned").stdout,
            "Dockerfile\ndefer-imports.patch\nstart.sh\n"
        );
    }
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn an_import_for_its_side_effect_stays_even_where_a_function_uses_it() {
    let Some(python) = runtime("python", "3.13") else { return };
    let libraries = [
        ("plugin", "import core; core.PLUGINS.append(make)"),
        ("model", "import core\nclass Order(core.Model): pass"),
        ("route", "import web; web.app.routes['/a'] = make"),
        ("patch", "import json; json.dumps = make"),
        ("settings", "import os; os.environ['MODE'] = 'a'"),
        ("unnamed", ""),
        ("parsing", "import urllib.parse"),
        ("harmless", "import logging; logging.getLogger('harmless')"),
    ];
    let imports = String::from_iter(libraries.iter().map(|it| format!("import {}\n", it.0)));
    let uses = "def later(): return plugin, model, route, patch, settings, harmless, parsing, urllib.parse\n";
    let main = format!(
        "import urllib\nimport json, core, web\n{imports}{uses}print(json, core, web.app.routes is None)"
    );
    let folder = with_libraries(
        &libraries,
        &[
            ("main.py", &main.replace("def later(): ", "def later():\n    ")),
            (
                "core.py",
                "import logging\nlog = logging.getLogger('core')\nPLUGINS = []\nclass Model: pass",
            ),
        ],
    );
    folder.write(
        "site-packages/web.py",
        "class App:\n    def __init__(self): self.routes = {}\napp = App()",
    );
    let tuned = tuned(&folder, "", &format!("{python} main.py"));
    assert!(
        folder.read("app/main.py").contains(&imports.replace("import harmless\n", "def later")),
        "{tuned}"
    );
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn what_the_tests_need_or_fail_on_stays_and_a_server_is_told_that_its_cost_moves() {
    let Some(python) = runtime("python", "3.13") else { return };
    let server = "import socket\nimport checked\nimport mocked\nimport spared\n\n\
                  def handle():\n    return checked.make() + mocked.make() + spared.make()\n\n\
                  if __name__ == '__main__':\n    socket.create_server(('127.0.0.1', 0)).accept()\n";
    let tests = "import sys, server\nfrom unittest import mock\nmock.patch('server.mocked')\nassert 'checked' in sys.modules";
    let folder = with_libraries(
        &[("checked", ""), ("mocked", ""), ("spared", "")],
        &[("server.py", server), ("tests/test.py", tests)],
    );
    let flags = format!("--ready-listen --verify '{python} -m tests.test'");
    let tuned = tuned(&folder, &flags, &format!("{python} server.py"));
    assert_contains(
        &notes(&tuned),
        &[
            "imports of spared.",
            "only moves to the request",
            "--verify fails if",
            "has it for tests/test.py",
        ],
    );
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_command_and_its_arguments_may_lie_beside_the_project() {
    let Some(python) = runtime("python", "3.13") else { return };
    let main = "import sys, slow\nopen(sys.argv[1].removeprefix('--settings=')).close()\n\
                def later():\n    return slow.make()\n";
    let folder = with_libraries(&[("slow", "")], &[("main.py", main)]);
    folder.write("settings", "").sh(&format!("ln -s {python} python")).exits(0);
    tuned(&folder, "", "../python main.py --settings=../settings");
    assert_contains(&folder.read("app/main.py"), &["def later():\n    import slow\n"]);
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_plugin_may_fail_to_load_on_the_copy_only_if_it_does_so_without_the_patch() {
    let Some(python) = runtime("python", "3.13") else { return };
    let main = "import slow\ntry:\n    import plugin\nexcept ImportError:\n    pass\n\
                def later():\n    return slow.make()\n";
    let with_plugin = |plugin| {
        let folder = with_libraries(&[("slow", "")], &[("main.py", main), ("plugin.py", plugin)]);
        tuned(&folder, "", &format!("{python} main.py"))
    };
    assert!(with_plugin("import not_installed")["best"]["patch"].is_string());
    let tuned = with_plugin("import sys\nif 'slow' not in sys.modules:\n    raise ImportError");
    crate::tuning::assert_remark(&tuned, "defer-imports", "failed", "its own module plugin");
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_start_that_prints_something_else_gets_no_patch_and_no_script() {
    let Some(python) = runtime("python", "3.13") else { return };
    let main = "import loud\ndef later():\n    return loud.make()\n";
    let folder = with_libraries(&[("loud", "print('licensed')")], &[("main.py", main)]);
    let tuned = tuned(&folder, "", &format!("{python} main.py"));
    crate::tuning::assert_remark(
        &tuned,
        "defer-imports",
        "failed",
        "its output differs from that of the plain start",
    );
    assert_eq!(folder.sh("ls app/coldstart-tuned").stdout, "");
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn a_run_names_the_libraries_that_look_unused_and_none_that_the_start_needs() {
    let Some(python) = runtime("python", "3.13") else { return };
    let main = "import spared, also, based, called, sampled, shared, sharing\n\
                class Own(based.Thing, sharing.Thing):\n    def __init__(self):\n        called.make()\n\
                def later():\n    return spared.make() + also.make() + shared.make()\n\
                def hook():\n    sampled.work()\n\
                if __name__ == '__main__':\n    Own()\n    globals()['hook']()\n";
    let mut libraries = ["spared", "also", "based", "called", "shared"].map(|it| (it, "")).to_vec();
    libraries.extend([("sharing", "import shared"), ("sampled", "def work(): time.sleep(0.5)")]);
    let folder = with_libraries(&libraries, &[("main.py", main)]);
    folder.sh(&format!("cd app; coldstart run -- {python} main.py")).exits(0);
    let saved: Value = serde_json::from_str(&folder.read("app/coldstart.json")).unwrap();
    let unused = Vec::from_iter(saved["unusedLibrariesNs"].as_object().unwrap().keys().cloned());
    assert_eq!(unused, ["also", "spared"]);
    let shown = folder.sh("coldstart show app/coldstart.json");
    shown.exits(0).prints(&["2 libraries, ", "of the start, look unused before ready"]);
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn an_own_module_that_needs_a_library_is_deferred_unless_it_registers_with_another() {
    let Some(python) = runtime("python", "3.13") else { return };
    let cli = "from .base import TABLES\nfrom .models import Order\nfrom .training import Net\n\n\n\
               def tables():\n    return TABLES\n\n\ndef order():\n    return Order()\n\n\n\
               def train():\n    return Net().size()\n";
    let training = "import lesser\nimport tensors\nfrom .errors import Error\nclass Diverged(Error): pass\n\
                    class Net(tensors.Thing):\n    def size(self):\n        return lesser.make()\n";
    let models = "import mapper\nfrom .base import TABLES\nclass Order(mapper.Thing): pass\nTABLES.append(Order)\n";
    let files = [
        ("main.py", "import shop.cli, shop.errors\n"),
        ("shop/__init__.py", ""),
        ("shop/cli.py", cli),
        ("shop/errors.py", "class Error(Exception): pass\n"),
        ("shop/base.py", "TABLES = []\n"),
        ("shop/models.py", models),
        ("shop/training.py", training),
    ];
    let folder = with_libraries(&[("tensors", ""), ("lesser", ""), ("mapper", "")], &files);
    let tuned = tuned(&folder, "", &format!("{python} main.py"));
    assert_contains(&notes(&tuned), &["defers the imports of shop.training.", "mapper takes"]);
    assert!(!notes(&tuned).contains("tensors"), "{tuned}");
    assert_eq!(folder.read("app/shop/training.py"), training);
    let uses = "from shop import cli; print(len(cli.tables()), cli.train())";
    folder.sh(&format!("cd app; {python} -c '{uses}'")).exits(0).prints(&["1 7"]);
}
