//! The requests to send after ready.

use anyhow::{Context, Result, bail};
use clap::Args;
use ureq::http::{HeaderMap, HeaderName};

use super::source::header;
use crate::model::launch::{Requests, Target};
use crate::model::secrets;

#[derive(Args)]
#[command(next_help_heading = "First request")]
pub struct RequestFlags {
    /// After ready, time a GET of this URL or path beside warm ones; repeat it for several
    #[arg(long, value_name = "URL")]
    first_request: Vec<Target>,

    /// A header for those requests, such as 'Authorization: Bearer ...'
    #[arg(long, value_name = "NAME: VALUE", value_parser = header)]
    request_header: Vec<(String, String)>,
}

impl RequestFlags {
    pub fn requests(&self) -> Result<Requests> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.request_header {
            secrets::remember(name, value);
            let invalid = || {
                format!(
                    "--request-header: `{name}` or its value has a character that no header may have"
                )
            };
            headers.append(
                name.parse::<HeaderName>().with_context(invalid)?,
                value.parse().with_context(invalid)?,
            );
        }
        let labels = Vec::from_iter(self.first_request.iter().map(Target::label));
        if let Some((_, twice)) =
            labels.iter().enumerate().find(|(at, it)| labels[..*at].contains(it))
        {
            bail!(
                "--first-request: {twice} is given twice, and only one can be the first\nA query tells two apart."
            );
        }
        Ok(Requests { targets: self.first_request.clone(), headers })
    }
}
