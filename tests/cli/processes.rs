//! A recording has each process of a start, and not only the one that is reported.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::report::{list, validated};
use crate::support::runtimes::{project, runtime};

fn processes(folder: &Folder) -> Vec<Value> {
    list(&validated(&folder.read("coldstart.json"), "recording")["runs"][0]["processes"]).to_vec()
}

fn has_module(process: &Value, name: &str) -> bool {
    let tags = list(&process["seen"]["steps"]).iter().flat_map(|step| list(&step["tags"]));
    tags.into_iter().any(|tag| *tag == json!({"key": "module", "value": name}))
}

#[test]
#[ignore = "needs Python and Node"]
fn helpers_of_any_runtime_are_kept_with_their_parents_and_their_steps() {
    let (Some(python), Some(node)) = (runtime("python", "3.15"), runtime("node", "24")) else {
        return;
    };
    let migrate = format!("import schema, subprocess\nsubprocess.run(['{node}', 'assets.js'])\n");
    let folder = project(&[
        ("migrate.py", &migrate),
        ("schema.py", ""),
        ("assets.js", ""),
        (
            "serve.py",
            "import socket, time\ns = socket.create_server(('127.0.0.1', 0))\ntime.sleep(600)\n",
        ),
    ]);
    let script = format!("sleep 600 & {python} migrate.py; {python} serve.py; true");
    let report = folder.run_script(&["--ready-listen"], &script).exits(0).report();
    let all = processes(&folder);
    let place = |is_it: &dyn Fn(&Value) -> bool| all.iter().position(is_it).unwrap();
    let [root, server, idle] = [
        place(&|it| it["parent"].is_null()),
        place(&|it| it["reported"] == true),
        place(&|it| it["name"] == "sleep"),
    ];
    let helper = place(&|it| it["runtime"] == "python" && it["reported"] == false);
    let child = place(&|it| it["runtime"] == "node");

    assert_eq!(all.len(), 5);
    assert_eq!(
        [server, idle, helper, child].map(|it| &all[it]["parent"]),
        [&json!(root), &json!(root), &json!(root), &json!(helper)]
    );
    assert_eq!([root, server, idle].map(|it| &all[it]["runtime"]), ["other", "python", "other"]);
    assert!(has_module(&all[helper], "schema") && has_module(&all[child], "assets.js"));
    assert!(all[helper]["endNs"].as_i64().unwrap() <= all[server]["startNs"].as_i64().unwrap());
    assert_eq!(folder.json("show").exits(0).report()["steps"], report["steps"]);
}

#[test]
fn a_writer_of_event_lines_has_its_threads_and_a_damaged_tree_is_refused() {
    let folder = Folder::new();
    let lines = |pid: &str| {
        format!(
            "printf '@coldstart/1 %s {pid} 1 %s\\n' 1 'begin 1 a' 2 'end 1' >> $COLDSTART_EVENTS"
        )
    };
    folder
        .run_script(&[], &format!("{}; sh -c \"{}\"; true", lines("'$$'"), lines("'\\$\\$'")))
        .exits(0);
    let all = processes(&folder);
    let shape = Vec::from_iter(all.iter().map(|it| (&it["parent"], &it["threads"])));
    assert_eq!(shape, [(&json!(null), &json!([0])), (&json!(0), &json!([1]))]);

    let mut recording: Value = serde_json::from_str(&folder.read("coldstart.json")).unwrap();
    recording["runs"][0]["processes"][1]["parent"] = json!(2);
    folder.show(recording.to_string()).exits(2).says(&["a process names a parent"]);
}
