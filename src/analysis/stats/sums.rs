//! Amounts summed by key.

use std::hash::Hash;
use std::ops::AddAssign;

/// The largest first, and equal ones in the order of their keys.
pub fn summed<K, V>(amounts: impl Iterator<Item = (K, V)>) -> Vec<(K, V)>
where
    K: Hash + Ord,
    V: AddAssign + Default + Ord,
{
    let mut sums = foldhash::HashMap::<K, V>::default();
    amounts.for_each(|(key, amount)| *sums.entry(key).or_default() += amount);
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|one, other| (&other.1, &one.0).cmp(&(&one.1, &other.0)));
    sums
}
