//! Work that only went from one step to another.

use itertools::Itertools;

use super::blame::Part;

/// Takes off the increases what other parts have clearly lost: `least` or more, and half of what they had.
/// The increase that fits a loss best has it first. Gives what was taken off each part.
pub fn discount(parts: &mut [Part], least: f64) -> Vec<f64> {
    let is_loss = |it: &&Part| -it.increase >= least.max(it.amounts[0] as f64 / 2.0);
    let losses =
        parts.iter().filter(is_loss).map(|it| -it.increase).sorted_by(|a, b| b.total_cmp(a));
    let (mut moved, mut left) = (vec![0.0; parts.len()], 0.0);
    let mut takers = Vec::from_iter((0..parts.len()).filter(|at| parts[*at].increase > 0.0));
    takers.sort_by(|a, b| parts[*a].increase.total_cmp(&parts[*b].increase));
    for loss in Vec::from_iter(losses) {
        let above = takers.partition_point(|at| parts[*at].increase < loss);
        let near = above.saturating_sub(1)..(above + 1).min(takers.len());
        let misfit = |at: &usize| (parts[takers[*at]].increase / loss).ln().abs();
        let Some(best) = near.min_by(|a, b| misfit(a).total_cmp(&misfit(b))) else { break };
        let taker = takers.remove(best);
        moved[taker] = parts[taker].increase.min(loss);
        left += loss - moved[taker];
    }
    // One step's loss may have gone to several.
    for taker in takers.into_iter().rev() {
        moved[taker] = parts[taker].increase.min(left);
        left -= moved[taker];
    }
    parts.iter_mut().zip(&moved).for_each(|(part, moved)| part.increase -= moved);
    moved
}
