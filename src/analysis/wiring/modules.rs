//! Modules, and the edges that reach past their API.

use schemars::JsonSchema;
use serde::Serialize;

use super::graph::Graph;
use crate::model::EdgeKind;
use crate::runtime::jvm::classes::{is_standard, is_within, package_of};

#[derive(Clone, Debug)]
pub struct Module {
    pub name: String,
    pub package: String,
    /// With the packages below them. The module's own package stands for itself alone.
    pub api: Vec<String>,
}

impl Module {
    pub fn holds(&self, package: &str) -> bool {
        is_within(package, &self.package)
    }

    fn offers(&self, package: &str) -> bool {
        self.api
            .iter()
            .any(|api| if *api == self.package { package == api } else { is_within(package, api) })
    }
}

/// An edge from one package into another.
pub struct Reach<'a> {
    pub from: &'a str,
    pub from_package: &'a str,
    pub to: &'a str,
    pub to_package: &'a str,
}

/// The package that is reached is that of the type which the source asks for, where that is known. So
/// to inject an interface of the API is no violation, wherever its implementation lies.
pub fn reaches<'a>(graph: &Graph<'a>) -> Vec<Reach<'a>> {
    const SPRING: &str = "org.springframework.";
    let is_of_note = |package: &str| !package.starts_with(SPRING) && !is_standard(package);
    let mut all = Vec::new();
    for node in &graph.nodes {
        let maker = node.bean.declared_in.as_deref().filter(|class| !class.starts_with(SPRING));
        let Some(from_package) = maker.or(node.bean.own_class()).map(package_of) else { continue };
        for link in node.needs.iter().filter(|link| link.kind != EdgeKind::Factory) {
            let target = graph.nodes[link.to].bean;
            let asked_for = link.edge.and_then(|edge| edge.as_type.as_deref());
            let class = asked_for.filter(|class| !is_standard(class)).or(target.own_class());
            let Some(to_package) = class.map(package_of) else { continue };
            if to_package != from_package && is_of_note(to_package) && is_of_note(from_package) {
                all.push(Reach { from: node.name(), from_package, to: &target.name, to_package });
            }
        }
    }
    all
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    pub source_bean: String,
    pub target_bean: String,
    pub source_module: String,
    pub target_module: String,
    pub target_package: String,
}

impl std::fmt::Display for Violation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { source_bean, target_bean, source_module, target_module, target_package } = self;
        write!(
            f,
            "{source_bean} ({source_module}) needs {target_bean} in {target_package}, which is no API of {target_module}"
        )
    }
}

/// The longest prefix picks a package's module.
pub fn violations(graph: &Graph, modules: &[Module]) -> Vec<Violation> {
    let module_of =
        |package| modules.iter().filter(|it| it.holds(package)).max_by_key(|it| it.package.len());
    let crossing = reaches(graph).into_iter().filter_map(|reach| {
        let (source, target) = (module_of(reach.from_package)?, module_of(reach.to_package)?);
        (source.name != target.name && !target.offers(reach.to_package)).then(|| Violation {
            source_bean: reach.from.to_owned(),
            target_bean: reach.to.to_owned(),
            source_module: source.name.clone(),
            target_module: target.name.clone(),
            target_package: reach.to_package.to_owned(),
        })
    });
    crossing.collect()
}

/// One that no bean is in, which is more likely a slip of the pen than a module.
pub fn empty_one<'m>(graph: &Graph, modules: &'m [Module]) -> Option<&'m Module> {
    let beans = || graph.nodes.iter().map(|node| node.bean);
    let classes = || beans().flat_map(|it| [it.declared_in.as_deref(), it.own_class()]).flatten();
    modules.iter().find(|module| !classes().any(|class| module.holds(package_of(class))))
}
