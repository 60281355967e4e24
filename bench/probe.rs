//! What the probe adds to the start of the example service.

use crate::measure::{in_project, median, millis, percent_above, rounds, run_report};

pub fn run() {
    let jar = in_project("examples/orders/target/orders.jar");
    // Both sides end at the same line of the log, which a JVM without the probe prints too.
    let start = |attach: &str| {
        let flags = ["--ready-log=Started OrdersApplication", "--attach", attach, "--"];
        run_report(&[&flags[..], &["java", "-jar", jar.to_str().unwrap()]].concat())
    };
    start("none");
    let (mut ratios, mut plain, mut costs) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..rounds(30) {
        let mut pair = if round % 2 == 0 { ["none", "auto"] } else { ["auto", "none"] }.map(start);
        pair.rotate_left(round % 2);
        let [without, with] = pair;
        ratios.push(millis(&with["totalNs"]) / millis(&without["totalNs"]));
        plain.push(millis(&without["totalNs"]));
        costs.push(millis(&with["probeCostNs"]));
    }
    let (plain, cost) = (median(plain), median(costs));
    let (mean, error) = percent_above(&ratios);
    println!("start without the probe: median {plain:.0} ms");
    println!("the probe's own timed cost: median {cost:.1} ms, {:.2}%", cost / plain * 100.0);
    println!("{} interleaved pairs: {mean:+.1}% ± {error:.1}% (two standard errors)", ratios.len());
}
