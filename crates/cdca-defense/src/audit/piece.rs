//! Small pieces of a graph, as triggers are.

use cdca_graph::Adjacency;

/// The most nodes that are taken for one trigger.
const LARGEST_TRIGGER: usize = 16;

/// `first` and the nodes that it reaches through members, if they are few.
pub(super) fn piece(adjacency: &Adjacency, first: usize, is_member: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
    let mut piece = vec![first];
    let mut done = 0;
    while let Some(&node) = piece.get(done) {
        for next in adjacency.neighbours(node) {
            if is_member(next) && !piece.contains(&next) {
                piece.push(next);
            }
            if piece.len() > LARGEST_TRIGGER {
                return None;
            }
        }
        done += 1;
    }
    Some(piece)
}
