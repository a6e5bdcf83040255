//! k-means, for UGBA's hosts and EUMC's pool.

use cdca_graph::{Matrix, Rng};
use rayon::prelude::*;

const MOST_ITERATIONS: usize = 30;

pub(super) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Each row's cluster and its distance to the centre, after Lloyd's algorithm from random rows.
pub(crate) fn nearest_centres(points: &Matrix, clusters: usize, rng: &mut Rng) -> Vec<(usize, f32)> {
    let starts = rand::seq::index::sample(rng, points.rows(), clusters.min(points.rows()));
    let mut centres: Vec<Vec<f32>> = starts.iter().map(|row| points.row(row).to_vec()).collect();
    let mut nearest: Vec<(usize, f32)> = Vec::new();
    for _ in 0..MOST_ITERATIONS {
        let nearest_centre = |row: usize| {
            let distances = centres.iter().map(|centre| squared_distance(points.row(row), centre)).enumerate();
            distances.fold((0, f32::MAX), |best, next| if next.1 < best.1 { next } else { best })
        };
        let assigned: Vec<_> = (0..points.rows()).into_par_iter().map(nearest_centre).collect();
        if std::mem::replace(&mut nearest, assigned) == nearest {
            break;
        }
        let mut sizes = vec![0.0; centres.len()];
        for (row, &(cluster, _)) in nearest.iter().enumerate() {
            // A running mean, whose first step forgets the old centre. An empty cluster keeps it.
            sizes[cluster] += 1.0;
            let share = 1.0 / sizes[cluster];
            centres[cluster]
                .iter_mut()
                .zip(points.row(row))
                .for_each(|(mean, x)| *mean = *mean * (1.0 - share) + x * share);
        }
    }
    nearest.into_iter().map(|(cluster, distance)| (cluster, distance.sqrt())).collect()
}
