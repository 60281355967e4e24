//! Serves the Runtime API of AWS Lambda on loopback: <https://docs.aws.amazon.com/lambda/latest/dg/runtimes-api.html>.

use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::{io, thread};

use tiny_http::{Header, Request, Response, Server};

use super::interface::{Answered, Protocol};
use super::lambda_error::LambdaError;
use crate::launch::signal::Signal;
use crate::launch::{interrupt, os};
use crate::model::launch::{Event, Settings};
use crate::model::{Nanos, Run};

const API: &str = "/2018-06-01/runtime/";
const ARN: &str = "arn:aws:lambda:us-east-1:000000000000:function:coldstart";

/// Those of Lambda's that a runtime reads. A region or credentials would replace the user's own.
const DEFAULTS: [(&str, &str); 6] = [
    ("AWS_LAMBDA_FUNCTION_NAME", "coldstart"),
    ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
    ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "1024"),
    ("AWS_LAMBDA_INITIALIZATION_TYPE", "on-demand"),
    ("AWS_LAMBDA_LOG_GROUP_NAME", "/aws/lambda/coldstart"),
    ("AWS_LAMBDA_LOG_STREAM_NAME", "coldstart"),
];

pub struct Lambda {
    server: Arc<Server>,
    event: Option<Event>,
    /// The runtime's requests for an event, each held until there is one.
    polls: Receiver<Request>,
    results: Receiver<Result<Nanos, LambdaError>>,
    init_error: Arc<OnceLock<LambdaError>>,
}

struct Handler {
    is_ready: bool,
    signals: Sender<Signal>,
    polls: Sender<Request>,
    results: Sender<Result<Nanos, LambdaError>>,
    init_error: Arc<OnceLock<LambdaError>>,
}

impl Lambda {
    pub fn serve(
        settings: &Settings,
        command: &mut Command,
        signals: Sender<Signal>,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        // An event that takes two writes would otherwise wait 40 ms for an acknowledgement.
        #[cfg(unix)]
        rustix::net::sockopt::set_tcp_nodelay(&listener, true)?;
        command.env("AWS_LAMBDA_RUNTIME_API", listener.local_addr()?.to_string());
        command.envs(DEFAULTS.into_iter().filter(|(name, _)| settings.variable(name).is_none()));
        if settings.variable("LAMBDA_TASK_ROOT").is_none() {
            command.env(
                "LAMBDA_TASK_ROOT",
                settings.cwd.as_deref().unwrap_or(".".as_ref()).canonicalize()?,
            );
        }

        let server = Arc::new(Server::from_listener(listener, None).map_err(io::Error::other)?);
        let ((to_polls, polls), (to_results, results)) = (mpsc::channel(), mpsc::channel());
        let (own, init_error) = (server.clone(), Arc::<OnceLock<_>>::default());
        let mut handler = Handler {
            is_ready: false,
            signals,
            polls: to_polls,
            results: to_results,
            init_error: init_error.clone(),
        };
        thread::spawn(move || own.incoming_requests().for_each(|it| handler.handle(it)));
        Ok(Self { server, event: settings.requests.event.clone(), polls, results, init_error })
    }
}

impl Handler {
    fn handle(&mut self, mut request: Request) {
        let path = request.url().strip_prefix(API).unwrap_or_default().to_owned();
        let mut body = Vec::new();
        let (read, at) = (request.as_reader().read_to_end(&mut body), os::now());
        match Vec::from_iter(path.split('/'))[..] {
            ["invocation", "next"] => {
                if !std::mem::replace(&mut self.is_ready, true) {
                    let _ = self.signals.send(Signal::Ready(at));
                }
                return drop(self.polls.send(request));
            }
            ["invocation", _, "response"] => {
                let result =
                    read.map(|_| at).map_err(|it| LambdaError::of(it.to_string().as_bytes()));
                let _ = self.results.send(result);
            }
            ["invocation", _, "error"] => _ = self.results.send(Err(LambdaError::of(&body))),
            ["init", "error"] => {
                self.init_error.get_or_init(|| LambdaError::of(&body));
                let _ = self.signals.send(Signal::Failed(at));
            }
            _ => return drop(request.respond(Response::empty(404))),
        }
        let _ = request.respond(Response::from_string(r#"{"status":"OK"}"#).with_status_code(202));
    }
}

impl Protocol for Lambda {
    fn request(&self) -> Option<String> {
        self.event.as_ref().map(|it| it.name.clone())
    }

    fn send(&self, timeout: Nanos, has_exited: &dyn Fn() -> bool) -> Answered {
        let poll = interrupt::receive(&self.polls, timeout, has_exited)?;
        let deadline = (Nanos::since_1970() + timeout).to_duration().as_millis();
        let headers = [
            ("Content-Type", "application/json".to_owned()),
            (
                "Lambda-Runtime-Aws-Request-Id",
                format!("00000000-0000-4000-8000-{:012x}", fastrand::u64(..1 << 48)),
            ),
            ("Lambda-Runtime-Deadline-Ms", deadline.to_string()),
            ("Lambda-Runtime-Invoked-Function-Arn", ARN.to_owned()),
        ];
        let body = self.event.as_ref().map(|it| it.body.clone()).unwrap_or_default();
        let mut response = Response::from_data(body).with_chunked_threshold(usize::MAX);
        for (name, value) in headers {
            response.add_header(Header::from_bytes(name, value).expect("both are ASCII"));
        }
        let sent = os::now();
        poll.respond(response).map_err(|error| error.to_string())?;
        let answered = interrupt::receive(&self.results, timeout, has_exited)?;
        Ok(sent..answered.map_err(|error| format!("the handler reported {}", error.exception))?)
    }

    fn enter_into(&self, run: &mut Run) {
        if let Some((failure, error)) = run.failure.as_mut().zip(self.init_error.get()) {
            (failure.exception, failure.stack) =
                (vec![error.exception.clone()], error.stack.clone());
        }
    }
}

impl Drop for Lambda {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
