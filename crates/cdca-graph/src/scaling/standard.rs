//! [`Scaling::Standard`](super::Scaling::Standard).

use super::column::{ColumnProfile, is_wide_and_sparse};
use crate::{Csr, Features, Matrix, Row};

/// What one column is shifted by, and then divided by.
struct ColumnScale {
    centre: f64,
    unit: f64,
}

impl ColumnScale {
    fn apply(&self, value: f32) -> f32 {
        if self.unit > 0.0 { ((f64::from(value) - self.centre) / self.unit) as f32 } else { 0.0 }
    }
}

pub(super) fn standardised(features: &Features) -> Features {
    let profiles = ColumnProfile::of_each(features);
    let mut scales = means_and_deviations(features, &profiles);
    if !is_wide_and_sparse(&profiles) {
        return dense(features, &scales).into();
    }
    for (scale, profile) in scales.iter_mut().zip(&profiles).filter(|(_, profile)| profile.is_mostly_zeros()) {
        let unit = (profile.sum_of_squares / profile.non_zeros.max(1) as f64).sqrt();
        *scale = ColumnScale { centre: 0.0, unit };
    }
    sparse(features, &scales).into()
}

/// The deviation takes a pass of its own, as the sum of squares loses it in a column far from 0, such as a time.
fn means_and_deviations(features: &Features, profiles: &[ColumnProfile]) -> Vec<ColumnScale> {
    let means = Vec::from_iter(profiles.iter().map(ColumnProfile::mean));
    let mut squares = vec![0.0; profiles.len()];
    for (column, value) in features.rows().flat_map(Row::entries) {
        squares[column] += (f64::from(value) - means[column]).powi(2);
    }
    let scale = |(column, profile): (usize, &ColumnProfile)| {
        let of_zeros = (profile.rows - profile.non_zeros) as f64 * means[column].powi(2);
        let deviation = ((squares[column] + of_zeros) / profile.rows as f64).sqrt();
        ColumnScale { centre: means[column], unit: if profile.range() > 0.0 { deviation } else { 0.0 } }
    };
    profiles.iter().enumerate().map(scale).collect()
}

fn dense(features: &Features, scales: &[ColumnScale]) -> Matrix {
    let mut matrix = features.to_matrix(&Vec::from_iter(0..features.nodes()));
    for node in 0..matrix.rows() {
        for (value, scale) in matrix.row_mut(node).iter_mut().zip(scales) {
            *value = scale.apply(*value);
        }
    }
    matrix
}

fn sparse(features: &Features, scales: &[ColumnScale]) -> Csr {
    let shifted = Vec::from_iter((0..scales.len()).filter(|&column| scales[column].centre != 0.0));
    let mut scaled = Csr::with_capacity(features.width(), features.stored_values());
    let mut entries = Vec::new();
    for row in features.rows() {
        // The zeros of a shifted column move too. The sort is stable, so a value wins over the zero in its place.
        entries.extend(row.entries());
        entries.extend(shifted.iter().map(|&column| (column, 0.0)));
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        scaled.push_row(entries.drain(..).map(|(column, value)| (column, scales[column].apply(value))));
    }
    scaled
}
