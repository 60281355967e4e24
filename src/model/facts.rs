//! What a process has said of itself, by key.

// The keys of the JVM's probe and of the marks libraries. Of one that comes twice the last value counts, unless it says
// "one for each". An instant is on the line's own clock.
//
// - `writer`: who writes: `probe`, or a marks library. It promises `done`, which coldstart awaits for up to 30 s after
//   ready, untimed.
// - `processors`: how many the runtime may use.
// - `cpuNs`, `peakBytes`: the process's CPU time and its most resident memory, at ready.
// - `module`: one for each module that the JVM resolved, or shared library that the process loaded.
// - `endpoint`: one for each request that Spring maps to a method, as `GET /orders`.
// - `hearsCalls`: `true` if it writes a line for each call. Without it, `call` lines are not used.
// - `port`: the one that its server has, for a bare path of `--first-request`.
// - `marks.dropped`: how many marks and spans a marks library dropped past its cap.
// - `work.allocatedBytes`, `work.loaded`: the bytes that all threads allocated, and the classes loaded, at ready.
// - `pathLength`: the length of the URL that the framework's code was loaded from.
// - `probe.costNs`: the time that the probe's own code took: CPU time, once the JVM's counters are loaded.
// - `probe.threadsCpuNs`: the CPU time of the probe's own threads, which is no part of the work.
// - `probe.threadAt`: the instant at which the thread of `main` began. In a log it stands in for `jvm.startAt`, which a
//   JVM that gets KILL never writes.
// - `probe.error`: one for each fault inside the probe; it becomes the warning `probe-error`.
// - `why.intervalNs`: the time between samples. Without it, `sample` lines are not used.
// - `why.light`: `true` for the sampling of every start, which is no difference between two recordings.
// - `why.from`, `why.until`: the instants at which sampling began and ended.
// - `why.gcNs`: the sum of the pauses for garbage collection.
// - `why.heapBytes`, `why.heapMaxBytes`: the size of the heap at ready, and its maximum.
// - `why.throttled`: the share, from 0 to 1, of the CPU quota's periods in which it ran out.
// - `jdk`, `jdk.vendor`: `java.version` and `java.vendor`.
// - `jvm.startAt`: the instant at which the JVM started, which ends the phase `launcher`. It also says that the list of
//   flags is known.
// - `jvm.flag`: one for each flag of the JVM, agents among them.
// - `jvm.option`: one `NAME=VALUE` for each option that moves the counts of work or the memory, as the JVM has settled
//   it.
// - `jvm.sharing`: `true` if the JVM uses an archive of classes; `false` beside an archive's flag is `archive-unused`.
// - `jvm.archiveMapped`: on Linux, whether the file of `-XX:SharedArchiveFile` is in memory; `false` is
//   `archive-unused` too.
// - `spring.expected`: `true` where Spring Boot is on the class path, so that coldstart need not read the file as
//   often.
// - `spring.hook`: `installed` once Spring Boot is found, or `too-old` before Boot 2.4; it explains `no-spring`.
// - `spring.runAt`: the instant at which `SpringApplication.run` was called. After it, an exit without `ready` is a
//   failure.
// - `spring.startedNs`: the figure of Spring's "Started in" line.
// - `boot`: the version of Spring Boot.
// - `packaging`: how the application was started, such as `executable jar` or `extracted jar`.
// - `mainClass`: the application's main class, whose package counts as its own code.
// - `profile`: one for each active profile.
// - `beanCount`: the number of bean definitions.
// - `wiring`: all `edge` lines have been written; without it they are not used.

use std::str::FromStr;

use super::Nanos;

#[derive(Clone, Debug, Default)]
pub struct Facts(foldhash::HashMap<String, Vec<String>>);

impl Facts {
    pub fn add(&mut self, key: &str, value: String) {
        self.0.entry(key.to_owned()).or_default().push(value);
    }

    pub fn set(&mut self, key: &str, value: String) {
        self.0.insert(key.to_owned(), vec![value]);
    }

    pub fn all(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    /// Its latest word on the matter.
    pub fn get<T: FromStr>(&self, key: &str) -> Option<T> {
        self.all(key).last()?.parse().ok()
    }

    pub fn time(&self, key: &str) -> Option<Nanos> {
        self.get(key).map(Nanos)
    }

    pub fn says(&self, key: &str, value: &str) -> bool {
        self.all(key).iter().any(|said| said == value)
    }
}
