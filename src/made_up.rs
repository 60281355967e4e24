//! Starts that are made to order, for the tests beside the code. Times are milliseconds.

use crate::model::{Nanos, Recording};

pub fn ms(millis: i64) -> Nanos {
    Nanos::from_millis(millis)
}

/// Each line is `MILLIS THREAD EVENT`, of a process that started at 0 on thread 1.
pub fn events<S: AsRef<str>>(lines: &[S]) -> Recording {
    let mut text = "@coldstart/1 0 7 1 process 0\n".to_owned();
    for line in lines {
        let (at, event) = line.as_ref().split_once(' ').unwrap();
        text += &format!("@coldstart/1 {} 7 {event}\n", ms(at.parse().unwrap()).0);
    }
    crate::read::recording(text.as_bytes()).unwrap()
}

/// Spring is called after `before`, and creates these beans one after the other.
pub fn beans(before: i64, beans: &[(&str, i64)], facts: &[&str]) -> Recording {
    let mut lines = vec![
        format!("{before} 1 fact spring.runAt {}", ms(before).0),
        format!("{before} 1 begin 0 spring.context.refresh"),
    ];
    let mut now = before;
    for (name, time) in beans {
        lines.push(format!("{now} 1 begin 1 spring.beans.instantiate"));
        lines.push(format!("{now} 1 tag 1 beanName {name}"));
        now += time;
        lines.extend([format!("{now} 1 end 1"), format!("{now} 1 bean {name}")]);
    }
    lines.extend([format!("{now} 1 end 0"), format!("{now} 1 ready")]);
    lines.push(format!("{now} 1 fact beanCount {}", beans.len()));
    lines.extend(facts.iter().map(|fact| format!("{now} 1 fact {fact}")));
    events(&lines)
}

/// One recording of all these starts.
pub fn runs<const N: usize>(starts: [Recording; N]) -> Recording {
    let mut all = starts[0].clone();
    starts[1..].iter().for_each(|start| all.push(start.reported().clone()));
    all
}

/// A `gauge` line at `MILLIS THREAD`, with the sums so far.
pub fn gauge(at: &str, bytes: i64, classes: i64, [cpu, queued, paused]: [i64; 3]) -> String {
    format!("{at} gauge {} {classes} {bytes} {} {}", ms(cpu).0, ms(queued).0, ms(paused).0)
}

/// A bean, and what it does.
#[derive(Clone, Copy, Default)]
pub struct Working {
    pub name: &'static str,
    pub megabytes: i64,
    pub classes: i64,
    pub cpu: i64,
    pub queued: i64,
    pub blocked: i64,
}

/// A start of these beans, in which other threads allocate `beside` megabytes.
pub fn working(beans: &[Working], beside: i64, facts: &[&str]) -> Recording {
    let mut lines = vec!["0 1 fact spring.runAt 0".to_owned()];
    let (mut now, mut sum) = (0, Working::default());
    for bean in beans {
        lines.push(format!("{now} 1 begin 1 spring.beans.instantiate"));
        lines.push(format!("{now} 1 tag 1 beanName {}", bean.name));
        now += bean.cpu + bean.queued + bean.blocked;
        (sum.megabytes, sum.classes) = (sum.megabytes + bean.megabytes, sum.classes + bean.classes);
        (sum.cpu, sum.queued) = (sum.cpu + bean.cpu, sum.queued + bean.queued);
        lines.push(format!("{now} 1 end 1"));
        let (bytes, times) = (sum.megabytes * 1_000_000, [sum.cpu, sum.queued, 0]);
        lines.push(gauge(&format!("{now} 1"), bytes, sum.classes, times));
    }
    lines.push(format!("{now} 1 ready"));
    let bytes = (sum.megabytes + beside) * 1_000_000;
    lines.push(format!("{now} 1 fact work.allocatedBytes {bytes}"));
    lines.push(format!("{now} 1 fact cpuNs {}", ms(sum.cpu).0));
    lines.extend(facts.iter().map(|fact| format!("{now} 1 fact {fact}")));
    events(&lines)
}

/// A start whose one step loads these classes and uses this much CPU time, in 100 ms.
pub fn counted(classes: i64, cpu: i64) -> Recording {
    let bean = Working { name: "a", classes, cpu, blocked: 100 - cpu, ..Working::default() };
    working(&[bean], 0, &[])
}
