//! Beans and edges as the reports of the wiring say them.

use crate::analysis::wiring::graph::{Graph, Link};
use crate::model::{EdgeKind, Nanos};
use crate::render::document::Cell;
use crate::render::reports::wording::{join, label};
use crate::text::phrases::some_of;

pub fn exclusion(auto_configuration: &str) -> String {
    format!("spring.autoconfigure.exclude={auto_configuration}")
}

/// How one bean comes to need another.
pub fn how(link: &Link) -> String {
    let point = link.edge.and_then(|edge| edge.point.clone());
    match link.kind {
        EdgeKind::Injection => point.unwrap_or_default(),
        EdgeKind::Lazy => join([point, Some("@Lazy".to_owned())]),
        EdgeKind::Factory => "its @Bean method is there".to_owned(),
        EdgeKind::DependsOn => "@DependsOn".to_owned(),
        EdgeKind::Indirect => "through an inner bean".to_owned(),
    }
}

pub fn weight_cell(graph: &Graph, weight: Nanos) -> Cell {
    if graph.is_timed { Cell::time(weight) } else { Cell::faint("-") }
}

pub fn some_beans(graph: &Graph, beans: &[usize]) -> String {
    some_of(&graph.names(beans).into_iter().map(label).collect::<Vec<_>>(), ", ")
}
