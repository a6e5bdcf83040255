use crate::GraphError;

/// A dense row-major matrix in host memory.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    width: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// Wraps `rows × width` values.
    pub fn new(rows: usize, width: usize, values: Vec<f32>) -> Result<Self, GraphError> {
        GraphError::expect_count("matrix values", rows.saturating_mul(width), values.len())?;
        Ok(Self { rows, width, values })
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { rows, width, values: vec![0.0; rows * width] }
    }

    /// Calls `value(row, column)` in row-major order.
    pub fn from_fn(rows: usize, width: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut values = Vec::with_capacity(rows * width);
        for row in 0..rows {
            values.extend((0..width).map(|column| value(row, column)));
        }
        Self { rows, width, values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// One row, to write to.
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }

    /// All values, row by row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All values, row by row.
    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    /// The column of each row's largest value; the first one on a tie.
    pub fn argmax(&self) -> Vec<usize> {
        let first_largest =
            |row: &[f32]| (0..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best });
        (0..self.rows).map(|row| first_largest(self.row(row))).collect()
    }
}
