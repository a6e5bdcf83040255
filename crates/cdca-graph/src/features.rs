use std::hash::Hash;
use std::sync::Arc;

use crate::{Csr, Matrix, Norm, Row};

/// Rows with a smaller share of non-zeros than this are smaller in sparse form, and multiply faster.
pub(crate) const SPARSE_BELOW: f64 = 0.5;

/// One feature row per node.
///
/// Rows live in shared blocks, so a subset of the nodes or a poisoned copy costs 8 bytes a node.
#[derive(Debug, Clone)]
pub struct Features {
    width: usize,
    blocks: Vec<Arc<FeatureBlock>>,
    /// For each node, its block and its row there.
    places: Arc<Vec<(u32, u32)>>,
}

#[derive(Debug)]
enum FeatureBlock {
    Sparse(Csr),
    Dense(Matrix),
}

impl Features {
    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.places.len()
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The features of one node.
    #[inline]
    pub fn row(&self, node: usize) -> Row<'_> {
        let (block, row) = self.places[node];
        match &*self.blocks[block as usize] {
            FeatureBlock::Dense(matrix) => Row::Dense(matrix.row(row as usize)),
            FeatureBlock::Sparse(matrix) => {
                let (columns, values) = matrix.row(row as usize);
                Row::Sparse(columns, values)
            }
        }
    }

    /// Every row, in node order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.nodes()).map(|node| self.row(node))
    }

    /// The rows of `nodes`, in that order, without copying them.
    pub fn select(&self, nodes: &[usize]) -> Self {
        Self { places: Arc::new(nodes.iter().map(|&node| self.places[node]).collect()), ..self.clone() }
    }

    /// Whether there are more than twice as many nodes as rows in memory, as in a graph made of copies of nodes.
    pub fn is_mostly_copies(&self) -> bool {
        let rows = |block: &Arc<FeatureBlock>| match &**block {
            FeatureBlock::Sparse(matrix) => matrix.rows(),
            FeatureBlock::Dense(matrix) => matrix.rows(),
        };
        self.nodes() > 2 * self.blocks.iter().map(rows).sum::<usize>()
    }

    /// A value that two nodes share if one's row is a copy of the other's.
    pub fn origin_of(&self, node: usize) -> impl Eq + Hash + use<> {
        self.places[node]
    }

    /// A dense copy of the rows of `nodes`.
    pub fn to_matrix(&self, nodes: &[usize]) -> Matrix {
        let mut matrix = Matrix::zeros(nodes.len(), self.width);
        for (at, &node) in nodes.iter().enumerate() {
            let copy = matrix.row_mut(at);
            match self.row(node) {
                Row::Dense(values) => copy.copy_from_slice(values),
                sparse => sparse.entries().for_each(|(column, value)| copy[column] = value),
            }
        }
        matrix
    }

    /// The number of values that are held in memory.
    pub fn stored_values(&self) -> usize {
        self.rows().map(|row| row.values().len()).sum()
    }

    /// Whether no value is below zero.
    pub fn is_non_negative(&self) -> bool {
        self.rows().all(|row| row.values().iter().all(|&value| value >= 0.0))
    }

    /// A copy in which each row has a `norm` of 1. Rows of zeros stay as they are.
    pub fn normalised(&self, norm: Norm) -> Self {
        let mut scaled = Csr::with_capacity(self.width, self.stored_values());
        for row in self.rows() {
            let length = norm.length(row);
            scaled.push_row(row.entries().map(|(column, value)| (column, (f64::from(value) / length) as f32)));
        }
        scaled.into()
    }

    /// These features with row `i` of `rows` as node `nodes[i]`, which is either an existing node or the next new one.
    pub(crate) fn patched(&self, nodes: impl IntoIterator<Item = usize>, rows: &Matrix) -> Self {
        let (mut blocks, mut places) = (self.blocks.clone(), self.places.to_vec());
        for (row, node) in nodes.into_iter().enumerate() {
            places.resize(places.len().max(node + 1), (0, 0));
            places[node] = (blocks.len() as u32, row as u32);
        }
        blocks.extend(Self::from(rows.clone()).blocks);
        Self { width: self.width, blocks, places: Arc::new(places) }
    }

    /// Stores the rows in the form that their density calls for, so that results do not depend on the file format.
    fn stored(block: FeatureBlock) -> Self {
        let (rows, width, values) = match &block {
            FeatureBlock::Sparse(matrix) => (matrix.rows(), matrix.width(), matrix.values()),
            FeatureBlock::Dense(matrix) => (matrix.rows(), matrix.width(), matrix.values()),
        };
        let non_zeros = values.iter().filter(|&&value| value != 0.0).count();
        let is_sparse = (non_zeros as f64) < SPARSE_BELOW * rows as f64 * width as f64;
        let places = Arc::new((0..rows as u32).map(|row| (0, row)).collect());
        let given = Self { width, blocks: vec![Arc::new(block)], places };
        let converted = match *given.blocks[0] {
            FeatureBlock::Dense(_) if is_sparse => {
                FeatureBlock::Sparse(Csr::from_rows(width, given.rows().map(Row::entries)))
            }
            FeatureBlock::Sparse(_) if !is_sparse => FeatureBlock::Dense(given.to_matrix(&Vec::from_iter(0..rows))),
            _ => return given,
        };
        Self { blocks: vec![Arc::new(converted)], ..given }
    }
}

impl From<Matrix> for Features {
    fn from(matrix: Matrix) -> Self {
        Self::stored(FeatureBlock::Dense(matrix))
    }
}

/// Entries are sorted by column, and those in the same place are added up, as in SciPy.
impl From<Csr> for Features {
    fn from(matrix: Csr) -> Self {
        let rows = 0..matrix.rows();
        if rows.clone().all(|row| matrix.row(row).0.is_sorted_by(|a, b| a < b)) {
            return Self::stored(FeatureBlock::Sparse(matrix));
        }
        let canonical = rows.map(|row| {
            let mut entries: Vec<_> = matrix.entries(row).collect();
            entries.sort_by_key(|entry| entry.0);
            let merged = entries.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|e| e.1).sum()));
            merged.collect::<Vec<_>>()
        });
        Self::stored(FeatureBlock::Sparse(Csr::from_rows(matrix.width(), canonical)))
    }
}
