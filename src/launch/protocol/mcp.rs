//! Speaks the Model Context Protocol over standard input and output:
//! <https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio>.
//!
//! It opens with `initialize`, which a server of either generation must answer. The specification has a client try
//! `server/discover` first, but an older server may leave that unanswered, which cannot be told from a slow start.

use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use serde_json::{Value, json};

use super::interface::{Answered, Protocol};
use crate::launch::output::Source;
use crate::launch::signal::Signal;
use crate::launch::{interrupt, os};
use crate::model::{Code, Nanos, Run, Warning, secrets};

/// The last revision that has a handshake, and the first that has none.
const WITH_HANDSHAKE: &str = "2025-11-25";
const CURRENT: &str = "2026-07-28";
const LIST: &str = "tools/list";

/// The ids of the requests.
const INITIALIZE: u64 = 1;
const DISCOVER: u64 = 2;

const LONGEST_LINE: u64 = 64 << 20;
const LONGEST_QUOTE: usize = 80;

pub struct Mcp {
    session: Arc<Session>,
    answers: Receiver<(Value, Nanos)>,
    next_id: AtomicU64,
}

struct Session {
    input: Mutex<PipeWriter>,
    /// The id of the request that opened it, and the server's capabilities.
    opened: OnceLock<(u64, Value)>,
    /// The errors for `initialize` and for `server/discover`.
    refusals: [OnceLock<String>; 2],
    first_stray: OnceLock<String>,
}

fn client() -> Value {
    json!({"name": "coldstart", "version": env!("CARGO_PKG_VERSION")})
}

/// What takes the place of the handshake, in each request.
fn current_params() -> Value {
    json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": CURRENT,
        "io.modelcontextprotocol/clientInfo": client(),
        "io.modelcontextprotocol/clientCapabilities": {},
    }})
}

fn error_in(answer: &Value) -> Option<String> {
    let error = answer.get("error")?;
    let message = error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned);
    Some(secrets::mask_message(&message))
}

/// The text before a message, and the message. A `print` without a line end puts both on one line.
fn split(line: &str) -> (&str, Option<Value>) {
    const MOST_TRIED: usize = 8;
    let message_at = |(at, _)| {
        let value: Value = serde_json::from_str(&line[at..]).ok()?;
        (value["jsonrpc"] == "2.0").then(|| (&line[..at], Some(value)))
    };
    line.match_indices('{').take(MOST_TRIED).find_map(message_at).unwrap_or((line, None))
}

impl Mcp {
    /// The first request waits in the pipe, as it does when a client starts a server.
    pub fn connect(
        command: &mut Command,
        signals: Sender<Signal>,
        output: &mut Vec<Source>,
    ) -> io::Result<Self> {
        let ((its_input, input), (printed, its_output)) = (io::pipe()?, io::pipe()?);
        let (strays, mut to_strays) = io::pipe()?;
        command.stdin(its_input).stdout(its_output);
        output.push(Source::of(strays));
        let (opened, refusals, first_stray) = Default::default();
        let session = Arc::new(Session { input: input.into(), opened, refusals, first_stray });
        let params =
            json!({"protocolVersion": WITH_HANDSHAKE, "capabilities": {}, "clientInfo": client()});
        session.write(json!({"id": INITIALIZE, "method": "initialize", "params": params}));

        let (own, (to_answers, answers)) = (session.clone(), mpsc::channel());
        thread::spawn(move || {
            let (mut printed, mut bytes) = (BufReader::new(printed), Vec::new());
            while let Ok(1..) = printed.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes) {
                let (at, line) = (os::now(), String::from_utf8_lossy(&bytes));
                let (stray, message) = split(&line);
                if !stray.trim().is_empty() {
                    own.first_stray.get_or_init(|| secrets::mask_message(stray.trim()));
                    let _ = writeln!(to_strays, "{}", stray.trim_end());
                }
                match message {
                    Some(message) if message.get("method").is_some() => own.answer(&message),
                    Some(message) if own.opened.get().is_some() => {
                        _ = to_answers.send((message, at))
                    }
                    Some(message) => {
                        own.open(&message, at).into_iter().for_each(|it| _ = signals.send(it))
                    }
                    None => {}
                }
                bytes.clear();
            }
        });
        Ok(Self { session, answers, next_id: (DISCOVER + 1).into() })
    }
}

impl Session {
    /// A server that has gone shows in its exit.
    fn write(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let _ = self.input.lock().map(|mut it| it.write_all(format!("{message}\n").as_bytes()));
    }

    fn open(&self, answer: &Value, at: Nanos) -> Option<Signal> {
        let id = answer["id"].as_u64().filter(|it| [INITIALIZE, DISCOVER].contains(it))?;
        let Some(error) = error_in(answer) else {
            if id == INITIALIZE {
                self.write(json!({"method": "notifications/initialized"}));
            }
            self.opened.get_or_init(|| (id, answer["result"]["capabilities"].clone()));
            return Some(Signal::Ready(at));
        };
        self.refusals[usize::from(id == DISCOVER)].get_or_init(|| error);
        if id == INITIALIZE {
            self.write(
                json!({"id": DISCOVER, "method": "server/discover", "params": current_params()}),
            );
        }
        (id == DISCOVER).then_some(Signal::Failed(at))
    }

    /// Under the handshake a server may have requests of its own.
    fn answer(&self, request: &Value) {
        let Some(id) = request.get("id") else { return };
        self.write(match request["method"] == "ping" {
            true => json!({"id": id, "result": {}}),
            false => json!({"id": id, "error": {"code": -32601, "message": "Method not found"}}),
        });
    }
}

impl Protocol for Mcp {
    fn request(&self) -> Option<String> {
        self.session.opened.get()?.1.get("tools").map(|_| LIST.to_owned())
    }

    fn send(&self, timeout: Nanos, has_exited: &dyn Fn() -> bool) -> Answered {
        let is_current = self.session.opened.get().is_some_and(|it| it.0 == DISCOVER);
        let params = if is_current { current_params() } else { json!({}) };
        let (id, sent) = (self.next_id.fetch_add(1, Ordering::Relaxed), os::now());
        self.session.write(json!({"id": id, "method": LIST, "params": params}));
        loop {
            let (answer, at) =
                interrupt::receive(&self.answers, sent + timeout - os::now(), has_exited)?;
            if answer["id"] == id {
                return error_in(&answer)
                    .map_or(Ok(sent..at), |it| Err(format!("the answer was an error: {it}")));
            }
        }
    }

    fn enter_into(&self, run: &mut Run) {
        if let Some((failure, old)) = run.failure.as_mut().zip(self.session.refusals[0].get()) {
            let current = self.session.refusals[1].get().map_or("no answer", String::as_str);
            failure.reason = Some(format!(
                "The server refused initialize ({old}) and server/discover ({current})."
            ));
        }
        run.warnings.extend(self.session.first_stray.get().map(|line| {
            let message = format!(
                "the server printed `{}` on standard output. That is not a message of MCP, and it breaks real \
                 clients: print it on standard error.",
                &line[..line.floor_char_boundary(LONGEST_QUOTE)]
            );
            Warning::new(Code::NotProtocol, message)
        }));
    }
}
