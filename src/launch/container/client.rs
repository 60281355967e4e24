//! The engine's client while it runs one container. Dropping it removes the container.
//!
//! The wrapper inside gets its orders on standard input, and stops when that ends. So it stops however coldstart does.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use crate::launch::engine::Labelled;
use crate::launch::os::{self, Family};
use crate::launch::output::TAIL;
use crate::launch::start::Running;
use crate::launch::{Console, interrupt};
use crate::model::{Nanos, secrets};
use crate::read::events::wrapped::Told;

const POLL: Duration = Duration::from_millis(20);
/// Beyond the grace period: for the program's last words, its recording, and the engine's own work.
const TO_END: Nanos = Nanos::from_secs(20);

pub struct Client {
    child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    /// What the client itself has printed last.
    pub last_lines: VecDeque<String>,
    container: Labelled,
    console: Arc<dyn Console>,
    grace: Nanos,
    /// Once the wrapper has been told to stop.
    gives_up_at: Option<Nanos>,
}

fn pass_on(stream: impl io::Read + Send + 'static, lines: Sender<String>) {
    let text = |line: Vec<u8>| String::from_utf8_lossy(&line).into_owned();
    thread::spawn(move || {
        BufReader::new(stream)
            .split(b'\n')
            .map_while(Result::ok)
            .try_for_each(|it| lines.send(text(it)))
    });
}

impl Client {
    pub fn spawn(
        mut command: Command,
        orders: String,
        container: Labelled,
        grace: Nanos,
        console: Arc<dyn Console>,
    ) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, (sender, lines)) =
            (os::in_own_group(&mut command).spawn()?, mpsc::channel());
        child.stdout.take().into_iter().for_each(|it| pass_on(it, sender.clone()));
        child.stderr.take().into_iter().for_each(|it| pass_on(it, sender.clone()));
        let mut input = child.stdin.take();
        // A client that has failed says why.
        input.iter_mut().for_each(|it| _ = writeln!(it, "{orders}"));
        Ok(Self {
            child,
            input,
            lines,
            last_lines: VecDeque::new(),
            container,
            console,
            grace,
            gives_up_at: None,
        })
    }

    pub fn family(&self) -> Family {
        Family::of_group(self.child.id())
    }

    /// What the wrapper tells next, but for what is only shown. None once the client has ended, or at the deadline.
    pub fn next(&mut self, deadline: Nanos) -> Option<Told> {
        while os::now() < self.gives_up_at.unwrap_or(deadline) && !interrupt::is_insisted_on() {
            if interrupt::is_requested() {
                self.stop();
            }
            match self.lines.recv_timeout(POLL) {
                Ok(line) => match Told::in_line(&line) {
                    Some(Told::Note(text)) => self.console.note(&text),
                    Some(Told::Output(text)) => self.console.output(&text),
                    Some(told) => return Some(told),
                    None => {
                        self.last_lines.push_back(secrets::mask_message(&line));
                        self.last_lines.drain(..self.last_lines.len().saturating_sub(TAIL));
                    }
                },
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        None
    }

    /// With a line, since not every engine passes the end of the input on.
    fn stop(&mut self) {
        self.input.take().into_iter().for_each(|mut it| _ = writeln!(it));
        self.gives_up_at.get_or_insert(os::now() + self.grace + TO_END);
    }

    /// As words that follow the client's name. None for one that goes on.
    pub fn ending(&mut self) -> Option<String> {
        let deadline = os::now() + Nanos::from_millis(200);
        while os::now() < deadline && matches!(self.child.try_wait(), Ok(None)) {
            thread::sleep(POLL);
        }
        self.child.try_wait().ok().flatten().map(os::describe_exit)
    }
}

impl Running for Client {
    fn stay(mut self: Box<Self>) -> Option<String> {
        while self.next(Nanos::MAX).is_some() {}
        self.ending().filter(|_| !interrupt::is_requested())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.stop();
        while self.next(Nanos::MAX).is_some() {}
        let mut removed = self.container.remove();
        if self.ending().is_none() {
            self.family().stop(Duration::from_secs(1), interrupt::is_insisted_on);
            let _ = self.child.wait();
            // It may still have been making the container.
            removed = self.container.remove();
        }
        if let Err(why) = removed {
            let label = &self.container.label;
            self.console
                .note(&format!("The container with the label {label} could not be removed: {why}"));
        }
    }
}
