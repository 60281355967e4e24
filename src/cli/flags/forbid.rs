//! `--forbid`, which arms two gates.

use anyhow::{Result, bail};
use clap::Args;

use crate::analysis::regression::forbidden::NETWORK;
use crate::analysis::regression::gates::Gate;

#[derive(Args)]
pub struct ForbidFlags {
    /// Arms `forbidden`: libraries or modules that must not load. `network` arms `new-call`, for a call to a new peer
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = name)]
    forbid: Vec<String>,
}

fn name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("a name is missing"),
        name if name.contains('*') => {
            Err("leave out the *: a name already covers all the packages below it")
        }
        name => Ok(name.to_owned()),
    }
}

impl ForbidFlags {
    /// Of libraries and modules.
    pub fn names(&self) -> Vec<String> {
        self.forbid.iter().filter(|name| *name != NETWORK).cloned().collect()
    }

    pub fn arms(&self, gate: Gate) -> bool {
        let of_name = |name: &String| if name == NETWORK { Gate::NewCall } else { Gate::Forbidden };
        self.forbid.iter().any(|name| of_name(name) == gate)
    }

    pub fn is_empty(&self) -> bool {
        self.forbid.is_empty()
    }

    pub fn require_names(&self, fail_on: &[Gate]) -> Result<()> {
        if fail_on.contains(&Gate::Forbidden) && !self.arms(Gate::Forbidden) {
            bail!("the gate `forbidden` needs a name\nGive a library or a module with --forbid.");
        }
        Ok(())
    }
}
