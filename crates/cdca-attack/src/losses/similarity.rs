//! The term that keeps a trigger's edges from being pruned.

use burn::tensor::{Tensor, activation::relu};
use cdca_graph::Csr;
use cdca_models::ops::{gather, inverse_norms, sampled_dots};
use cdca_models::{IdleSetting, Method, ModelError, SettingError, Sparse};
use serde::{Deserialize, Serialize};

use crate::learning::{LossTerm, Reads, Step};
use crate::shape::TriggerShape;

/// `[attack.similarity]`, UGBA's hinge: the mean of `max(0, threshold − cosine)` over the edges from hosts to triggers
/// and the inner edges that are present. For a trigger that overwrites its host, the one "edge" joins the old row and
/// the new.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SimilarityHinge {
    /// Its weight.
    pub weight: f64,
    /// The cosine similarity below which a trigger edge is penalised.
    pub threshold: f64,
}

impl Default for SimilarityHinge {
    fn default() -> Self {
        Self { weight: 0.0, threshold: 0.5 }
    }
}

impl Method for SimilarityHinge {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::non_negative("similarity.weight", self.weight)?;
        SettingError::within("similarity.threshold", self.threshold, -1.0..=1.0)
    }

    fn idle_settings(&self) -> Vec<IdleSetting> {
        let owner = "the similarity hinge, whose weight attack.similarity.weight is 0";
        IdleSetting::when(self.weight == 0.0, &["similarity.threshold"], owner)
    }
}

impl LossTerm for SimilarityHinge {
    fn weight(&self) -> f64 {
        self.weight
    }

    fn reads(&self) -> Reads {
        Reads { dense_rows: true, ..Reads::default() }
    }

    fn loss(&self, step: &Step<'_>) -> Result<Option<Tensor<1>>, ModelError> {
        let rows = step.triggers.dense();
        let originals = step.inputs.hosts.dense_rows();
        let hosts = step.hosts();
        let count = rows.dims()[0];
        let size = count / hosts;
        let firsts = (0..count).step_by(size);
        let hinge = |cosines: Tensor<2>| relu(cosines.neg() + self.threshold);

        // One op gives all dot products inside the triggers: each row with itself, then with the later rows.
        let later = |row: usize| (row..(row / size + 1) * size).map(|other| (other, 1.0));
        let pattern = Sparse::from(Csr::from_rows(count, (0..count).map(later)));
        let dots = sampled_dots(&pattern, rows.clone(), rows.clone());
        let entry = |a: usize, b: usize| pattern.csr().offsets()[a] as usize + b - a;
        let scales = (gather(dots.clone(), (0..count).map(|row| entry(row, row))) + 1e-12).sqrt().recip();

        let to_hosts = sampled_dots(&Sparse::gather(count, firsts.clone()), originals.clone(), rows);
        let anchors = hinge(to_hosts * inverse_norms(originals) * gather(scales.clone(), firsts.clone())).sum();
        let Some(present) = step.triggers.edges.clone().map(Tensor::without_autodiff) else {
            return Ok(Some(anchors / hosts as f32));
        };

        let pairs = firsts.flat_map(|first| TriggerShape::pairs(size).map(move |(a, b)| (first + a, first + b)));
        let cosines = gather(dots, pairs.clone().map(|(a, b)| entry(a, b)))
            * gather(scales.clone(), pairs.clone().map(|(a, _)| a))
            * gather(scales, pairs.map(|(_, b)| b));
        let inner = (hinge(cosines) * present.clone()).sum();
        Ok(Some((anchors + inner) / (present.sum() + hosts as f32)))
    }
}
