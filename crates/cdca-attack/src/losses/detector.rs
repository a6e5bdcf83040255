//! DPGBA's adversary, which CDCA-D borrows (Eq. 13).

use burn::tensor::Tensor;
use cdca_graph::{Features, Rng, TrainingSet};
use cdca_models::ops::cross_entropy_to;
use cdca_models::{Adam, Autoencoder, Context, FeatureRows, Mlp, ModelError, Rows};
use rand::seq::IndexedRandom;

use super::Step;
use crate::DetectorConfig;

const TRIGGER: usize = 0;
const REAL: usize = 1;

/// An MLP that learns to tell trigger rows from representative real rows.
pub(crate) struct Detector {
    mlp: Mlp,
    adam: Adam,
    steps: usize,
    features: Features,
    representative: Vec<usize>,
    rng: Rng,
}

impl Detector {
    pub fn new(config: DetectorConfig, set: &TrainingSet, context: &Context) -> Result<Self, ModelError> {
        let (features, context) = (set.graph.features().clone(), context.stage("detector"));
        let mut rng = context.seed.rng();
        let mlp = Mlp::new(&[features.width(), config.hidden, 2], &mut rng, &context.device);
        let key = format!("reconstruction errors {:?}", context.seed);
        let errors = context
            .memo
            .clone()
            .unwrap_or_default()
            .get_or_make(key, || Autoencoder::default().errors(&features, &context))?;
        let representative = near_the_mean(&errors, config.radius as f32);
        let adam = Adam::new("trigger detector", config.learning_rate, 5e-4);
        Ok(Self { mlp, adam, steps: config.steps, features, representative, rng })
    }

    /// The round's steps, each on all trigger rows and as many freshly drawn real ones.
    pub fn learn(&mut self, triggers: Tensor<2>) -> Result<(), ModelError> {
        for _ in 0..self.steps {
            let real = (0..triggers.dims()[0]).filter_map(|_| self.representative.choose(&mut self.rng).copied());
            let real = FeatureRows::new(&self.features, &Vec::from_iter(real), &triggers.device());
            self.adam.step(&mut self.mlp, |mlp| Ok((loss(mlp, &triggers, TRIGGER) + loss(mlp, &real, REAL)) / 2))?;
        }
        Ok(())
    }
}

/// The nodes whose error is within `radius` standard deviations of the mean, and always the nearest one.
fn near_the_mean(errors: &[f32], radius: f32) -> Vec<usize> {
    let mean = errors.iter().sum::<f32>() / errors.len() as f32;
    let distances: Vec<f32> = errors.iter().map(|error| (error - mean).abs()).collect();
    let deviation = (distances.iter().map(|distance| distance * distance).sum::<f32>() / errors.len() as f32).sqrt();
    let reach = distances.iter().copied().fold(f32::MAX, f32::min).max(radius * deviation);
    (0..errors.len()).filter(|&node| distances[node] <= reach).collect()
}

fn loss(mlp: &Mlp, rows: &dyn Rows, class: usize) -> Tensor<1> {
    cross_entropy_to(mlp.forward(rows), class).mean()
}

impl Step<'_> {
    /// L_D: the detector's cross-entropy if the trigger rows were real.
    pub fn loss_of_being_caught(&self, detector: &Detector) -> Tensor<1> {
        loss(&detector.mlp, &*self.triggers.rows, REAL)
    }
}
