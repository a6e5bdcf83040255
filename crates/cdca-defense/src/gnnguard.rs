//! GNNGuard (Zhang and Zitnik, 2020): each layer weighs a neighbour by how much it resembles the node.
//!
//! `s_vu` is the cosine of the layer's inputs at v and u, or 0 if that is not above a threshold. With `n_v` neighbours
//! left, a layer writes `(h_v + n_v Σ_u s_vu h_u / Σ_u s_vu) W / (n_v + 1)`. No gradient flows through `s`.
//! An edge that the first layer drops stays dropped.
//!
//! The defense trains this network in the victim's place, with the victim's depth, width and recipe. As in the authors'
//! code, there is no memory between layers and no learned pruning. That code also exponentiates the weights and
//! normalises them again by both ends' degrees, and it takes the cosines of hidden states before dropout.

use std::sync::Arc;

use burn::tensor::Tensor;
use cdca_models::layers::{Gcn, Layer, LayerShape};
use cdca_models::ops::{scale_rows, weighted_product};
use cdca_models::{Context, Hop, Input, Method, ModelError, Needs, SettingError, Source, Trainer, Workload};
use serde::{Deserialize, Serialize};

use crate::prune::pruned;
use crate::{Defense, DefenseKind, Plan};

/// The `[defense.gnnguard]` table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct GnnGuardConfig {
    /// The largest cosine at which a neighbour is ignored.
    pub threshold: f64,
}

impl Default for GnnGuardConfig {
    fn default() -> Self {
        Self { threshold: 0.1 }
    }
}

pub(crate) fn kind() -> DefenseKind {
    let about = "Replaces the victim by a GCN that weighs each neighbour by its likeness to the node";
    DefenseKind::new("gnnguard", about, GnnGuardConfig::default()).sourced(Source::paper("Zhang and Zitnik 2020"))
}

impl Method for GnnGuardConfig {
    fn check(&self) -> Result<(), SettingError> {
        SettingError::within("threshold", self.threshold, 0.0..=1.0)
    }
}

impl Defense for GnnGuardConfig {
    fn apply(&self, plan: &mut Plan, trainer: &Trainer, _: &Context) -> Result<(), ModelError> {
        let threshold = self.threshold as f32;
        plan.filter_always(move |graph| pruned(graph, threshold));
        plan.victim = Arc::new(Trainer::new(Arc::new(*self), trainer.config().clone())?);
        Ok(())
    }

    fn needs(&self, workload: &Workload) -> Needs {
        Needs::tensors(workload.messages, 8.0 * workload.victim_layers as f64)
    }
}

impl Layer for GnnGuardConfig {
    fn weights(&self, shape: LayerShape) -> Vec<(&'static str, [usize; 2])> {
        Gcn.weights(shape)
    }

    fn forward(&self, weights: &[Tensor<2>], hop: &Hop, input: &Input<'_>) -> Tensor<2> {
        let cosines = input.neighbour_cosines(hop);
        let is_kept = cosines.clone().greater_elem(self.threshold).float();
        let likeness = cosines * is_kept.clone();
        let ones = Tensor::ones([hop.edges().csr().width(), 1], &likeness.device());
        let kept = weighted_product(hop.edges(), is_kept, ones.clone());
        let total = weighted_product(hop.edges(), likeness.clone(), ones).clamp_min(f32::EPSILON);

        let messages = input.project(&weights[0]);
        let heard = scale_rows(weighted_product(hop.edges(), likeness, messages.clone()), kept.clone() / total);
        scale_rows(heard + hop.own(messages), (kept + 1.0).recip())
    }
}

#[cfg(test)]
mod tests {
    use cdca_graph::{Adjacency, Graph, Matrix};
    use cdca_models::Field;
    use cdca_models::ops::{download, upload};

    use super::*;
    use crate::testing::context;

    #[test]
    fn a_layer_weighs_alike_neighbours_by_their_cosines_and_ignores_the_others() {
        // Node 0 has the cosines 1, 0.6 and 0 with its neighbours.
        let rows = Matrix::new(4, 2, vec![1.0, 0.0, 2.0, 0.0, 3.0, 4.0, 0.0, 9.0]).unwrap();
        let star = Adjacency::from_edges(4, [(0, 1), (0, 2), (0, 3)]).unwrap();
        let device = context().device;
        let field = Field::new(&Graph::new(star, rows.clone().into()).unwrap(), &[0, 1, 2, 3], 1, &device);
        let identity = [upload(Matrix::from_fn(2, 2, |row, column| f32::from(row == column)), &device)];

        let centre = [(1.0 + 2.0 * (2.0 + 0.6 * 3.0) / 1.6) / 3.0, 2.0 * (0.6 * 4.0) / 1.6 / 3.0];
        let expected = [centre, [1.5, 0.0], [2.0, 2.0], [0.0, 9.0]].concat();
        for input in [field.features(), upload(rows, &device).into()] {
            let written = download(GnnGuardConfig::default().forward(&identity, &field.hops()[0], &input)).unwrap();
            assert!(written.values().iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5), "{written:?}");
        }
    }
}
