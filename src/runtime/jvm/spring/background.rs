//! Whether a bean could be created in the background.

use super::names;
use crate::model::{EdgeKind, Environment, Run, Step, StepKind};
use crate::runtime::jvm::environment::has_boot_since;
use crate::text::phrases::some_of;

pub fn advice(run: &Run, environment: &Environment, step: Option<&Step>) -> (bool, String) {
    let steps = &run.steps;
    let Some(step) = step else {
        let how = "yes, if requests can do without it: hand the work to an executor";
        return (true, how.to_owned());
    };
    let outer =
        || std::iter::successors(step.parent(), |at| steps[*at].parent()).map(|at| &steps[at]);
    let no = |why: &str| (false, why.to_owned());
    if steps.is_background(step) {
        return no("it already does");
    } else if step.kind != StepKind::Bean {
        return no("no: it is no bean");
    } else if outer().any(|outer| steps.name(outer) == names::POST_PROCESS) {
        return no("no: it is a post-processor, or one needs it");
    } else if !has_boot_since(environment, 3, 4) {
        return no("from Boot 3.4 on, with @Bean(bootstrap = BACKGROUND)");
    }
    let how = "yes: declare it with @Bean(bootstrap = BACKGROUND)";
    let bean = steps.label(step).trim_start_matches('&');
    let eager = run.edges.iter().flatten().filter(|it| it.to == bean && it.kind != EdgeKind::Lazy);
    match eager.map(|edge| edge.from.clone()).collect::<Vec<_>>()[..] {
        [] => (true, how.to_owned()),
        ref users => (true, format!("{how}, and give {} a @Lazy reference", some_of(users, ", "))),
    }
}
