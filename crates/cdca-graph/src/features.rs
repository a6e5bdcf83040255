use std::sync::Arc;

use crate::{Csr, Matrix};

/// Rows with a smaller share of non-zeros than this multiply faster in sparse form.
pub(crate) const SPARSE_BELOW: f64 = 0.3;

/// One feature row per node.
///
/// Rows live in shared blocks, so a subset of the nodes or a poisoned copy costs 8 bytes a node.
#[derive(Debug, Clone)]
pub struct Features {
    width: usize,
    blocks: Vec<Arc<Block>>,
    /// For each node, its block and its row there.
    places: Arc<Vec<(u32, u32)>>,
}

#[derive(Debug)]
enum Block {
    Sparse(Csr),
    Dense(Matrix),
}

/// The features of one node.
#[derive(Debug, Clone, Copy)]
pub enum Row<'a> {
    /// The columns of the non-zeros in rising order, and their values.
    Sparse(&'a [u32], &'a [f32]),
    /// Every value.
    Dense(&'a [f32]),
}

impl<'a> Row<'a> {
    /// The stored values, which may leave out zeros.
    pub fn values(self) -> &'a [f32] {
        let (Row::Sparse(_, values) | Row::Dense(values)) = self;
        values
    }

    /// The non-zeros as `(column, value)`, by rising column.
    pub fn entries(self) -> impl Iterator<Item = (usize, f32)> + Clone + 'a {
        let column = move |at: usize| if let Row::Sparse(columns, _) = self { columns[at] as usize } else { at };
        self.values()
            .iter()
            .enumerate()
            .filter(|(_, value)| **value != 0.0)
            .map(move |(at, &value)| (column(at), value))
    }

    /// The Euclidean norm.
    pub fn norm(self) -> f32 {
        self.values().iter().map(|value| value * value).sum::<f32>().sqrt()
    }

    /// The mean Euclidean norm of `rows`, which is NaN if there are none.
    pub fn mean_norm(rows: impl IntoIterator<Item = Self>) -> f32 {
        let (sum, count) =
            rows.into_iter().fold((0.0, 0.0), |(sum, count), row| (sum + f64::from(row.norm()), count + 1.0));
        (sum / count) as f32
    }

    /// The dot product.
    pub fn dot(self, other: Row<'_>) -> f32 {
        match (self, other) {
            (Row::Dense(a), Row::Dense(b)) => a.iter().zip(b).map(|(a, b)| a * b).sum(),
            (sparse, Row::Dense(dense)) | (Row::Dense(dense), sparse) => {
                sparse.entries().map(|(column, value)| value * dense[column]).sum()
            }
            (sparse, Row::Sparse(columns, values)) => sparse
                .entries()
                .filter_map(|(column, value)| Some(value * values[columns.binary_search(&(column as u32)).ok()?]))
                .sum(),
        }
    }

    /// The cosine similarity, which is 0 if either row is all zeros.
    pub fn cosine(self, other: Row<'_>) -> f32 {
        let norms = self.norm() * other.norm();
        if norms > 0.0 { self.dot(other) / norms } else { 0.0 }
    }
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
            Block::Dense(matrix) => Row::Dense(matrix.row(row as usize)),
            Block::Sparse(matrix) => {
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

    /// Whether no value is below zero.
    pub fn is_non_negative(&self) -> bool {
        self.rows().all(|row| row.values().iter().all(|&value| value >= 0.0))
    }

    /// A copy in which the absolute values of each row sum to 1. Rows of zeros stay as they are.
    pub fn l1_normalised(&self) -> Self {
        let stored = self.rows().map(|row| row.values().len()).sum();
        let mut scaled = Csr::with_capacity(self.width, stored);
        for row in self.rows() {
            let sum: f32 = row.values().iter().map(|value| value.abs()).sum();
            scaled.push_row(row.entries().map(|(column, value)| (column, value / sum)));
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
    fn stored(block: Block) -> Self {
        let (rows, width, values) = match &block {
            Block::Sparse(matrix) => (matrix.rows(), matrix.width(), matrix.values()),
            Block::Dense(matrix) => (matrix.rows(), matrix.width(), matrix.values()),
        };
        let non_zeros = values.iter().filter(|&&value| value != 0.0).count();
        let is_sparse = (non_zeros as f64) < SPARSE_BELOW * rows as f64 * width as f64;
        let places = Arc::new((0..rows as u32).map(|row| (0, row)).collect());
        let given = Self { width, blocks: vec![Arc::new(block)], places };
        let converted = match *given.blocks[0] {
            Block::Dense(_) if is_sparse => Block::Sparse(Csr::from_rows(width, given.rows().map(Row::entries))),
            Block::Sparse(_) if !is_sparse => Block::Dense(given.to_matrix(&Vec::from_iter(0..rows))),
            _ => return given,
        };
        Self { blocks: vec![Arc::new(converted)], ..given }
    }
}

impl From<Matrix> for Features {
    fn from(matrix: Matrix) -> Self {
        Self::stored(Block::Dense(matrix))
    }
}

/// Entries are sorted by column, and those in the same place are added up, as in SciPy.
impl From<Csr> for Features {
    fn from(matrix: Csr) -> Self {
        let rows = 0..matrix.rows();
        if rows.clone().all(|row| matrix.row(row).0.is_sorted_by(|a, b| a < b)) {
            return Self::stored(Block::Sparse(matrix));
        }
        let canonical = rows.map(|row| {
            let mut entries: Vec<_> = matrix.entries(row).collect();
            entries.sort_by_key(|entry| entry.0);
            let merged = entries.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|e| e.1).sum()));
            merged.collect::<Vec<_>>()
        });
        Self::stored(Block::Sparse(Csr::from_rows(matrix.width(), canonical)))
    }
}
