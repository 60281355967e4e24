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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    #[test]
    fn a_wanted_step_keeps_the_steps_around_it() {
        let recording = made_up::events(&[
            "0 1 begin 1 outer",
            "0 1 begin 2 other",
            "20 1 end 2",
            "20 1 begin 3 wanted",
            "40 1 end 3",
            "40 1 begin 4 wanted",
            "41 1 end 4",
            "50 1 ready",
        ]);
        let steps = &recording.reported().steps;
        let outline = outline(steps, ms(10), |step| steps.name(step) == "wanted");
        assert_eq!(Vec::from_iter(outline.iter().map(|it| (it.step, it.depth))), [(0, 0), (2, 1)]);
    }
}
