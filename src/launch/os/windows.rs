//! Windows, which has no signals: a process can only be ended, and each is a group by itself.

use std::io::{self, PipeReader, PipeWriter};
use std::net::{SocketAddr, TcpStream};
use std::os::windows::io::{AsRawHandle, AsRawSocket, FromRawHandle, OwnedHandle};
use std::os::windows::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::ptr::null_mut;
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use windows_sys::Win32::Networking::WinSock::{
    SIO_TCP_INITIAL_RTO, TCP_INITIAL_RTO_DEFAULT_RTT, TCP_INITIAL_RTO_NO_SYN_RETRANSMISSIONS,
    TCP_INITIAL_RTO_PARAMETERS, WSAIoctl,
};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, GetExitCodeProcess, INFINITE, OpenProcess,
    PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

use super::request::Request;
use crate::model::{Nanos, Usage};

pub const SHELL: &str = "cmd";

/// `cmd` does not read the quoting that other programs do. With `/S` it drops just the outer quotes.
pub fn pass_script<'a>(shell: &'a mut Command, script: &str) -> &'a mut Command {
    shell.raw_arg(format!("/D /S /C \"{script}\""))
}

/// The clock of Java's `System.nanoTime`.
pub fn now() -> Nanos {
    let (mut count, mut per_second) = (0, 1);
    // SAFETY: both pointers are to live integers.
    unsafe {
        QueryPerformanceCounter(&mut count);
        QueryPerformanceFrequency(&mut per_second);
    }
    Nanos((i128::from(count) * 1_000_000_000 / i128::from(per_second.max(1))) as i64)
}

/// So that it misses the console's Ctrl-C.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

/// Always a pipe.
pub fn output_channel(_as_terminal: bool) -> io::Result<(PipeReader, PipeWriter)> {
    io::pipe()
}

/// It fails as soon as it is refused. Left to itself, Windows would try again after half a second.
pub fn connect(address: &SocketAddr, timeout: Duration) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(*address), Type::STREAM, None)?;
    let once = TCP_INITIAL_RTO_PARAMETERS {
        Rtt: TCP_INITIAL_RTO_DEFAULT_RTT as u16,
        MaxSynRetransmissions: TCP_INITIAL_RTO_NO_SYN_RETRANSMISSIONS as u8,
    };
    let (handle, size) = (socket.as_raw_socket() as usize, size_of_val(&once) as u32);
    let (given, none) = ((&raw const once).cast(), null_mut());
    // SAFETY: the socket is open, the pointers are to live values, and the call is over when it returns.
    unsafe {
        WSAIoctl(handle, SIO_TCP_INITIAL_RTO, given, size, none, 0, &mut 0, null_mut(), None)
    };
    socket.connect_timeout(&(*address).into(), timeout)?;
    Ok(socket.into())
}

pub fn close_at_once(_stream: TcpStream) {}

fn open(pid: u32, access: u32) -> Option<OwnedHandle> {
    // SAFETY: the call takes no pointer.
    let handle = unsafe { OpenProcess(access, 0, pid) };
    // SAFETY: a handle that is not null is open, and nobody else's.
    (!handle.is_null()).then(|| unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub(super) fn group_of(pid: u32) -> u32 {
    pid
}

/// Ctrl-Break would make a JVM print its threads and carry on, so either request ends the process.
pub(super) fn signal(pid: u32, request: Request) {
    let ends = matches!(request, Request::Term | Request::Kill);
    if let Some(process) = open(pid, PROCESS_TERMINATE).filter(|_| ends) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(process.as_raw_handle(), 1) };
    }
}

pub(super) fn signal_group(group: u32, request: Request) {
    signal(group, request);
}

pub fn await_exit(pid: u32) -> Option<ExitStatus> {
    let process = open(pid, PROCESS_SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION)?;
    let mut code = 0;
    // SAFETY: the handle is open, and the pointer is to a live integer.
    let is_known = unsafe {
        WaitForSingleObject(process.as_raw_handle(), INFINITE);
        GetExitCodeProcess(process.as_raw_handle(), &mut code) != 0
    };
    is_known.then(|| ExitStatus::from_raw(code))
}

pub fn reap(child: &mut Child) -> Usage {
    let _ = child.kill();
    let _ = child.wait();
    Usage::default()
}

/// To follow "the program".
pub fn describe_exit(status: ExitStatus) -> String {
    format!("exited with status {}", status.code().unwrap_or_default())
}
