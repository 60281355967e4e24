//! Sends a recording to an OpenTelemetry collector, as a trace for each start.

use anyhow::{Result, anyhow, bail};
use clap::Args;
use ureq::http::Uri;

use super::collector::{Collector, pairs, variable};
use super::console;
use crate::analysis::processes;
use crate::analysis::profile::Profile;
use crate::model::{Nanos, Recording, secrets};
use crate::render::export::otlp::{self, Export};
use crate::text::phrases::count;
use crate::text::url;

const FROM_VARIABLES: &str = "env";
const DEFAULT_COLLECTOR: &str = "http://localhost:4318";
const TRACES_PATH: &str = "/v1/traces";

/// A collector takes 20 MiB by default, counted after decompression. A fifth of that also fits the
/// default time-out on a slow line.
const LARGEST_REQUEST: usize = 4 << 20;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OtlpFlags {
    /// Send each start as a trace to this collector; with no URL, to the one that OTEL_* names
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = FROM_VARIABLES, value_parser = endpoint, display_order = 100)]
    otlp_endpoint: Option<Uri>,
}

fn endpoint(text: &str) -> Result<Uri, &'static str> {
    let below = |base: &str| {
        format!("{}{TRACES_PATH}", base.trim_end_matches('/').trim_end_matches(TRACES_PATH))
    };
    let url = match text {
        FROM_VARIABLES => variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").unwrap_or_else(|| {
            below(&variable("OTEL_EXPORTER_OTLP_ENDPOINT").unwrap_or(DEFAULT_COLLECTOR.to_owned()))
        }),
        text => below(text),
    };
    let parsed = url.parse().ok().filter(|_| url::is_url(&url));
    parsed.ok_or("a collector has a whole URL, such as http://localhost:4318")
}

pub fn export(recording: &Recording) -> Export<'_> {
    let mut resource = pairs(variable("OTEL_RESOURCE_ATTRIBUTES"));
    if let Some(name) = variable("OTEL_SERVICE_NAME") {
        resource.retain(|(key, _)| key != "service.name");
        resource.push(("service.name".to_owned(), name));
    }
    for (key, value) in &mut resource {
        *value = secrets::mask_tag(key, value).into_owned();
    }
    let head = &recording.head;
    let runs = recording.runs().iter().map(|run| Profile::of_run(run, &head.environment));
    Export { head, runs: runs.collect(), resource, now: Nanos::since_1970() }
}

impl OtlpFlags {
    pub fn send(&self, recording: &Recording) -> Result<()> {
        let Some(url) = &self.otlp_endpoint else { return Ok(()) };
        send_to(url, recording).map_err(|error| {
            anyhow!("cannot send to {url}: {error:#}\n`coldstart show --otlp-endpoint` sends a saved recording again.")
        })?;
        let traces = count(recording.runs().len() as u64, "trace");
        console::note(&secrets::mask(&format!("Sent {traces} to {url}")));
        Ok(())
    }
}

fn send_to(url: &Uri, recording: &Recording) -> Result<()> {
    let recording = processes::as_shown(recording);
    let (collector, export) = (Collector::new(url)?, export(&recording));
    let (mut sent, mut rejected, mut messages) = (0, 0, Vec::new());
    for batch in otlp::batches(&export, LARGEST_REQUEST) {
        let receipt = collector.post(batch.json).map_err(|error| match sent - rejected {
            0 => error,
            taken => error.context(format!("after it had taken {}", count(taken, "span"))),
        })?;
        sent += batch.spans;
        rejected += receipt.rejected_spans.min(batch.spans);
        messages.extend(receipt.message.filter(|message| !messages.contains(message)));
    }
    let why =
        if messages.is_empty() { String::new() } else { format!(": {}", messages.join("; ")) };
    match rejected {
        0 if messages.is_empty() => {}
        0 => console::warn(&format!("the collector took every span, and warns{why}")),
        _ if rejected == sent => bail!("it rejected every span{why}"),
        _ => console::warn(&format!("the collector rejected {}{why}", count(rejected, "span"))),
    }
    Ok(())
}
