//! The term that keeps a trigger's edges from being pruned.

use burn::tensor::{Tensor, activation::relu};
use cdca_graph::Csr;
use cdca_models::Sparse;
use cdca_models::ops::{gather, inverse_norms, sampled_dots};

use super::Step;
use crate::shape::TriggerShape;

impl Step<'_> {
    /// UGBA's hinge: the mean of `max(0, threshold − cosine)` over the edges from hosts to triggers and the inner
    /// edges that are present. For a trigger that overwrites its host, the one "edge" joins the old row and the new.
    pub fn similarity_hinge(&self) -> Tensor<1> {
        let (rows, originals, hosts) = (self.triggers.dense(), self.scene.site.dense_rows(), self.hosts());
        let count = rows.dims()[0];
        let size = count / hosts;
        let firsts = (0..count).step_by(size);
        let hinge = |cosines: Tensor<2>| relu(cosines.neg() + self.problem.config.similarity.threshold);

        // One op gives all dot products inside the triggers: each row with itself, then with the later rows.
        let later = |row: usize| (row..(row / size + 1) * size).map(|other| (other, 1.0));
        let pattern = Sparse::from(Csr::from_rows(count, (0..count).map(later)));
        let dots = sampled_dots(&pattern, rows.clone(), rows.clone());
        let entry = |a: usize, b: usize| pattern.csr().offsets()[a] as usize + b - a;
        let scales = (gather(dots.clone(), (0..count).map(|row| entry(row, row))) + 1e-12).sqrt().recip();

        let to_hosts = sampled_dots(&Sparse::gather(count, firsts.clone()), originals.clone(), rows);
        let anchors = hinge(to_hosts * inverse_norms(originals) * gather(scales.clone(), firsts.clone())).sum();
        let Some(present) = self.triggers.edges.clone().map(Tensor::without_autodiff) else {
            return anchors / hosts as f32;
        };

        let pairs = firsts.flat_map(|first| TriggerShape::pairs(size).map(move |(a, b)| (first + a, first + b)));
        let cosines = gather(dots, pairs.clone().map(|(a, b)| entry(a, b)))
            * gather(scales.clone(), pairs.clone().map(|(a, _)| a))
            * gather(scales, pairs.map(|(_, b)| b));
        (anchors + (hinge(cosines) * present.clone()).sum()) / (present.sum() + hosts as f32)
    }
}
