//! A planted 700 ms in services that are not Spring's, as the default report has it.

use std::process::Command;

use crate::measure::{in_project, millis, rounds, run_report, time};

const PLANTED: &str = "com.example.shop.Tariffs.warm";

/// Each with its folder, its jar, and the flag for a free port.
pub const SERVICES: [[&str; 3]; 2] = [
    ["quarkus", "quarkus-app/quarkus-run.jar", "-Dquarkus.http.port=0"],
    ["micronaut", "shop-1.0.jar", "-Dmicronaut.server.port=-1"],
];

pub fn run() {
    for [name, jar, port] in SERVICES {
        let project = in_project("bench").join(name);
        time(Command::new("mvn").args(["--batch-mode", "package"]).current_dir(&project));
        let jar = project.join("target").join(jar);
        let start = |_| {
            let report =
                run_report(&["--ready-listen", "--", "java", port, "-jar", jar.to_str().unwrap()]);
            let culprits = report["culprits"].as_array().unwrap();
            let place = culprits.iter().position(|it| it["label"] == PLANTED).unwrap();
            let own = report["code"].as_array().unwrap().iter().find(|it| it["name"] == PLANTED);
            assert_eq!(own.unwrap()["library"], "application");
            format!("{:.0} ms (place {})", millis(&culprits[place]["selfNs"]), place + 1)
        };
        println!("{name}: {}", Vec::from_iter((0..rounds(10)).map(start)).join(", "));
    }
}
