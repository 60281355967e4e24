//! Advice that follows from the samples. All the rules are in [`RULES`].

use super::cause::is_among;
use super::environment::is_archive;
use crate::model::{Cause, Frame, Nanos, StepKind};
use crate::runtime::terms::{Advice, Culprit, Observations};

struct Rule {
    name: &'static str,
    evidence: fn(&Observations) -> Option<String>,
    remedy: &'static str,
    price: &'static str,
}

const RULES: [Rule; 7] = [
    Rule {
        name: "class-loading",
        evidence: much_class_loading,
        remedy: "`coldstart tune` measures what an archive of classes saves.",
        price: "an archive needs the same JVM and jars",
    },
    Rule {
        name: "signed-jar",
        evidence: signed_jars,
        remedy: "Use a copy without the files META-INF/*.SF, *.RSA, *.DSA and *.EC.",
        price: "nothing then shows that the jar is unchanged, and Oracle's JDK refuses an unsigned provider of ciphers",
    },
    Rule {
        name: "idle-bean",
        evidence: idle_beans,
        remedy: "Create such a bean in the background (@Bean(bootstrap = BACKGROUND), Boot 3.4), or make it @Lazy.",
        price: "its users still wait for it; lazily, its cost and its errors move to its first use",
    },
    Rule {
        name: "hosts-file",
        evidence: slow_local_host,
        remedy: "Put this machine's name into the hosts file.",
        price: "a step in setting up each machine",
    },
    Rule {
        name: "secure-random",
        evidence: blocked_secure_random,
        remedy: "Use `new SecureRandom()` in place of `getInstanceStrong()`, or set -Djava.security.egd=file:/dev/./urandom.",
        price: "just after the machine's boot, the seed may be weaker",
    },
    Rule {
        name: "component-scan",
        evidence: wide_scan,
        remedy: "Narrow the packages that are scanned, or @Import what is needed.",
        price: "a new component outside them is not found",
    },
    Rule {
        name: "agent",
        evidence: slow_agent,
        remedy: "Switch off the instrumentation that is not needed; `coldstart compare` measures a start without the agent.",
        price: "less telemetry",
    },
];

/// Less than this is not worth advice.
const NOTICEABLE: Nanos = Nanos::from_millis(100);

pub fn advise(seen: &Observations) -> Vec<Advice> {
    let fired = RULES.iter().filter_map(|Rule { name, evidence, remedy, price }| {
        Some(Advice { rule: name, evidence: evidence(seen)?, remedy, price })
    });
    fired.collect()
}

/// A collector keeps part of the maximum in reserve.
const FULL_GROWN: f64 = 0.85;

pub fn against_pauses(heap: Option<(u64, u64)>) -> String {
    let Some((size, most)) = heap else { return "A larger heap may help.".to_owned() };
    if size as f64 >= most as f64 * FULL_GROWN {
        let advice = "a larger -Xmx or -XX:MaxRAMPercentage may help";
        return format!("The heap is at its maximum of {} MiB: {advice}.", most >> 20);
    }
    format!("The heap had {} MiB at the end: an -Xms above that may help.", size >> 20)
}

impl Observations<'_> {
    /// The time of the start-up thread inside one of these methods.
    fn time_in(&self, methods: &[&str], counts: impl Fn(Cause) -> bool) -> Nanos {
        let inside = self.samples.iter().filter(|(stack, cause, _)| {
            let mut outside_probe =
                stack.iter().take_while(|frame| !is_among(frame, &["dev.coldstart.probe."]));
            counts(*cause) && outside_probe.any(|frame| is_among(frame, methods))
        });
        inside.map(|(.., time)| *time).sum()
    }

    fn is_large(&self, time: Nanos, share: f64) -> bool {
        time >= NOTICEABLE && time.share_of(self.run.total) >= share
    }
}

fn much_class_loading(seen: &Observations) -> Option<String> {
    let has_archive = seen.environment.jvm_flags.iter().flatten().any(|flag| is_archive(flag));
    let share = seen.causes.iter().find(|(cause, _)| *cause == Cause::ClassLoading)?.1;
    (share >= 0.25 && !has_archive)
        .then(|| format!("Class loading is {:.0}% of the start.", share * 100.0))
}

fn signed_jars(seen: &Observations) -> Option<String> {
    let verifying = seen.samples.iter().filter(|(_, cause, _)| *cause == Cause::JarVerification);
    let time: Nanos = verifying.map(|(.., time)| *time).sum();
    let signed = seen.run.libraries.iter().filter(|it| it.signed).map(|it| it.name.as_str());
    let jars = Some(Vec::from_iter(signed).join(", ")).filter(|it| !it.is_empty());
    let jars = jars.as_deref().unwrap_or("jars");
    seen.is_large(time, 0.0).then(|| format!("Verifying the signatures of {jars} takes {time}."))
}

/// Where a bean waits for JPA that starts in the background already.
const AWAITS_BACKGROUND: [&str; 2] = [
    "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean.getNativeEntityManagerFactory",
    "org.springframework.orm.hibernate5.LocalSessionFactoryBuilder$BootstrapSessionFactoryInvocationHandler.",
];

fn idle_beans(seen: &Observations) -> Option<String> {
    let steps = &seen.run.steps;
    let idle = seen.culprits.iter().filter_map(|Culprit { step, cause, samples }| {
        let verbs = [(Cause::Sleeping, "sleeps"), (Cause::Waiting, "waits")];
        let (_, verb) = verbs.iter().find(|(idle, _)| idle == cause)?;
        let awaits = |frame: &&Frame| is_among(frame, &AWAITS_BACKGROUND);
        let movable = samples.iter().filter(|(stack, _)| !stack.iter().any(awaits));
        let time: Nanos = movable.map(|(_, time)| *time).sum();
        // A bean that never ended would hang in the background too.
        let can_move = step.kind == StepKind::Bean && !steps.is_background(step) && !step.open;
        (can_move && time >= NOTICEABLE).then(|| format!("{} {verb} for {time}", steps.label(step)))
    });
    Some(idle.collect::<Vec<_>>()).filter(|idle| !idle.is_empty()).map(|idle| idle.join("; ") + ".")
}

fn slow_local_host(seen: &Observations) -> Option<String> {
    let methods = ["java.net.InetAddress.getLocalHost"];
    let time = seen.time_in(&methods, |cause| matches!(cause, Cause::Network | Cause::Waiting));
    seen.is_large(time, 0.0).then(|| format!("InetAddress.getLocalHost takes {time}."))
}

fn blocked_secure_random(seen: &Observations) -> Option<String> {
    let methods = ["sun.security.provider.NativePRNG", "sun.security.provider.SeedGenerator"];
    let time = seen.time_in(&methods, |cause| matches!(cause, Cause::Disk | Cause::Waiting));
    seen.is_large(time, 0.0).then(|| format!("SecureRandom waits {time} for entropy."))
}

fn wide_scan(seen: &Observations) -> Option<String> {
    let scan = "org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider.findCandidateComponents";
    let time = seen.time_in(&[scan], |_| true);
    seen.is_large(time, 0.1).then(|| format!("Scanning for components takes {time}."))
}

/// An agent that is loaded before the probe is not sampled, and shows as the probe's late start.
fn slow_agent(seen: &Observations) -> Option<String> {
    const JVM_BOOT: Nanos = Nanos::from_millis(1000);
    let agents = seen.environment.agents.as_ref().filter(|agents| !agents.is_empty())?;
    let time = seen.time_in(&["sun.instrument.InstrumentationImpl."], |_| true);
    let before = seen.sampling.from - seen.run.instants.program_zero();
    let agents = agents.join(" ");
    if seen.is_large(time, 0.05) {
        return Some(format!("Agents take {time}: {agents}"));
    }
    (before >= JVM_BOOT && seen.run.probe_cost.is_some()).then(|| {
        format!("{before} passed before the probe's first instruction, with these agents: {agents}")
    })
}
