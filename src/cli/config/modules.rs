//! The `[modules]` of `coldstart.toml`.

use anyhow::{Context, Result, bail};
use toml::Value;

use super::file::Setting;
use crate::analysis::wiring::modules::Module;

pub const KEY: &str = "modules";

pub const EXAMPLE: &str = "Declare each so:\n  [modules.billing]\n  package = \"com.shop.billing\"\n  api = [\"com.shop.billing.api\"]";

/// `NAME = "PACKAGE"` is short for a module whose API is the package `api` below that.
pub fn declared(entry: Option<&Setting>) -> Result<Vec<Module>> {
    let Some(Setting { place, value }) = entry.filter(|entry| !entry.value.is_bool()) else {
        return Ok(Vec::new());
    };
    let all =
        value.as_table().with_context(|| format!("{place}: `modules` is a table\n{EXAMPLE}"))?;
    let modules = all.iter().map(|(name, value)| {
        module(name, value).with_context(|| format!("{place}: the module {name}"))
    });
    let modules: Vec<Module> = modules.collect::<Result<_>>()?;
    for (at, module) in modules.iter().enumerate() {
        if let Some(twin) = modules[..at].iter().find(|other| other.package == module.package) {
            bail!("{place}: the modules {} and {} have the same package", twin.name, module.name);
        }
    }
    Ok(modules)
}

fn module(name: &str, value: &Value) -> Result<Module> {
    let (mut package, mut api) = (value.as_str(), None);
    for (key, value) in value.as_table().into_iter().flatten() {
        match (key.to_lowercase().as_str(), value) {
            ("package", Value::String(written)) => package = Some(written),
            ("api", Value::String(one)) => api = Some(vec![one.clone()]),
            ("api", Value::Array(_)) => {
                api = Some(value.clone().try_into().context("`api` is a list of packages")?)
            }
            _ => bail!("it has `package` and `api`, and `{key}` is neither as written\n{EXAMPLE}"),
        }
    }
    let plain =
        |written: &str| written.trim().trim_end_matches('*').trim_end_matches('.').to_owned();
    let package = package.map(plain).filter(|package| !package.is_empty());
    let package = package.with_context(|| format!("it has no package\n{EXAMPLE}"))?;
    let mut module = Module { name: name.to_owned(), package, api: Vec::new() };
    for written in api.unwrap_or_else(|| vec![".api".to_owned()]) {
        let api = match plain(written.trim_start_matches('*')) {
            below if below.is_empty() || below.starts_with('.') => module.package.clone() + &below,
            whole if module.holds(&whole) => whole,
            below if !below.contains('.') => format!("{}.{below}", module.package),
            other => bail!("its API {other} is not in its package {}", module.package),
        };
        module.api.push(api);
    }
    Ok(module)
}
