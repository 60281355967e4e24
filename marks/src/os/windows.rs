use std::fs::OpenOptions;
use std::time::Duration;

use windows_sys::Win32::Foundation::{FILETIME, HMODULE};
use windows_sys::Win32::System::LibraryLoader::GetModuleFileNameW;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::SystemInformation::GetSystemTimePreciseAsFileTime;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

const MOST_MODULES: usize = 4096;
const LONGEST_PATH: usize = 32_768;

pub fn now() -> Duration {
    let (mut count, mut per_second) = (0, 1);
    // SAFETY: both pointers are to live integers.
    unsafe {
        QueryPerformanceCounter(&mut count);
        QueryPerformanceFrequency(&mut per_second);
    }
    Duration::from_nanos((i128::from(count) * 1_000_000_000 / i128::from(per_second.max(1))) as u64)
}

/// Finding it takes a snapshot of all processes, which would cost more than it gains.
pub fn parent_id() -> Option<u32> {
    None
}

pub fn without_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn file_size_limit() -> Option<u64> {
    None
}

pub fn process_start() -> Option<Duration> {
    let [mut created, mut exited, mut kernel, mut user, mut wall] = [FILETIME::default(); 5];
    // SAFETY: all the pointers are to live values, and a process's own handle is always valid.
    let succeeded = unsafe {
        GetSystemTimePreciseAsFileTime(&mut wall);
        GetProcessTimes(GetCurrentProcess(), &mut created, &mut exited, &mut kernel, &mut user)
    };
    // In units of 100 ns.
    let units =
        |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    let age = units(wall).checked_sub(units(created)).filter(|_| succeeded != 0)?;
    now().checked_sub(Duration::from_nanos(age.checked_mul(100)?))
}

/// The loader lists the program itself first.
pub fn loaded_libraries() -> Vec<String> {
    let mut modules: Vec<HMODULE> = vec![std::ptr::null_mut(); MOST_MODULES];
    let (room, mut needed) = (size_of_val(&modules[..]) as u32, 0);
    // SAFETY: the call writes at most `room` bytes.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut needed) };
    modules.truncate(needed as usize / size_of::<HMODULE>());
    let mut path = vec![0; LONGEST_PATH];
    let paths = modules.into_iter().skip(1).map(|module| {
        // SAFETY: the call writes at most that many units, and fails for a module that has gone.
        let length = unsafe { GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH as u32) };
        String::from_utf16_lossy(&path[..length as usize])
    });
    paths.filter(|path| !path.is_empty()).collect()
}
