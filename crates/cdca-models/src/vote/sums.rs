use burn::tensor::Tensor;
use cdca_graph::Csr;

use crate::Sparse;
use crate::ops::sparse_product;

/// The most terms that are added in a row.
pub(super) const GROUP: usize = 16;

/// Sums of some rows of a tensor, taken in small groups and then in groups of those.
///
/// One long sum in `f32` could be off by several messages at a hub. These round only [`GROUP`] times for each level.
#[derive(Debug)]
pub(super) struct GroupedSums {
    levels: Vec<Sparse>,
}

impl GroupedSums {
    /// One sum for each of `lists`, which name rows of a tensor of `available` rows.
    pub fn new<L: ExactSizeIterator<Item = usize>>(available: usize, lists: impl Iterator<Item = L>) -> Self {
        let (first, mut groups) = level(available, lists);
        let mut levels = vec![first];
        while groups.iter().any(|of_one_sum| of_one_sum.len() > 1) {
            let (next, fewer) = level(levels[levels.len() - 1].csr().rows(), groups.into_iter());
            levels.push(next);
            groups = fewer;
        }
        Self { levels }
    }

    /// The number of sums.
    pub fn count(&self) -> usize {
        self.levels[self.levels.len() - 1].csr().rows()
    }

    pub fn of(&self, terms: Tensor<2>) -> Tensor<2> {
        self.levels.iter().fold(terms, |terms, level| sparse_product(level, terms))
    }
}

/// The matrix that adds up each list in groups, and which of its rows belong to each list. An empty list gets one.
fn level<L: ExactSizeIterator<Item = usize>>(
    available: usize,
    lists: impl Iterator<Item = L>,
) -> (Sparse, Vec<std::ops::Range<usize>>) {
    let mut matrix = Csr::new(available);
    let mut groups = Vec::new();
    for mut list in lists {
        let first = matrix.rows();
        for _ in 0..list.len().div_ceil(GROUP).max(1) {
            matrix.push_row(list.by_ref().take(GROUP).map(|row| (row, 1.0)));
        }
        groups.push(first..matrix.rows());
    }
    (matrix.into(), groups)
}
