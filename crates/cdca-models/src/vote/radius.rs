//! The certificate of the bounded vote.
//!
//! Call the largest difference between two entries of a vector its *spread*. A message has a spread of at most λ,
//! whatever its sender's features are. Now join a new node to an original node `u`.
//!
//! - If `u` is `v`, then `b_v` gains one message. What `v` tells its neighbours does not come back in two rounds.
//! - If `u` is a neighbour of `v`, the input of `m(u→v)` gains one message. `f` shrinks the spread of any change to
//!   its input by a factor of at least `tanh(λ / 2)`, by Birkhoff's theorem on positive matrices.
//! - Otherwise nothing reaches `v`, and edges among new nodes only change messages that are already counted.
//!
//! So R such edges close the gap between two classes by at most R λ.

use cdca_graph::{Adjacency, Matrix};

use super::student::SCORE_RANGE;
use super::sums::GROUP;

/// The roundings behind a message, apart from those of its sums: exponentials, logarithms, products and quotients.
const POINTWISE_ROUNDINGS: usize = 32;

/// For each node, the most attacker edges that cannot close the gap between its two largest `beliefs`.
pub(super) fn radii(adjacency: &Adjacency, beliefs: &Matrix, cap: f32) -> Vec<usize> {
    let cap = f64::from(cap);
    let degrees = (0..adjacency.nodes()).map(|node| adjacency.degree(node));
    let roundings = Vec::from_iter(degrees.map(|degree| rounding(degree, beliefs.width(), cap)));
    // An attacker's edge also adds a term to a sum, and a message that is rounded itself.
    let edge_cost = if cap > 0.0 { cap + rounding(1, beliefs.width(), cap) } else { 0.0 };
    let radius = |node: usize| {
        let allowance = roundings[node] + adjacency.neighbours(node).map(|neighbour| roundings[neighbour]).sum::<f64>();
        let edges_to_close = (gap(beliefs.row(node)) - allowance) / edge_cost;
        // The cast saturates, so a cap of 0 gives the largest radius there is.
        (edges_to_close.ceil() - 1.0) as usize
    };
    (0..adjacency.nodes()).map(radius).collect()
}

/// How far the rounding of one node's scores and sum can move a gap: each of two classes, with and without triggers.
fn rounding(degree: usize, classes: usize, cap: f64) -> f64 {
    let levels = degree.max(1).ilog(GROUP) as usize + 1;
    let in_the_sum = (levels * GROUP) as f64 * degree as f64 * cap;
    let elsewhere = POINTWISE_ROUNDINGS as f64 * f64::from(SCORE_RANGE);
    let in_each_message = (POINTWISE_ROUNDINGS + classes) as f64 * (degree + 1) as f64;
    4.0 * f64::from(f32::EPSILON / 2.0) * (in_the_sum + elsewhere + in_each_message)
}

/// The largest value less the second largest.
fn gap(values: &[f32]) -> f64 {
    let (mut first, mut second) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
    for &value in values {
        second = second.max(first.min(value));
        first = first.max(value);
    }
    f64::from(first) - f64::from(second)
}
