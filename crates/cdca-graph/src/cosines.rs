use crate::row::SAFE;
use crate::{Graph, Row};

impl Graph {
    /// The feature cosine of the two ends of each message, by rising receiver and then sender.
    ///
    /// Both directions of an edge get the same number, to the last bit.
    pub fn message_cosines(&self) -> Vec<f32> {
        let (features, adjacency) = (self.features(), self.adjacency());
        let squares = Vec::from_iter(features.rows().map(Row::sum_of_squares));
        let mut cosines = Vec::with_capacity(adjacency.messages());
        // With the receiver's row written out, a product need not search for the columns that two rows share.
        let mut written_out = vec![0.0; features.width()];
        for (to, row) in features.rows().enumerate().filter(|&(to, _)| adjacency.degree(to) > 0) {
            row.entries().for_each(|(column, value)| written_out[column] = value);
            cosines.extend(adjacency.neighbours(to).map(|from| {
                if SAFE.contains(&squares[to]) && SAFE.contains(&squares[from]) {
                    features.row(from).dot(Row::Dense(&written_out)) / (squares[to].sqrt() * squares[from].sqrt())
                } else {
                    features.row(to.min(from)).cosine(features.row(to.max(from)))
                }
            }));
            row.entries().for_each(|(column, _)| written_out[column] = 0.0);
        }
        cosines
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use crate::{Adjacency, Graph, Matrix, Overlay, Seed};

    #[test]
    fn each_message_has_the_cosine_of_its_two_rows() {
        for (seed, density) in [0.1, 0.3, 0.9].into_iter().cycle().take(12).enumerate() {
            let rng = &mut Seed(seed as u64).rng();
            let edges = Vec::from_iter((0..60).map(|_| (rng.random_range(0..20), rng.random_range(0..20))));
            let rows =
                Matrix::from_fn(20, 15, |_, _| f32::from(rng.random_bool(density)) * rng.random_range(-1.0..1.0));
            let graph = Graph::new(Adjacency::from_edges(20, edges).unwrap(), rows.into()).unwrap();
            let odd_rows = Matrix::from_fn(3, 15, |row, _| [1e30, 1e-30, 1.0][row] * rng.random_range(-1.0..1.0));
            let graph = graph.with(&Overlay::rewrite(vec![0, 1, 2], odd_rows)).unwrap();

            let row = |node: usize| graph.features().row(node);
            let of_node = |to: usize| graph.adjacency().neighbours(to).map(move |from| [to.min(from), to.max(from)]);
            let expected = (0..20).flat_map(of_node).map(|[a, b]| row(a).cosine(row(b)));
            assert_eq!(graph.message_cosines(), Vec::from_iter(expected));
        }
    }
}
