//! What the remedies of `tune` that depend on the wiring are to act on.

use itertools::{Itertools, chain};

use super::costs::unneeded;
use super::exclusions::{Part, parts};
use super::graph::{Graph, Node, graph_of};
use crate::analysis::profile::Profile;
use crate::model::Recording;
use crate::runtime::jvm::classes::short_name;
use crate::runtime::jvm::tune::remedies::{self, BACKGROUND, EXCLUSIONS};
use crate::runtime::tuner::{Remedy, Target, WITHOUT};

/// Of the auto-configurations, and again of the libraries.
const MOST_TRIED: usize = 3;

/// The share of the start that the beans of a part must take. Its classes and conditions take as much again.
const COSTLY_PART: f64 = 0.01;
const COSTLY_BEAN: f64 = 0.03;

/// Without it an application starts well, and lets everybody in.
const NEVER_OFFERED: &str = "security";

/// Gives each its target. The exclusions become a remedy each, for the costliest parts that no own bean needs.
pub fn aim(remedies: Vec<Remedy>, first: &Recording) -> Vec<Remedy> {
    let profile = Profile::of(first);
    let Some(graph) = graph_of(first, Some(&profile)) else { return remedies };
    let all = [auto_configurations(&graph), libraries(&graph, &profile)];
    let is_worth_a_try = |(remedy, part): &&(Remedy, Part)| {
        graph.weight_of(&part.beans).share_of(profile.run.total) >= COSTLY_PART
            && part.needed_by.is_none()
            && !format!("{}{}", part.name, remedy.name).to_lowercase().contains(NEVER_OFFERED)
    };
    let offered = all.iter().flat_map(|parts| parts.iter().filter(is_worth_a_try).take(MOST_TRIED));
    let offered = Vec::from_iter(offered.map(|(remedy, _)| remedy.clone()));

    let aimed = remedies.into_iter().flat_map(|remedy| match &*remedy.name {
        _ if remedy.is_users() => vec![remedy],
        EXCLUSIONS if !offered.is_empty() => offered.clone(),
        BACKGROUND => vec![Remedy { target: background(&graph, &profile), ..remedy }],
        name if name.starts_with(WITHOUT) => {
            let named = all.iter().flatten().find(|(it, _)| it.is_called(name));
            vec![named.map_or(remedy, |(it, _)| it.clone())]
        }
        _ => vec![remedy],
    });
    aimed.unique_by(|remedy| remedy.name.clone()).collect()
}

fn auto_configurations<'a>(graph: &Graph<'a>) -> Vec<(Remedy, Part<'a>)> {
    let target = |class: &str| Target::AutoConfiguration(class.to_owned());
    let remedy = |class| remedies::without(&short_name(class), target(class));
    let all = parts(graph, Node::auto_configuration).into_iter();
    all.map(|part| (remedy(part.name), part)).collect()
}

fn libraries<'a>(graph: &Graph<'a>, profile: &Profile<'a>) -> Vec<(Remedy, Part<'a>)> {
    let artifacts = &profile.catalog.artifacts;
    let library_of = |node: &Node<'a>| {
        let artifact = &artifacts[*profile.catalog.by_bean.get(node.name())?];
        (!artifact.is_own).then_some(artifact.library)
    };
    let jars = |library| {
        let own = artifacts.iter().filter(move |it| it.library == library);
        own.map(|it| chain!([it.name], it.version).join("-") + ".jar")
    };
    let remedy = |library| remedies::without(library, Target::Jars(jars(library).collect()));
    parts(graph, library_of).into_iter().map(|part| (remedy(part.name), part)).collect()
}

/// A bean that another needs would hold that one up, and Spring refuses that.
fn background(graph: &Graph, profile: &Profile) -> Target {
    let beans = unneeded(graph).into_iter().map(|at| &graph.nodes[at]).filter(|node| {
        node.weight.share_of(profile.run.total) >= COSTLY_BEAN
            && node.creation.is_some_and(|creation| !creation.is_background)
    });
    let with_needs = |node: &Node| {
        let needs = node.eager_needs().map(|link| graph.nodes[link.to].name().to_owned());
        (node.name().to_owned(), needs.collect())
    };
    Target::Beans(beans.map(with_needs).collect())
}
