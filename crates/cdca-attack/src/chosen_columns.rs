//! What the feature triggers share: they overwrite the same few columns of any host's row.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::Matrix;
use cdca_models::ops::{Transposed, product, product_with};
use cdca_models::{OpenOverlay, Weights};

use crate::learning::{Generated, Hosts, TriggerRows};
use crate::{Constraint, Task};

#[derive(Debug, Clone)]
pub(crate) struct ChosenColumns {
    /// `coordinates`: a one-hot row for each feature that is overwritten. They are saved, but not trained.
    pub one_hot: Weights,
    constraint: Constraint,
}

impl ChosenColumns {
    pub fn new(columns: &[usize], task: &Task, device: &Device) -> Self {
        let width = task.set().graph.features().width();
        let mut one_hot = Weights::default();
        let rows = Matrix::from_fn(columns.len(), width, |row, column| f32::from(columns[row] == column));
        one_hot.push("coordinates", rows, device);
        Self { one_hot, constraint: Constraint::new(task, device) }
    }

    pub fn open_overlay(hosts: &[usize]) -> OpenOverlay {
        OpenOverlay { changed_nodes: hosts.to_vec(), ..OpenOverlay::default() }
    }

    /// The rows of `hosts` with `values`, which is `[hosts, columns]`, in these columns.
    pub fn overwrite(&self, hosts: &Hosts, values: Tensor<2>) -> Generated {
        let originals = hosts.dense_rows();
        let one_hot = self.one_hot["coordinates"].clone();
        let overwritten = product_with(originals.clone(), one_hot.clone(), Transposed::Right);
        let rows = product(values - overwritten, one_hot) + originals;
        Generated { rows: Arc::new(TriggerRows::Dense(self.constraint.apply(rows))), edges: None }
    }
}
