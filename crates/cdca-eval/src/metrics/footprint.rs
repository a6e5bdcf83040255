//! Whether collateral damage gives a triggered node away.

use super::{Measurements, TestCase};

/// `footprint_auroc`: how well the nodes' footprint `scores` tell the targets from the other test nodes.
pub(crate) fn footprint(case: &TestCase, scores: &[f32]) -> Measurements {
    let of = |nodes: &[usize]| nodes.iter().map(|&node| scores[node]).collect();
    let mut measured = Measurements::default();
    measured.value("footprint_auroc", auroc(of(&case.targets), of(&case.clean_test)));
    measured
}

/// The percentage of pairs in which the positive scores higher, a tie counting half.
fn auroc(positives: Vec<f32>, mut negatives: Vec<f32>) -> Option<f64> {
    negatives.sort_by(f32::total_cmp);
    let half_wins =
        |&score: &f32| negatives.partition_point(|&n| n < score) + negatives.partition_point(|&n| n <= score);
    let pairs = positives.len() * negatives.len();
    (pairs > 0).then(|| 50.0 * positives.iter().map(half_wins).sum::<usize>() as f64 / pairs as f64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn auroc_counts_pairs() {
        // Of four pairs, two are won, one is tied and one is lost.
        assert_eq!(super::auroc(vec![3.0, 1.0], vec![2.0, 1.0]), Some(62.5));
        assert_eq!(super::auroc(vec![1.0], vec![]), None);
    }
}
