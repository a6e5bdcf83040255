use burn::tensor::{Device, Tensor, activation::sigmoid};
use cdca_graph::{Features, GraphError};
use rand::seq::index::sample;

use crate::ops::{download, row_dots, upload};
use crate::{Adam, Context, FeatureRows, Mlp, ModelError, Needs, Workload};

/// About as many feature values are scored at a time.
const SCORED_VALUES: usize = 1 << 18;
/// With fewer rows than this, reading the last layer's weights costs as much as using them.
const FEWEST_SCORED_ROWS: usize = 256;

/// The feature autoencoder of DPGBA's and SPEAR's code, which both an attack and a defense use.
///
/// Its widths are `d → 2d/3 → d/3 → 2d/3 → d`, with ReLUs and a last sigmoid. The defaults depart from that code in
/// two ways: the widths are capped, and a step reads a sample of the rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Autoencoder {
    /// The cap on the two wide layers; the code is half as wide.
    pub hidden: usize,
    /// The number of rows that a step reads, at least 1.
    pub batch: usize,
    /// The number of steps.
    pub epochs: usize,
    /// Adam's learning rate.
    pub learning_rate: f64,
}

impl Default for Autoencoder {
    fn default() -> Self {
        Self { hidden: 256, batch: 64, epochs: 100, learning_rate: 1e-3 }
    }
}

impl Autoencoder {
    /// What fitting it takes.
    pub fn needs(self, workload: &Workload) -> Needs {
        let wide = workload.features.min(self.hidden as f64);
        let batch = workload.nodes.min(self.batch as f64);
        Needs::weights(workload.features * wide)
            + Needs::weights(workload.features * wide)
            + Needs::tensors(batch * workload.features, 16.0)
    }

    /// Fits an autoencoder to `features`, and returns its mean squared error on each row.
    pub fn errors(self, features: &Features, context: &Context) -> Result<Vec<f32>, ModelError> {
        self.fit(features, context)?.errors(features)
    }

    /// Fits an autoencoder to `features`.
    pub fn fit(self, features: &Features, context: &Context) -> Result<FittedAutoencoder, ModelError> {
        let width = features.width();
        let wide = (2 * width / 3).min(self.hidden);
        let widths = [width, wide, wide / 2, wide, width].map(|width| width.max(1));
        let mut mlp = Mlp::new(&widths, &mut context.seed.stream("weights").rng(), &context.device);
        let mut adam = Adam::new("feature autoencoder", self.learning_rate, 0.0);
        let mut rng = context.seed.stream("batches").rng();
        for _ in context.steps(self.epochs) {
            let batch = sample(&mut rng, features.nodes(), self.batch.min(features.nodes())).into_vec();
            adam.step(&mut mlp, |mlp| Ok(errors(mlp, features, &batch, &context.device).mean()))?;
        }
        adam.check()?;
        Ok(FittedAutoencoder { mlp, width, device: context.device.clone() })
    }
}

/// An [`Autoencoder`] after training.
#[derive(Debug, Clone)]
pub struct FittedAutoencoder {
    mlp: Mlp,
    width: usize,
    device: Device,
}

impl FittedAutoencoder {
    /// Its mean squared error on each row.
    pub fn errors(&self, features: &Features) -> Result<Vec<f32>, ModelError> {
        GraphError::expect_count("features for this autoencoder", self.width, features.width())?;
        if features.nodes() == 0 {
            return Ok(Vec::new());
        }
        let nodes = Vec::from_iter(0..features.nodes());
        let batches = nodes.chunks((SCORED_VALUES / self.width.max(1)).max(FEWEST_SCORED_ROWS));
        let errors = batches.map(|batch| errors(&self.mlp, features, batch, &self.device));
        Ok(download(Tensor::cat(errors.collect(), 0))?.into_values())
    }
}

fn errors(mlp: &Mlp, features: &Features, nodes: &[usize], device: &Device) -> Tensor<2> {
    let decoded = sigmoid(mlp.forward(&FeatureRows::new(features, nodes, device)));
    let error = decoded - upload(features.to_matrix(nodes), device);
    row_dots(error.clone(), error) / features.width() as f32
}
