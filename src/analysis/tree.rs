//! The steps as an outline, pruned for reading.

use crate::model::{Nanos, Step, Steps};

pub struct Branch {
    pub step: usize,
    pub depth: usize,
}

/// Parents before their children, in time order: the steps of at least `min` that are `wanted`, and
/// all that enclose them.
pub fn outline(steps: &Steps, min: Nanos, wanted: impl Fn(&Step) -> bool) -> Vec<Branch> {
    const NONE: usize = usize::MAX;
    // Lists of children and no recursion, since steps may nest to any depth. The last list is the
    // roots'.
    let mut first_child = vec![NONE; steps.len() + 1];
    let mut next_sibling = vec![NONE; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        if first_child[index] != NONE || (step.total() >= min && wanted(step)) {
            let parent = step.parent().unwrap_or(steps.len());
            next_sibling[index] = std::mem::replace(&mut first_child[parent], index);
        }
    }
    let mut outline = Vec::new();
    let mut waiting = vec![(first_child[steps.len()], 0)];
    while let Some((step, depth)) = waiting.pop() {
        if step != NONE {
            outline.push(Branch { step, depth });
            waiting.extend([(next_sibling[step], depth), (first_child[step], depth + 1)]);
        }
    }
    outline
}
