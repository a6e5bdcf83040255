//! Terms that keep the trigger's effect off the hosts' neighbours.

use burn::tensor::Tensor;
use burn::tensor::activation::{log_softmax, relu};
use cdca_graph::Matrix;
use cdca_models::ModelError;
use cdca_models::ops::{Transposed, cross_entropy_to, download, gather, product_with, row_dots, unit_rows, upload};

use super::{Pass, Step, embedding, log_sum_exp};
use crate::{Negatives, Positives, Suppress};

impl Step<'_> {
    /// The places, in the scene's list, of the neighbours for which `keep(place, pseudo-label is the target)` holds.
    fn neighbours_where(&self, keep: impl Fn(usize, bool) -> bool) -> Vec<usize> {
        let looks_like_target =
            |place: usize| self.problem.pseudo_labels[self.scene.neighbours[place]] == self.problem.target;
        (0..self.scene.neighbours.len()).filter(|&place| keep(place, looks_like_target(place))).collect()
    }

    /// L_c (Eq. 9). With `s = cosine / τ`, the mean over the clean neighbours `u` of
    /// `−log[ e^s(u, positive) / (e^s(u, positive) + Σ_w e^s(u, w)) ]`, for the negatives `w`.
    pub fn neighbour_contrast(&self) -> Result<Option<Tensor<1>>, ModelError> {
        let config = self.problem.config;
        let clean = self.neighbours_where(|_, looks_like_target| !looks_like_target);
        let fewest = if config.positives == Positives::Neighbours { 2 } else { 1 };
        let (Some(untriggered), true) = (&self.untriggered, clean.len() >= fewest) else { return Ok(None) };
        let in_target = |pass: &Pass, first: usize| -> Result<Vec<bool>, ModelError> {
            Ok(download(pass.logits())?.argmax()[first..].iter().map(|&class| class == self.problem.target).collect())
        };
        let (before, after) = (in_target(untriggered, 0)?, in_target(&self.triggered, self.hosts())?);
        let negatives = self.neighbours_where(|place, looks_like_target| match config.negatives {
            Negatives::Flipped => after[place] && !before[place],
            Negatives::Predicted => after[place] || looks_like_target,
            Negatives::Pseudo => looks_like_target,
        });

        let embed = |pass: &Pass| embedding(config, &pass.field, &pass.states);
        let z = embed(&self.triggered);
        let anchors = unit_rows(self.of_neighbours(z.clone(), &clean));
        let scaled = anchors.clone() / config.temperature;
        let positive = match config.positives {
            Positives::Untriggered => row_dots(scaled.clone(), unit_rows(gather(embed(untriggered), clean))),
            Positives::Neighbours => {
                let not_itself = Matrix::from_fn(clean.len(), clean.len(), |a, b| if a == b { -1e3 } else { 0.0 });
                let not_itself = upload(not_itself, &anchors.device().without_autodiff());
                let scores = product_with(scaled.clone(), anchors, Transposed::Right) + not_itself;
                log_sum_exp(scores) - ((clean.len() - 1) as f32).ln()
            }
        };
        if negatives.is_empty() {
            return Ok(Some(positive.neg().mean() + 1.0 / config.temperature));
        }
        let negatives = unit_rows(self.of_neighbours(z.without_autodiff(), &negatives));
        let scores = Tensor::cat(vec![positive, product_with(scaled, negatives, Transposed::Right)], 1);
        Ok(Some(cross_entropy_to(scores, 0).mean()))
    }

    /// L_p (Eq. 10): the mean of `max(0, P(target | u) − ε)`.
    pub fn probability_suppression(&self) -> Option<Tensor<1>> {
        let config = self.problem.config;
        let covered =
            self.neighbours_where(|_, looks_like_target| config.suppress == Suppress::All || !looks_like_target);
        (!covered.is_empty()).then(|| {
            let logits = self.of_neighbours(self.triggered.logits(), &covered);
            relu(cross_entropy_to(logits, self.problem.target).neg().exp() - config.margin).mean()
        })
    }

    /// This project's extension: the mean of KL(untriggered ‖ triggered prediction) over all neighbours.
    pub fn neighbour_consistency(&self) -> Option<Tensor<1>> {
        let before = log_softmax(self.untriggered.as_ref()?.logits(), 1);
        let after = log_softmax(self.of_neighbours(self.triggered.logits(), &self.neighbours_where(|_, _| true)), 1);
        Some(row_dots(before.clone().exp(), before - after).mean())
    }
}
