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

impl Norm {
    /// The length of `row`.
    pub fn of(self, row: Row<'_>) -> f32 {
        match self {
            Self::L1 => row.values().iter().map(|value| value.abs()).sum(),
            // In `f32` the squares could overflow or vanish.
            Self::L2 => row.values().iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt() as f32,
        }
    }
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
        let norms = self.norm() * other.norm();
        if norms > 0.0 { self.dot(other) / norms } else { 0.0 }
    }
}
