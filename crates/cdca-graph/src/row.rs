use std::ops::RangeInclusive;

/// The features of one node.
#[derive(Debug, Clone, Copy)]
pub enum Row<'a> {
    /// The columns of the non-zeros in rising order, and their values.
    Sparse(&'a [u32], &'a [f32]),
    /// Every value.
    Dense(&'a [f32]),
}

/// A measure of a row's length.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    /// The sum of the absolute values.
    L1,
    /// The Euclidean length.
    L2,
}

/// Within these bounds, sums of squares and products in `f32` neither overflow nor lose their small terms.
pub(crate) const SAFE: RangeInclusive<f32> = 1e-30..=1e30;

impl Norm {
    /// The length of `row`, or `f32::MAX` if it is longer than that.
    pub fn of(self, row: Row<'_>) -> f32 {
        narrowed(self.length(row))
    }

    /// The length as an `f32` has it, unless it is too large or too small for one.
    pub(crate) fn length(self, row: Row<'_>) -> f64 {
        let rounded = match self {
            Self::L1 => row.values().iter().map(|value| value.abs()).sum(),
            Self::L2 => self.wide_length(row) as f32,
        };
        if rounded.is_normal() { rounded.into() } else { self.wide_length(row) }
    }

    fn wide_length(self, row: Row<'_>) -> f64 {
        let values = row.values().iter().map(|&value| f64::from(value));
        match self {
            Self::L1 => values.map(f64::abs).sum(),
            Self::L2 => values.map(|value| value * value).sum::<f64>().sqrt(),
        }
    }
}

/// The nearest finite `f32`.
fn narrowed(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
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

    /// The Euclidean norm, or `f32::MAX` if it is larger than that.
    pub fn norm(self) -> f32 {
        let squares = self.sum_of_squares();
        if SAFE.contains(&squares) { squares.sqrt() } else { Norm::L2.of(self) }
    }

    pub(crate) fn sum_of_squares(self) -> f32 {
        self.values().iter().map(|value| value * value).sum()
    }

    /// The mean Euclidean norm of `rows`, which is NaN if there are none.
    pub fn mean_norm(rows: impl IntoIterator<Item = Self>) -> f32 {
        let (sum, count) =
            rows.into_iter().fold((0.0, 0.0), |(sum, count), row| (sum + f64::from(row.norm()), count + 1.0));
        (sum / count) as f32
    }

    /// The dot product, or the nearest finite value.
    pub fn dot(self, other: Row<'_>) -> f32 {
        let product = self.narrow_dot(other);
        if product.is_finite() { product } else { narrowed(self.wide_dot(other)) }
    }

    fn wide_dot(self, other: Row<'_>) -> f64 {
        self.entries().map(|(column, value)| f64::from(value) * f64::from(other.get(column))).sum()
    }

    /// The value in one column.
    pub fn get(self, column: usize) -> f32 {
        match self {
            Row::Dense(values) => values[column],
            Row::Sparse(columns, values) => columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at]),
        }
    }

    fn narrow_dot(self, other: Row<'_>) -> f32 {
        match (self, other) {
            (Row::Dense(a), Row::Dense(b)) => a.iter().zip(b).map(|(a, b)| a * b).sum(),
            (Row::Sparse(columns, values), Row::Dense(dense)) | (Row::Dense(dense), Row::Sparse(columns, values)) => {
                columns.iter().zip(values).map(|(&column, value)| value * dense[column as usize]).sum()
            }
            (Row::Sparse(a_columns, a_values), Row::Sparse(b_columns, b_values)) => {
                // A merge whose steps do not branch, since which row is ahead cannot be predicted.
                let (mut a, mut b, mut sum) = (0, 0, 0.0);
                while let (Some(one), Some(other)) = (a_columns.get(a), b_columns.get(b)) {
                    sum += std::hint::select_unpredictable(one == other, a_values[a] * b_values[b], 0.0);
                    (a, b) = (a + usize::from(one <= other), b + usize::from(other <= one));
                }
                sum
            }
        }
    }

    /// The cosine similarity, which is 0 if either row is all zeros.
    pub fn cosine(self, other: Row<'_>) -> f32 {
        let squares = [self, other].map(Row::sum_of_squares);
        if squares.iter().all(|sum| SAFE.contains(sum)) {
            return self.narrow_dot(other) / (squares[0].sqrt() * squares[1].sqrt());
        }
        let lengths = Norm::L2.wide_length(self) * Norm::L2.wide_length(other);
        if lengths > 0.0 { (self.wide_dot(other) / lengths) as f32 } else { 0.0 }
    }
}
