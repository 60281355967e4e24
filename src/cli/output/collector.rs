//! The connection to an OpenTelemetry collector: OTLP over HTTP, set up by the standard variables.
//! See <https://opentelemetry.io/docs/specs/otel/protocol/exporter/> and
//! <https://opentelemetry.io/docs/specs/otlp/#otlphttp-response>.

use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use flate2::Compression;
use flate2::read::GzEncoder;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, PemItem, PrivateKey, RootCerts};

use super::console;
use crate::launch::interrupt;
use crate::model::secrets;
use crate::read::http::{self, Certificates};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_MESSAGE: usize = 500;

/// The only statuses that the specification allows to be tried again.
const RETRYABLE_STATUSES: [u16; 4] = [429, 502, 503, 504];

pub struct Collector<'a> {
    url: &'a Uri,
    client: ureq::Agent,
    headers: Vec<(String, String)>,
    /// For all the attempts at one request.
    timeout: Duration,
    is_gzipped: bool,
}

/// What a collector says of a request that it has taken.
pub struct Receipt {
    pub rejected_spans: u64,
    /// Why it rejected them, or a warning if it rejected none.
    pub message: Option<String>,
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Its name and its value. The variable for traces beats the one for all signals.
fn setting(option: &str) -> Option<(String, String)> {
    let names = ["TRACES_", ""].map(|signal| format!("OTEL_EXPORTER_OTLP_{signal}{option}"));
    names.into_iter().find_map(|name| variable(&name).map(|value| (name, value)))
}

/// `key=value,key=value`, with the values percent-encoded.
pub fn pairs(list: Option<String>) -> Vec<(String, String)> {
    let decoded = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let pairs =
        list.iter().flat_map(|list| list.split(',')).filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (decoded(key), decoded(value))).collect()
}

fn pem_file<T>(option: &str, parse: fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
    let Some((name, path)) = setting(option) else { return Ok(None) };
    let parsed = std::fs::read(&path).map_err(Into::into).and_then(|pem| parse(&pem));
    // A value that holds the key itself, in place of its file's name, must not be printed.
    let shown = if path.contains("-----") { "PEM text and no file" } else { &path };
    parsed.map(Some).with_context(|| format!("{name} names {shown}"))
}

fn chain(pem: &[u8]) -> Result<Vec<Certificate<'static>>> {
    let mut chain = Vec::new();
    for item in ureq::tls::parse_pem(pem) {
        if let PemItem::Certificate(certificate) = item.context("it is not valid PEM")? {
            chain.push(certificate);
        }
    }
    Some(chain).filter(|chain| !chain.is_empty()).context("it holds no certificate in PEM")
}

fn certificates() -> Result<Certificates> {
    let key =
        |pem: &[u8]| PrivateKey::from_pem(pem).ok().context("it holds no unencrypted key in PEM");
    let client = match (pem_file("CLIENT_CERTIFICATE", chain)?, pem_file("CLIENT_KEY", key)?) {
        (None, None) => None,
        (Some(chain), Some(key)) => Some(http::client_certificate(&chain, key).context(
            "the key of OTEL_EXPORTER_OTLP_CLIENT_KEY cannot sign for the first certificate of \
             OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE",
        )?),
        _ => bail!(
            "set both OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY, or neither"
        ),
    };
    Ok(Certificates { roots: pem_file("CERTIFICATE", chain)?.map(RootCerts::from), client })
}

/// An unknown method is only warned of, as the specification asks.
fn is_gzipped() -> bool {
    let Some((name, method)) = setting("COMPRESSION") else { return false };
    let is = |known: &str| method.eq_ignore_ascii_case(known);
    if !is("gzip") && !is("none") {
        console::warn(&format!("{name} is neither gzip nor none, so nothing is compressed"));
    }
    is("gzip")
}

impl<'a> Collector<'a> {
    pub fn new(url: &'a Uri) -> Result<Self> {
        let millis = setting("TIMEOUT").and_then(|(_, millis)| millis.parse::<u32>().ok());
        let millis = millis.filter(|millis| *millis > 0);
        let timeout = millis.map_or(DEFAULT_TIMEOUT, |millis| Duration::from_millis(millis.into()));
        let is_secure = url.scheme_str().is_some_and(|it| it.eq_ignore_ascii_case("https"));
        let certificates = if is_secure { certificates()? } else { Certificates::default() };
        let headers = pairs(setting("HEADERS").map(|(_, list)| list));
        // A refusal may quote the credentials that it refuses.
        headers.iter().for_each(|(_, value)| secrets::remember_value(value));
        let client = http::client_with(certificates, timeout, http::is_loopback(url));
        Ok(Self { url, client, headers, timeout, is_gzipped: is_gzipped() })
    }

    /// Tries again, with growing and jittered pauses, for as long as the time-out allows.
    pub fn post(&self, json: String) -> Result<Receipt> {
        let mut body = json.into_bytes();
        if self.is_gzipped {
            let plain = std::mem::take(&mut body);
            GzEncoder::new(plain.as_slice(), Compression::fast()).read_to_end(&mut body)?;
        }
        let (deadline, mut backoff) = (Instant::now() + self.timeout, FIRST_PAUSE);
        let left = || deadline.saturating_duration_since(Instant::now());
        loop {
            let (fault, asked_pause) = match self.attempt(&body, left()) {
                Ok(answer) if answer.status().is_success() => return receipt(answer),
                Ok(answer) if RETRYABLE_STATUSES.contains(&answer.status().as_u16()) => {
                    let after = answer.headers().get("retry-after");
                    let after = after.and_then(|value| retry_after(value.to_str().ok()?));
                    (refusal(answer), after)
                }
                Ok(answer) => return Err(refusal(answer)),
                Err(error @ ureq::Error::Http(_)) => {
                    return Err(error).context("OTEL_EXPORTER_OTLP_HEADERS");
                }
                // So `rustls` reports a certificate that either side refuses, which no pause cures.
                Err(ureq::Error::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                    return Err(error.into());
                }
                Err(error) => (error.into(), None),
            };
            let pause =
                asked_pause.unwrap_or_default().max(backoff.mul_f64(0.75 + fastrand::f64() / 2.0));
            if pause >= left() || interrupt::is_requested() {
                return Err(fault);
            }
            std::thread::sleep(pause);
            backoff *= 2;
        }
    }

    fn attempt(&self, body: &[u8], timeout: Duration) -> Result<Answer, ureq::Error> {
        let mut request = self.client.post(self.url).config().timeout_global(Some(timeout)).build();
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if self.is_gzipped {
            request = request.header("Content-Encoding", "gzip");
        }
        request.content_type("application/json").send(body)
    }
}

type Answer = Response<ureq::Body>;

/// None for a web page.
fn text_of(answer: Answer) -> Option<String> {
    let mut body = answer.into_body();
    let is_html = body.mime_type().is_some_and(|it| it.to_ascii_lowercase().contains("html"));
    let text = String::from_utf8_lossy(&body.read_to_vec().unwrap_or_default()).into_owned();
    let is_markup = text.trim_start_matches('\u{feff}').trim_start().starts_with('<');
    (!is_html && !is_markup).then_some(text)
}

/// Not every receiver answers in JSON, as it should, so any other body counts as a full success.
fn receipt(answer: Answer) -> Result<Receipt> {
    let status = answer.status();
    let Some(text) = text_of(answer) else {
        bail!(
            "it answered {status} with a web page, so it is no collector, or a login is in the way"
        );
    };
    let partial = &serde_json::from_str::<Value>(&text).unwrap_or_default()["partialSuccess"];
    // A 64-bit integer may be a number or a string.
    let rejected_spans =
        partial["rejectedSpans"].to_string().trim_matches('"').parse().unwrap_or(0);
    Ok(Receipt { rejected_spans, message: partial["errorMessage"].as_str().and_then(shown) })
}

/// With the message of the `Status` in its body, or the plain text that a proxy gives.
fn refusal(answer: Answer) -> anyhow::Error {
    let status = answer.status();
    let text = text_of(answer).unwrap_or_default();
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let message = shown(json["message"].as_str().unwrap_or(&text));
    anyhow!("it answered {status}{}", message.map(|it| format!(": {it}")).unwrap_or_default())
}

fn shown(message: &str) -> Option<String> {
    let mut message = secrets::mask_message(message.trim()).replace('\n', " ");
    if message.len() > LONGEST_MESSAGE {
        message.replace_range(message.floor_char_boundary(LONGEST_MESSAGE).., "...");
    }
    Some(message).filter(|message| !message.is_empty())
}

/// Seconds, or a date.
fn retry_after(value: &str) -> Option<Duration> {
    let until = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    };
    value.trim().parse().ok().map(Duration::from_secs).or_else(until)
}
