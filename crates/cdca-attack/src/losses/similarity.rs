//! The term that keeps a trigger's edges from being pruned.

use burn::tensor::{Tensor, activation::relu};
use cdca_graph::Csr;
use cdca_models::ops::{inverse_norms, sampled_dots, sparse_product};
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
        let rows = step.triggers.directions();
        let originals = step.inputs.hosts.dense_rows();
        let (hosts, size) = (step.hosts(), rows.dims()[0] / step.hosts());
        let layout = step.problem.constants.kept(format!("hinge on {hosts} × {size}"), || DotLayout::new(hosts, size));
        let hinge = |cosines: Tensor<2>| relu(cosines.neg() + self.threshold);

        // Each pair is there both ways round, so that one pass over the rows gives the gradient for both its ends.
        let one_sided = sampled_dots(&layout.within_triggers, rows.clone(), rows.clone().without_autodiff());
        let both_sides = |picker: &Sparse| {
            let twice = sparse_product(picker, one_sided.clone());
            twice.clone() - twice.without_autodiff() / 2.0
        };
        let scales = (both_sides(&layout.squares) + 1e-12).sqrt().recip();
        let scales_of = |picker: &Sparse| sparse_product(picker, scales.clone());

        let to_hosts = sampled_dots(&layout.firsts, originals.clone(), rows);
        let anchors = hinge(to_hosts * inverse_norms(originals) * scales_of(&layout.firsts)).sum();
        let Some(present) = step.triggers.edges.clone().map(Tensor::without_autodiff) else {
            return Ok(Some(anchors / hosts as f32));
        };
        let cosines = both_sides(&layout.pairs) * scales_of(&layout.ends[0]) * scales_of(&layout.ends[1]);
        let inner = (hinge(cosines) * present.clone()).sum();
        Ok(Some((anchors + inner) / (present.sum() + hosts as f32)))
    }
}

/// Where the dot products of the triggers' rows are.
struct DotLayout {
    /// Pairs each row with every row of its trigger.
    within_triggers: Sparse,
    /// Of those products, these add up the two of each row with itself, and the two of each inner pair.
    squares: Sparse,
    pairs: Sparse,
    /// Of the rows, these pick each trigger's first, and the ends of each inner pair.
    firsts: Sparse,
    ends: [Sparse; 2],
}

impl DotLayout {
    fn new(hosts: usize, size: usize) -> Self {
        let count = hosts * size;
        let firsts = (0..count).step_by(size);
        let pairs =
            firsts.clone().flat_map(|first| TriggerShape::pairs(size).map(move |(a, b)| [first + a, first + b]));
        let of_trigger = |row: usize| (row - row % size..).take(size).map(|other| (other, 1.0));
        let both_ways = |[a, b]: [usize; 2]| [(a * size + b % size, 1.0), (b * size + a % size, 1.0)];
        Self {
            within_triggers: Csr::from_rows(count, (0..count).map(of_trigger)).into(),
            squares: Csr::from_rows(count * size, (0..count).map(|row| both_ways([row, row]))).into(),
            pairs: Csr::from_rows(count * size, pairs.clone().map(both_ways)).into(),
            firsts: Sparse::gather(count, firsts),
            ends: [0, 1].map(|end| Sparse::gather(count, pairs.clone().map(|pair| pair[end]))),
        }
    }
}
