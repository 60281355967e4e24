//! What the kernel counts for some processes, with all that they have waited for, and for the machine.

use std::fs;

use procfs_core::process::{Io, SmapsRollup, Stat, Status};

use crate::launch::os::{self, as_its_user, proc};
use crate::model::{Nanos, Totals};

/// The CPU time is that of all threads.
pub fn of_processes(pids: &[u32]) -> Totals {
    let each = Vec::from_iter(pids.iter().filter_map(|pid| of_process(*pid)));
    let sum = Totals::from_fn(|total| {
        each.iter().map(total).sum::<Option<i64>>().filter(|_| !each.is_empty())
    });
    Totals { peak_memory_bytes: peak_bytes(pids), ..sum }
}

fn of_process(pid: u32) -> Option<Totals> {
    let stat: Stat = proc::read(pid, "stat")?;
    let own = os::cpu_time(pid).unwrap_or(os::time_of(stat.utime + stat.stime));
    // Each of its children's two times is rounded down.
    let grain = os::time_of(if stat.cminflt > 0 { 2 } else { 0 });
    let read = as_its_user(pid, || proc::read::<Io>(pid, "io"));
    Some(Totals {
        program_cpu_ns: Some((own + os::time_of((stat.cutime + stat.cstime) as u64)).0),
        cpu_grain_ns: Some(grain.0),
        read_bytes: read.map(|it| it.rchar as i64),
        read_calls: read.map(|it| it.syscr as i64),
        page_faults: Some((stat.minflt + stat.cminflt + stat.majflt + stat.cmajflt) as i64),
        ..Totals::default()
    })
}

/// Each has its share of the pages that are no file's. Whoever else maps a file would move a share of that,
/// so the files count as they do for the one that has the most.
fn peak_bytes(pids: &[u32]) -> Option<i64> {
    let all = pids.iter().filter_map(|&pid| {
        let Status { vmhwm, vmrss, rssfile, .. } = proc::read(pid, "status")?;
        let (peak, now, files) = (vmhwm? * 1024, vmrss? * 1024, rssfile? * 1024);
        let share = (pids.len() > 1).then(|| as_its_user(pid, || share_of(pid))).flatten();
        Some([share.unwrap_or(now.saturating_sub(files)), files, peak.saturating_sub(now)])
    });
    let [own, files, freed] = all.reduce(|a, b| [a[0] + b[0], a[1].max(b[1]), a[2].max(b[2])])?;
    Some((own + files + freed) as i64)
}

fn share_of(pid: u32) -> Option<u64> {
    let rollup: SmapsRollup = proc::read(pid, "smaps_rollup")?;
    let sizes = &rollup.memory_map_rollup.0.first()?.extension.map;
    Some(sizes.get("Pss_Anon")? + sizes.get("Pss_Shmem")?)
}

/// All the time of its processors but the idle, with what a hypervisor took; see proc_stat(5).
pub fn of_machine() -> Option<Nanos> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let ticks = stat.split_ascii_whitespace().skip(1).map_while(|it| it.parse().ok());
    let [user, nice, system, _, _, irq, soft_irq, steal, ..] = Vec::<u64>::from_iter(ticks)[..]
    else {
        return None;
    };
    Some(os::time_of(user + nice + system + irq + soft_irq + steal))
}
