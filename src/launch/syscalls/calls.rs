//! What a system call is called, and which of its arguments says what file it is about.

use std::borrow::Cow;

use syscalls::{Errno, Sysno};

/// The bit of `AUDIT_ARCH_*` for a 64-bit program. A 32-bit one on the same machine has other numbers.
const IS_64_BIT: u32 = 0x8000_0000;

/// By their places among the arguments.
pub enum Operand {
    Path(usize),
    /// From the folder that the argument before it has open.
    PathAt(usize),
    /// The first argument has it open.
    Descriptor,
    None,
}

pub fn name(arch: u32, number: u64) -> Cow<'static, str> {
    let is_native = (arch & IS_64_BIT != 0) == cfg!(target_pointer_width = "64");
    match Sysno::new(number as usize).filter(|_| is_native) {
        Some(call) => call.name().into(),
        None if is_native => format!("call {number}").into(),
        None => format!("32-bit call {number}").into(),
    }
}

pub fn error_name(error: i32) -> String {
    // The kernel's own codes for a call that a signal has cut short.
    let error = if (512..=516).contains(&error) { libc::EINTR } else { error };
    Errno::new(error).name().map_or_else(|| format!("error {error}"), str::to_owned)
}

pub fn operand(name: &str) -> Operand {
    match name {
        "open" | "creat" | "stat" | "lstat" | "statfs" | "access" | "readlink" | "execve"
        | "chdir" | "mkdir" | "rmdir" | "mknod" | "unlink" | "rename" | "link" | "chmod"
        | "chown" | "lchown" | "truncate" | "utime" | "utimes" | "getxattr" | "lgetxattr"
        | "setxattr" | "lsetxattr" | "listxattr" | "llistxattr" => Operand::Path(0),
        "symlink" | "inotify_add_watch" => Operand::Path(1),
        "openat" | "openat2" | "newfstatat" | "fstatat" | "statx" | "faccessat" | "faccessat2"
        | "readlinkat" | "execveat" | "mkdirat" | "mknodat" | "unlinkat" | "renameat"
        | "renameat2" | "linkat" | "fchmodat" | "fchmodat2" | "fchownat" | "utimensat" => {
            Operand::PathAt(1)
        }
        "symlinkat" => Operand::PathAt(2),
        "read" | "readv" | "pread64" | "preadv" | "write" | "writev" | "pwrite64" | "pwritev"
        | "lseek" | "fstat" | "close" | "getdents64" | "fsync" | "fdatasync" | "ftruncate"
        | "fallocate" | "fchmod" | "fchown" | "flock" | "copy_file_range" => Operand::Descriptor,
        _ => Operand::None,
    }
}
