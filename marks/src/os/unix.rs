use std::ffi::CStr;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

fn clock(id: libc::clockid_t) -> Duration {
    // SAFETY: a timespec is only integers, and the pointer is to a live one.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(id, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn now() -> Duration {
    #[cfg(target_vendor = "apple")]
    return clock(libc::CLOCK_UPTIME_RAW);
    #[cfg(not(target_vendor = "apple"))]
    clock(libc::CLOCK_MONOTONIC)
}

pub fn parent_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

pub fn without_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
}

pub fn file_size_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live rlimit.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as _)
}

/// Field 22 of `/proc/self/stat`, in ticks of the boot clock and rounded down; see proc(5).
#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn process_start() -> Option<Duration> {
    let stat = std::fs::read("/proc/self/stat").ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let ticks: u64 = stat.rsplit_once(") ")?.1.split(' ').nth(19)?.parse().ok()?;
    // SAFETY: it takes no pointer.
    let per_second = u32::try_from(unsafe { libc::sysconf(libc::_SC_CLK_TCK) }).ok()?;
    let age = clock(libc::CLOCK_BOOTTIME)
        .checked_sub(Duration::from_secs(ticks).checked_div(per_second)?)?;
    now().checked_sub(age)
}

#[cfg(target_os = "macos")]
pub fn process_start() -> Option<Duration> {
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: the struct is only integers, and the call writes at most `size` bytes of it.
    let (filled, info) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let buffer = (&raw mut info).cast();
        (libc::proc_pidinfo(libc::getpid(), libc::PROC_PIDTBSDINFO, 0, buffer, size), info)
    };
    let start =
        Duration::from_secs(info.pbi_start_tvsec) + Duration::from_micros(info.pbi_start_tvusec);
    let age = clock(libc::CLOCK_REALTIME).checked_sub(start).filter(|_| filled == size)?;
    now().checked_sub(age)
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_os = "macos")))]
pub fn process_start() -> Option<Duration> {
    None
}

/// # Safety
///
/// `name` is null, or a C string that lives through the call.
unsafe fn path_at(name: *const libc::c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
    // The kernel's own vDSO has a name but no path.
    Some(name.to_string_lossy().into_owned()).filter(|name| name.contains('/'))
}

/// The loader lists the program itself first.
#[cfg(not(target_vendor = "apple"))]
pub fn loaded_libraries() -> Vec<String> {
    unsafe extern "C" fn collect(
        info: *mut libc::dl_phdr_info,
        _: usize,
        all: *mut libc::c_void,
    ) -> libc::c_int {
        // SAFETY: the loader passes a live entry, and the pointer that it was given below.
        unsafe { (*all.cast::<Vec<Option<String>>>()).push(path_at((*info).dlpi_name)) };
        0
    }
    let mut all = Vec::<Option<String>>::new();
    // SAFETY: the vector outlives the call, and `collect` takes it for what it is.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut all).cast()) };
    all.into_iter().skip(1).flatten().collect()
}

/// The loader lists the program itself first.
#[cfg(target_vendor = "apple")]
pub fn loaded_libraries() -> Vec<String> {
    unsafe extern "C" {
        safe fn _dyld_image_count() -> u32;
        safe fn _dyld_get_image_name(index: u32) -> *const libc::c_char;
    }
    // SAFETY: the loader owns the names, and gives null for an index that has just gone.
    (1.._dyld_image_count())
        .filter_map(|index| unsafe { path_at(_dyld_get_image_name(index)) })
        .collect()
}
