//! The small pieces of statistics that several defenses share.

/// The positions of `scores` from the highest score down. Ties keep their order.
pub(crate) fn ranking(scores: &[f32]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..scores.len());
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}
