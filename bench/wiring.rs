//! A large graph, and the example's top lazy candidate against its estimate.

use std::fmt::Write;
use std::process::Command;

use crate::measure::{COLDSTART, in_project, json_of, median, millis, rounds, texts, time};

/// Half of the beans are one chain, and each of the rest needs three earlier ones. Each thousandth
/// closes a cycle.
fn large_start(beans: usize) -> String {
    let (mut text, mut rng) = (String::new(), fastrand::Rng::with_seed(9));
    let mut write = |at: usize, event: String| {
        writeln!(text, "@coldstart/1 {} 7 1 {event}", at * 1000).unwrap()
    };
    write(0, "process 0".to_owned());
    for bean in 0..beans {
        write(bean, format!("begin {bean} spring.beans.instantiate"));
        write(bean, format!("tag {bean} beanName bean{bean}"));
        write(bean + 1, format!("end {bean}"));
    }
    write(beans, "ready".to_owned());
    for bean in 0..beans {
        write(
            beans,
            format!("bean bean{bean} type=com.shop.p{}.Bean{bean} scope=singleton", bean % 100),
        );
        let mut needs = if bean < beans / 2 {
            Vec::from_iter(bean.checked_sub(1))
        } else {
            (0..3).map(|_| rng.usize(..bean)).collect()
        };
        needs.extend((bean % 1000 == 0).then_some(bean + 2));
        needs.iter().for_each(|needed| write(beans, format!("edge bean{bean} bean{needed}")));
    }
    write(beans, "fact wiring written".to_owned());
    text
}

pub fn large() {
    let folder = tempfile::tempdir().unwrap();
    let files = [5000, 50_000].map(|beans| {
        let file = folder.path().join(beans.to_string());
        std::fs::write(&file, large_start(beans)).unwrap();
        file
    });
    let round = |_| {
        files.each_ref().map(|file| {
            time(Command::new(COLDSTART).args(["wiring", "--format=json"]).arg(file)).seconds
        })
    };
    let rounds: Vec<_> = (0..rounds(7)).map(round).collect();
    let [small, large] = [0, 1].map(|at| median(rounds.iter().map(|round| round[at])));
    let wired = json_of(&["wiring", files[1].to_str().unwrap()]);
    let length = |key: &str| wired[key].as_array().unwrap().len();
    println!(
        "50,000 beans, {} cycles, a path of {}: {large:.2} s, {:.1} times as long as 5,000",
        length("cycles"),
        length("criticalPath"),
        large / small
    );
}

pub fn lazy() {
    let (file, jar) =
        (tempfile::NamedTempFile::new().unwrap(), in_project("examples/orders/target/orders.jar"));
    let (file, jar) = (file.path().to_str().unwrap(), jar.to_str().unwrap());
    let report = json_of(&["run", "--runs=3", "--save", file, "--", "java", "-jar", jar]);
    let wired = json_of(&["wiring", file]);
    let top = &wired["lazy"][0];
    let beans = [vec![top["bean"].as_str().unwrap()], texts(&top["with"])].concat().join(",");
    let flag = format!("-Dorders.lazy={beans}");
    let [eager, lazy] = [vec!["java", "-jar", jar], vec!["java", &flag, "-jar", jar]]
        .map(|words| shlex::try_join(words).unwrap());
    let compared =
        json_of(&["compare", &format!("--runs={}", rounds(40)), "--warmup=0", &eager, &lazy]);
    // As shares of the start, since the machine's speed drifts between the estimate and the pairs.
    let saved = |ratio: &str| (1.0 - compared[ratio].as_f64().unwrap()) * 100.0;
    let estimated = millis(&top["savesNs"]) / millis(&report["totalNs"]) * 100.0;
    println!(
        "{beans}: estimated {estimated:.1}%; saved {:.1}% ({:.1}% to {:.1}%)",
        saved("ratio"),
        saved("high"),
        saved("low")
    );
}
