//! Fetches an actuator endpoint.

use std::io::{ErrorKind, Read};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ureq::config::Config;
use ureq::http::{Method, Request, Uri};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use super::{Result, Unreadable};
use crate::text::url::host;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const BODY_TIMEOUT: Duration = Duration::from_secs(600);

pub const HOW_TO_EXPOSE: &str = "/actuator/startup exists only where the application sets a \
    BufferingApplicationStartup and exposes `startup`. With neither, use: coldstart run -- COMMAND";

pub fn is_loopback(url: &Uri) -> bool {
    let host = host(url);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// What a connection by TLS trusts and shows.
#[derive(Default)]
pub struct Certificates {
    /// In place of the machine's own, where a company keeps its authority.
    pub roots: Option<RootCerts>,
    pub client: Option<ClientCert>,
}

/// None if the key cannot sign for the chain's first certificate, on which `ureq` would panic. A
/// system's own TLS says so when it connects.
pub fn client_certificate(
    chain: &[Certificate<'static>],
    key: PrivateKey<'static>,
) -> Option<ClientCert> {
    #[cfg(not(any(windows, target_os = "macos")))]
    {
        let chain = chain.iter().map(|certificate| certificate.der().to_vec().into()).collect();
        let key = key.der().to_vec().try_into().ok()?;
        rustls::sign::CertifiedKey::from_der(chain, key, &cryptography()).ok()?;
    }
    Some(ClientCert::new_with_certs(chain, key))
}

#[cfg(not(any(windows, target_os = "macos")))]
#[allow(
    deprecated,
    reason = "it lacks only post-quantum key exchange, and the other provider is minutes of C to build"
)]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn client(answer_timeout: Duration, without_proxy: bool) -> ureq::Agent {
    client_with(Certificates::default(), answer_timeout, without_proxy)
}

/// Any status is an answer, and no redirect is followed: it leads to a login page, or takes the
/// user's headers to another host.
pub fn client_with(
    certificates: Certificates,
    answer_timeout: Duration,
    without_proxy: bool,
) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(certificates.roots.unwrap_or(RootCerts::PlatformVerifier))
        .client_cert(certificates.client);
    #[cfg(any(windows, target_os = "macos"))]
    let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
    #[cfg(not(any(windows, target_os = "macos")))]
    let tls = tls.unversioned_rustls_crypto_provider(cryptography().into());
    let mut config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .tls_config(tls.build())
        .user_agent(concat!("coldstart/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_recv_response(Some(answer_timeout))
        .timeout_recv_body(Some(BODY_TIMEOUT));
    if without_proxy {
        config = config.proxy(None);
    }
    config.build().into()
}

/// The same client, but it tries this address before those of a URL's host. Windows takes two seconds to give up on
/// one that refuses, as one of the two of `localhost` often does.
pub fn beginning_at(address: SocketAddr, client: &ureq::Agent) -> ureq::Agent {
    ureq::Agent::with_parts(client.config().clone(), DefaultConnector::new(), First(address))
}

#[derive(Debug)]
struct First(SocketAddr);

impl Resolver for First {
    fn resolve(
        &self,
        url: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> std::result::Result<ResolvedSocketAddrs, ureq::Error> {
        let (mut all, named) =
            (self.empty(), DefaultResolver::default().resolve(url, config, timeout)?);
        for address in [&self.0].into_iter().chain(named.iter().filter(|it| **it != self.0)) {
            let _ = all.try_push(*address);
        }
        Ok(all)
    }
}

/// A POST empties Spring's buffer, so it is sent only to `drain`.
pub fn fetch(url: &str, headers: &[(String, String)], drain: bool) -> Result<impl Read + use<>> {
    let invalid = |error: &dyn std::error::Error| {
        Unreadable::because(format!("the URL or a header is not valid: {error}"))
    };
    let url: Uri = url.parse().map_err(|error| invalid(&error))?;
    let method = if drain { Method::POST } else { Method::GET };
    let mut request = Request::builder().method(method).uri(&url);
    for (name, value) in headers {
        request = request.header(name, value);
    }
    if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("accept")) {
        request = request.header("Accept", "application/json, application/*+json");
    }
    let request = request.body(()).map_err(|error| invalid(&error))?;
    let response = client(ANSWER_TIMEOUT, is_loopback(&url)).run(request).map_err(no_answer)?;
    match response.status().as_u16() {
        200..300 => Ok(response.into_body().into_reader()),
        status => Err(refusal(status)),
    }
}

fn no_answer(error: ureq::Error) -> Unreadable {
    match error {
        ureq::Error::Io(error) if error.kind() == ErrorKind::ConnectionRefused => {
            Unreadable::because("the connection was refused").advise(
                "Is the application running, and on this port? The actuator may have its own \
                 (management.server.port).",
            )
        }
        ureq::Error::Timeout(_) => Unreadable::because("the server did not answer in time")
            .advise("Check the address, and any firewall or proxy on the way."),
        error => Unreadable::because(format!("the request failed: {error}"))
            .advise("Check the address, and whether it is http or https."),
    }
}

/// What a status other than success means for someone who wants `/actuator/startup`.
pub fn refusal(status: u16) -> Unreadable {
    let reason = ureq::http::StatusCode::from_u16(status).ok();
    let reason = reason.and_then(|status| status.canonical_reason());
    let cause = format!("the server answered {status} {}", reason.unwrap_or_default());
    Unreadable::because(cause.trim_end()).advise(match status {
        300..=399 => {
            "That is a redirect, most often to a login page. Give the URL to coldstart with \
             --header 'Authorization: ...', or give the address that it redirects to."
        }
        401 | 403 => "Give the URL to coldstart with --header 'Authorization: ...'.",
        404 => HOW_TO_EXPOSE,
        405 => "Boot 2.4 answers only POST, which empties its buffer. To allow that, add --drain.",
        _ => "The application's log should say why.",
    })
}
