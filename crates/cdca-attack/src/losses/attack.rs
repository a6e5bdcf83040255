//! Terms that make the trigger work.

use burn::tensor::Tensor;
use cdca_models::ModelError;
use cdca_models::ops::{
    Classes, Transposed, cross_entropy, cross_entropy_to, download, gather, product_with, unit_rows,
};

use super::{Step, log_sum_exp};
use crate::TargetLoss;
use crate::selection::highest_first;

/// How many labelled nodes stand for the target class in the enhancement loss.
const EXEMPLARS: usize = 10;

impl Step<'_> {
    /// L_t (Eq. 8): the cross-entropy of the hosts against the target class.
    pub fn attack_loss(&self) -> Tensor<1> {
        let logits = self.triggered.logits();
        let losses = cross_entropy_to(gather(logits.clone(), 0..self.hosts()), self.problem.target);
        match self.problem.config.target_loss {
            TargetLoss::Hosts => losses.mean(),
            TargetLoss::WithLabelled => {
                let classes = Classes::new(&self.problem.set.labelled.classes, &logits.device().without_autodiff());
                let labelled = cross_entropy(gather(logits, self.scene.labelled_rows.iter().copied()), &classes);
                Tensor::cat(vec![losses, labelled], 0).mean()
            }
            TargetLoss::Weighted => {
                let probabilities = losses.clone().without_autodiff().neg().exp();
                (losses * (probabilities.neg().exp() + 1.0)).mean()
            }
        }
    }

    /// DPGBA's L_E, on the first hidden state: hosts move towards the surest labelled nodes of the target class, away
    /// from the labelled nodes of other classes, and towards each other.
    pub fn enhancement(&self) -> Result<Option<Tensor<1>>, ModelError> {
        let (target, hosts) = (self.problem.target, self.hosts());
        let rows = |in_target: bool| -> Vec<usize> {
            let labelled = self.scene.labelled_rows.iter().zip(&self.problem.set.labelled.classes);
            labelled.filter(|&(_, &class)| (class == target) == in_target).map(|(&row, _)| row).collect()
        };
        let (of_target, others) = (rows(true), rows(false));
        if of_target.is_empty() || others.is_empty() {
            return Ok(None);
        }
        let logits = gather(self.triggered.logits().without_autodiff(), of_target.iter().copied());
        let mut exemplars = highest_first(&of_target, download(cross_entropy_to(logits, target).neg())?.values());
        exemplars.truncate(EXEMPLARS);

        let unit = |rows: Vec<usize>| unit_rows(gather(self.triggered.states[0].clone(), rows));
        let z = unit(Vec::from_iter(0..hosts));
        let cosines = |rows| product_with(z.clone(), unit(rows), Transposed::Right);
        let contrast = ((log_sum_exp(cosines(others)) - cosines(exemplars)).exp() + 1.0).log().mean();
        let among_hosts = z.clone().sum_dim(0).square().sum() - z.square().sum();
        Ok(Some(contrast - among_hosts / (hosts * hosts) as f32))
    }
}
