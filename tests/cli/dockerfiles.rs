//! The Dockerfiles of `tune`, which a real engine builds and runs.

use crate::support::image::Image;
use crate::support::java::{java, plain};
use crate::support::runtimes::{project, runtime};
use crate::support::{Folder, assert_contains, finish};

#[test]
#[ignore = "needs a JVM"]
fn jvm_an_image_has_the_jars_class_path_no_service_of_the_launcher_and_its_secrets() {
    let (folder, Some(java)) = (Folder::quick(), java(17)) else { return };
    // Behind a launch script, Boot's own tool cannot extract it.
    let jar = std::fs::read(plain()).unwrap();
    folder.write("app.jar", [b"#!/bin/sh\nexit\n", &jar[..]].concat());
    folder.write("settings.env", "API_TOKEN=first-zebra");
    // One pair decides, so the sleep that comes with the executable jar must outlast any noise.
    let tune = "coldstart tune --runs 1 --warmup 0 --only cds --env-file settings.env";
    let flags = "-Dsmall.nested=8000 -Ddb.password=second-zebra";
    folder.sh(&format!("{tune} -- {java} {flags} -jar app.jar")).exits(0);

    let dockerfile = folder.read("coldstart-tuned/Dockerfile");
    assert!(!dockerfile.contains("zebra"), "{dockerfile}");
    assert_contains(
        &dockerfile,
        &["jar -xf", "--secret id=API_TOKEN,", "--secret id=DB_PASSWORD,"],
    );
    folder.write("secrets/API_TOKEN", "a").write("secrets/DB_PASSWORD", "b");
    let Some(image) = Image::build(&folder, &dockerfile, &java) else { return };
    let mut start = image.start(&folder);
    start.env("DB_PASSWORD", "c").env("JDK_JAVA_OPTIONS", "-Xlog:class+load");
    let ran = finish(start.spawn().unwrap()).exits(0);
    assert!(ran.stdout.contains("com.example.small.SlowBean source: shared objects file"));

    let copy = [
        "run",
        "--rm",
        "--volume=.:/out",
        "--entrypoint=cp",
        &image.name,
        "app/app.jar",
        "/out/built.jar",
    ];
    finish(image.podman(&folder).args(copy).spawn().unwrap()).exits(0);
    let open =
        |path| zip::ZipArchive::new(std::fs::File::open(folder.path(path)).unwrap()).unwrap();
    let libraries = |path| -> Vec<String> {
        let mut jar = open(path);
        assert!(jar.by_name("META-INF/services/java.nio.file.spi.FileSystemProvider").is_err());
        let manifest = std::io::read_to_string(jar.by_name("META-INF/MANIFEST.MF").unwrap());
        let manifest = manifest.unwrap().replace("\r\n ", "");
        let line = manifest.lines().find_map(|line| line.strip_prefix("Class-Path:")).unwrap();
        line.split_whitespace().map(|url| url.rsplit('/').next().unwrap().to_owned()).collect()
    };
    let in_image = libraries("built.jar");
    assert!(in_image.len() > 10 && !in_image.is_sorted());
    assert_eq!(in_image, libraries("coldstart-tuned/app/app.jar"));
}

#[test]
#[ignore = "needs Python"]
fn python_is_tuned_behind_env_and_its_image_trains_with_the_secrets() {
    let Some(python) = runtime("python", "3.15") else { return };
    // Each remedy spares a planted second.
    let main = "import gc, sys, time\nimport own\n\
                gains = [sys.pycache_prefix is not None, gc.get_threshold()[0] > 5000]\n\
                kept = [[] for _ in range(50000)]\ntime.sleep(gains.count(False))\nprint(gains, sys.argv[1:])";
    let files = [("main.py", main), ("src/own.py", "")];
    let folder = project(&files);
    let command =
        format!("env PYTHONPATH=src PYTHONDONTWRITEBYTECODE=1 {python} main.py --password=zebra7");
    let tune = r#"coldstart tune --runs 1 --warmup 0 --only bytecode,late-gc --allow late-gc --setup 'test "$PYTHONPATH" != src'"#;
    folder.sh(&format!("{tune} -- {command}")).exits(0);
    folder.sh("PASSWORD=a coldstart-tuned/start.sh").prints(&["[True, True] ['--password=a']"]);

    files.iter().for_each(|(name, text)| _ = folder.write(&format!("image/{name}"), text));
    let dockerfile = folder.write("secrets/PASSWORD", "b").read("coldstart-tuned/Dockerfile");
    let Some(image) = Image::build(&folder, &dockerfile, &python) else { return };
    let mut start = image.start(&folder);
    finish(start.env("PASSWORD", "c").spawn().unwrap()).prints(&["[True, True] ['--password=c']"]);
    let find = ["run", "--rm", "--entrypoint=find", &image.name, "/opt/tuned/bytecode"];
    finish(image.podman(&folder).args(find).spawn().unwrap()).prints(&["src/own."]);
}

#[test]
#[ignore = "needs Node"]
fn node_is_tuned_behind_env_and_its_image_gets_a_cache_from_a_server_that_is_stopped() {
    let Some(node) = runtime("node", "24") else { return };
    // As process 1 of the finished image, it would ignore its own signal.
    let server = "const stop = () => process.env.STOP === 'exit' ? process.exit() : process.env.STOP && process.kill(process.pid);\n\
                  const listen = () => require('net').createServer().listen(0, stop);\n\
                  setTimeout(listen, process.env.NODE_COMPILE_CACHE ? 0 : 2000);";
    let folder = project(&[("server.js", server), ("image/server.js", server), ("a.env", "STOP=")]);
    let tune = "coldstart tune --runs 1 --warmup 0 --ready-listen --env-file a.env";
    let command = format!("env NODE_OPTIONS=--max-old-space-size=99 {node} server.js");
    folder.sh(&format!("{tune} -- {command}")).exits(0);

    let dockerfile = folder.write("secrets/STOP", "yes").read("coldstart-tuned/Dockerfile");
    let Some(image) = Image::build(&folder, &dockerfile, &node) else { return };
    let mut start = image.start(&folder);
    start.env("STOP", "exit").env("NODE_DEBUG_NATIVE", "COMPILE_CACHE");
    finish(start.spawn().unwrap()).says(&["server.js was accepted"]);
}
