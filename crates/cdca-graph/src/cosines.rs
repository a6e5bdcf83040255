use crate::row::SAFE;
use crate::{Features, Row};

impl Features {
    /// The cosine of the two rows of each pair. It is fastest where many pairs in a row have the same first node.
    ///
    /// A pair gets the same number either way round, to the last bit.
    pub fn cosines(&self, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<f32> {
        let squares = Vec::from_iter(self.rows().map(Row::sum_of_squares));
        // With the first row written out, a product need not search for the columns that two rows share.
        let (mut written_out, mut written_node) = (vec![0.0; self.width()], None);
        let cosine = |(first, second): (usize, usize)| {
            if !(SAFE.contains(&squares[first]) && SAFE.contains(&squares[second])) {
                return self.row(first.min(second)).cosine(self.row(first.max(second)));
            }
            if written_node != Some(first) {
                let earlier = written_node.replace(first).into_iter().flat_map(|node| self.row(node).entries());
                earlier.for_each(|(column, _)| written_out[column] = 0.0);
                self.row(first).entries().for_each(|(column, value)| written_out[column] = value);
            }
            self.row(second).dot(Row::Dense(&written_out)) / (squares[first].sqrt() * squares[second].sqrt())
        };
        pairs.map(cosine).collect()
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
            assert_eq!(graph.features().cosines(graph.adjacency().all_messages()), Vec::from_iter(expected));
        }
    }
}
