use std::cell::OnceCell;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use cdca_graph::Graph;
use cdca_models::ops::{product, scale_rows, upload};
use cdca_models::{FeatureRows, Field, Network, Rows, ScaledRows};

/// Some hosts, and the forms of them that generators and losses read. Each form is made when first needed.
pub struct Hosts {
    /// Their numbers in the graph.
    pub nodes: Vec<usize>,
    graph: Graph,
    depth: usize,
    device: Device,
    is_reused: bool,
    rows: OnceCell<FeatureRows>,
    dense_rows: OnceCell<Tensor<2>>,
    clean_field: OnceCell<Field>,
}

impl Hosts {
    /// The nodes `hosts` of `graph`, on the device of `surrogate`.
    pub fn new(graph: &Graph, hosts: &[usize], surrogate: &Network) -> Self {
        Self {
            nodes: hosts.to_vec(),
            graph: graph.clone(),
            depth: surrogate.depth(),
            device: surrogate.device(),
            is_reused: true,
            rows: OnceCell::new(),
            dense_rows: OnceCell::new(),
            clean_field: OnceCell::new(),
        }
    }

    /// These hosts, for one trigger each.
    pub(super) fn for_one_use(self) -> Self {
        Self { is_reused: false, ..self }
    }

    /// Their feature rows, which stay sparse if they are.
    pub fn rows(&self) -> &FeatureRows {
        self.rows.get_or_init(|| FeatureRows::new(self.graph.features(), &self.nodes, &self.device))
    }

    /// Their feature rows, written out.
    pub fn dense_rows(&self) -> Tensor<2> {
        self.dense_rows.get_or_init(|| upload(self.graph.features().to_matrix(&self.nodes), &self.device)).clone()
    }

    /// The hosts' field for the surrogate, without any trigger.
    pub fn clean_field(&self) -> &Field {
        self.clean_field.get_or_init(|| {
            let field = Field::new(&self.graph, &self.nodes, self.depth, &self.device);
            if self.is_reused { field } else { field.for_one_use() }
        })
    }
}

/// The triggers of some hosts.
pub struct Generated {
    /// The same number of feature rows for each host, host by host.
    pub rows: Arc<TriggerRows>,
    /// 0 or 1 for each pair inside each trigger, as a column.
    pub edges: Option<Tensor<2>>,
}

/// Trigger rows are as wide as the features, but the surrogate only needs their product with its first weights.
/// Kept as `latent · basis`, that product costs the same for ten hosts as for thousands.
#[derive(Debug)]
pub enum TriggerRows {
    /// Written out.
    Dense(Tensor<2>),
    /// Written out, except for a positive factor for each row.
    Scaled(ScaledRows<Tensor<2>>),
    /// As a product.
    Factored(Factors),
}

/// Rows that are `latent · basis`, each times its scale.
#[derive(Debug)]
pub struct Factors {
    /// `[hosts, hidden]`
    pub latent: Tensor<2>,
    /// `[hidden, size × features]`
    pub basis: Tensor<2>,
    /// The rows of one trigger.
    pub size: usize,
    /// `[hosts × size, 1]`
    pub scales: Tensor<2>,
}

impl Factors {
    /// The trigger rows before their scales.
    pub fn unscaled(&self) -> Tensor<2> {
        self.rows_from(self.basis.clone())
    }

    fn rows_from(&self, basis: Tensor<2>) -> Tensor<2> {
        let (count, width) = (self.latent.dims()[0] * self.size, basis.dims()[1] / self.size);
        product(self.latent.clone(), basis).reshape([count, width])
    }
}

impl Rows for TriggerRows {
    fn project(&self, weights: &Tensor<2>) -> Tensor<2> {
        match self {
            Self::Dense(rows) => rows.project(weights),
            Self::Scaled(rows) => rows.project(weights),
            Self::Factored(factors @ Factors { basis, size, scales, .. }) => {
                let ([hidden, _], [features, width]) = (basis.dims(), weights.dims());
                let projected = basis.clone().reshape([hidden * size, features]).project(weights);
                scale_rows(factors.rows_from(projected.reshape([hidden, size * width])), scales.clone())
            }
        }
    }
}

impl Generated {
    /// The trigger rows, written out.
    pub fn dense(&self) -> Tensor<2> {
        match &*self.rows {
            TriggerRows::Dense(rows) => rows.clone(),
            TriggerRows::Scaled(ScaledRows { factors: scales, .. }) | TriggerRows::Factored(Factors { scales, .. }) => {
                scale_rows(self.directions(), scales.clone())
            }
        }
    }

    /// The trigger rows, each at any length. That is all that a cosine needs, and saves a pass over them.
    pub fn directions(&self) -> Tensor<2> {
        match &*self.rows {
            TriggerRows::Dense(rows) | TriggerRows::Scaled(ScaledRows { rows, .. }) => rows.clone(),
            TriggerRows::Factored(factors) => factors.unscaled(),
        }
    }

    /// A field made with the generator's open overlay, with these triggers in it.
    pub fn fill(&self, field: &Field) -> Field {
        field.filled(self.rows.clone(), self.edges.as_ref())
    }
}
