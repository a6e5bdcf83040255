use crate::features::SPARSE_BELOW;
use crate::io::read::other_formats::Recipe;
use crate::io::read::{Fault, ensure};
use crate::memory::{ensure_fits, grow};
use crate::{Csr, Features, Matrix, Row, limits};

const WHAT: &str = "the feature matrix";
/// The first rows may be unlike the others, so this many non-zeros are seen before the form is chosen.
const SAMPLE: usize = 1 << 16;

pub(super) fn check_width(width: usize) -> Result<(), Fault> {
    let has_features = limits::FEATURES.check(width)? > 0;
    ensure!(has_features, "has no node features, which every model here needs. {}", Recipe::NoFeatures);
    Ok(())
}

/// Collects dense rows as they are read, and never holds the zeros of a sparse matrix.
pub(super) struct FeatureCollector {
    width: usize,
    expected_values: usize,
    store: Collected,
}

enum Collected {
    /// With the number of entries for which memory is known to be there.
    Sparse(Csr, usize),
    Dense(Vec<f32>),
}

impl FeatureCollector {
    /// `expected_rows` is what the file claims or seems to have, or 0.
    pub fn new(width: usize, expected_rows: usize) -> Result<Self, Fault> {
        check_width(width)?;
        let expected_values = limits::NODES.check(expected_rows)?.saturating_mul(width);
        Ok(Self { width, expected_values, store: Collected::Sparse(Csr::new(width), 0) })
    }

    /// Appends any number of whole rows.
    pub fn extend(&mut self, rows: &[f32]) -> Result<(), Fault> {
        rows.chunks(self.width).try_for_each(|row| self.push(row))
    }

    fn push(&mut self, row: &[f32]) -> Result<(), Fault> {
        match &mut self.store {
            Collected::Dense(values) => {
                limits::FEATURE_VALUES.check(values.len() + row.len())?;
                grow(values, row.len(), self.expected_values, WHAT)?;
                values.extend(row);
            }
            Collected::Sparse(matrix, checked) => {
                let entries = limits::FEATURE_VALUES.check(matrix.values().len() + row.len())?;
                if entries + matrix.rows() > *checked {
                    *checked = 2 * (entries + matrix.rows());
                    ensure_fits(8 * *checked as u64, WHAT)?;
                }
                matrix.push_row(Row::Dense(row).entries());
                let (rows, non_zeros) = (limits::NODES.check(matrix.rows())?, matrix.values().len());
                if non_zeros > SAMPLE && non_zeros as f64 >= SPARSE_BELOW * rows as f64 * self.width as f64 {
                    limits::FEATURE_VALUES.check(self.expected_values)?;
                    // Four bytes a value, and one for the smaller list that the last step of growth copies.
                    ensure_fits(5 * self.expected_values.max(rows * self.width) as u64, WHAT)?;
                    let so_far = Features::from(std::mem::replace(matrix, Csr::new(0)));
                    self.store = Collected::Dense(so_far.to_matrix(&Vec::from_iter(0..rows)).into_values());
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Features, Fault> {
        Ok(match self.store {
            Collected::Sparse(matrix, _) => matrix.into(),
            Collected::Dense(values) => Matrix::new(values.len() / self.width, self.width, values)?.into(),
        })
    }
}
