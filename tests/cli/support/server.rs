//! A server on loopback that gives fixed answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

pub struct Server {
    pub url: String,
    /// The head and the body of each request.
    pub requests: Receiver<String>,
}

pub fn serve(status: &str, body: &str) -> Server {
    serve_each(&[status], body)
}

/// Gives these statuses in turn, again and again.
pub fn serve_each(statuses: &[&str], body: &str) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/actuator/startup", listener.local_addr().unwrap());
    let length = body.len();
    let answer = |status| {
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}")
    };
    let answers: Vec<_> = statuses.iter().map(answer).collect();
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for (mut stream, answer) in listener.incoming().flatten().zip(answers.iter().cycle()) {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut request = head.join("\n");
            let _ = reader.take(length.unwrap_or(0)).read_to_string(&mut request);
            let _ = sender.send(request);
            let _ = stream.write_all(answer.as_bytes());
        }
    });
    Server { url, requests }
}

/// One that nothing listens on. It is below the ports that the system hands out by itself, and no
/// two tests get the same.
pub fn free_port() -> String {
    static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let next = || {
        let number = NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        20_000 + (std::process::id() * 101 + number) % 10_000
    };
    let mut ports = std::iter::repeat_with(next).take(1000);
    ports.find(|port| TcpListener::bind(format!("127.0.0.1:{port}")).is_ok()).unwrap().to_string()
}
