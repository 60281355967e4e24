//! The middle of some values.

/// The lower middle one, as for runs, so that it is a value that really occurred.
pub fn median<T: Ord + Copy>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values: Vec<_> = values.into_iter().collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

/// Halfway between the two middle ones, which leans to neither side. There must be a value.
pub fn midway(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_an_even_count_the_median_is_the_lower_and_midway_is_between() {
        assert_eq!([median([4, 1, 3, 2]), median([5, 1, 3]), median([])], [Some(2), Some(3), None]);
        assert_eq!(midway(vec![4.0, 1.0, 3.0, 2.0]), 2.5);
    }
}
